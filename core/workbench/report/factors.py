"""The report's section on what drives the score: each column's weight, and a card's bins with their evidence."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.binning.evidence import Tally, bin_table
from creditbench.binning.plan import BinPlan
from creditbench.estimators.text_scores import TextScores
from creditbench.lending.effects import line_evidence
from creditbench.lending.report import Note, Table
from creditbench.lending.small_groups import without_small_figures
from creditbench.messages import Message
from creditbench.models.points import Points
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.results import cards, explanations
from creditbench.workbench.report.subject import Parts, Subject

_DRIVERS = 15


def points(subject: Subject) -> Parts:
    """The drivers, and then a card's points or another scorer's information values."""
    study, model = subject.study, subject.model
    if model.tags.has_contributions:
        drivers = explanations.drivers(study, model.scorer)
        yield (
            f"Importance is the mean size of a column's contribution, in {drivers.contributions.scale}, over "
            f"{len(drivers.records):,} test applicants. It describes the model, and not the causes of default."
        )
        yield Table.of("Drivers", drivers.ranking.head(_DRIVERS), "label", "importance")
    else:
        yield "This scorer has no contributions by column."
    training = study.loans.sample(study.loans.train, subject.credit_model.estimator.needed_columns)
    if training.texts:
        training = _with_text_scores(subject, training)
    if subject.credit_model.estimator.is_a_card:
        yield from _card(subject, training)
    elif _has_both_outcomes(training):
        yield Message("scorer-without-bins")
        rows, spreads = Tally.of(training), model.baseline.columns
        tables = {name: bin_table(spreads[name].bins, values, rows) for name, values in training.X.items()}
        yield _information_values(study.loans, tables)
    if model.tags.has_whole_points:
        plan = cards.whole_card(study, model.scorer).plan_
        yield Table.of("Columns that are left out", cards.left_out_table(plan))
        yield Table.of("The analyst's edits", _edits(study.loans, plan), whole=True)


def _with_text_scores(subject: Subject, training: Sample) -> Sample:
    """Out of fold where the model has learned from these texts, or their evidence would look stronger than it is."""
    X = subject.credit_model.as_monitored(training.X)
    if names := subject.credit_model.scored_texts:
        held_out = TextScores().learn(training).X
        X.update(held_out.filter(names))
    return replace(training, X=X)


def _has_both_outcomes(sample: Sample) -> bool:
    return bool(np.isin([0, 1], sample.y).all())


def _card(subject: Subject, training: Sample) -> Parts:
    model = subject.credit_model
    scaled = Points(model, subject.policy.true_default_rate)
    yield Message("about-the-scale", **dict(model.scaling))
    yield from (Note.of(warning, "bullet") for warning in scaled.warnings)
    table = scaled.table()
    if scaled.card.factors and _has_both_outcomes(training):
        rows = Tally.of(training)
        by_factor = {
            factor.name: line_evidence(factor, training.X[factor.name], rows, briefly=model.has_whole_points)
            for factor in scaled.card.factors
        }
        yield Message("about-evidence")
        yield _information_values(subject.study.loans, by_factor)
        evidence = without_small_figures(pd.concat(by_factor.values(), ignore_index=True), "n", "bad_rate", "woe")
        # The table's first line is that of the base points.
        table = table.join(evidence[["bad_rate", "woe"]].set_axis(evidence.index + 1))
    yield Table.of("Points", table, whole=True)


def _information_values(loans: SplitPortfolio, bins_by_column: dict[str, pd.DataFrame]) -> Table:
    totals = [
        (loans.schema.column(name).label, bins["information_value"].sum()) for name, bins in bins_by_column.items()
    ]
    table = pd.DataFrame(totals, columns=["factor", "information_value"])
    return Table.of("Information values", table.sort_values("information_value", ascending=False), whole=True)


def _edits(loans: SplitPortfolio, plan: BinPlan) -> pd.DataFrame:
    """An edit's words name the categories that it moved, rare ones too."""
    with_rare_levels = [
        name
        for name, factor in plan.factors.items()
        if factor.bins.levels
        and (name not in loans.portfolio.table or set(factor.bins.levels) - loans.shared_levels(name))
    ]
    table = cards.edit_table(plan)
    return table.assign(
        change=table["change"].mask(table["column"].isin(with_rare_levels), str(Message("edit-withheld")))
    )
