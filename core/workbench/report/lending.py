"""The report's sections on what the policy does: to each protected group, and by score and by rule."""

import math

import pandas as pd

from creditbench.lending import strategy
from creditbench.lending.cutoff_points import cutoff_points, in_points
from creditbench.lending.effects import rule_effects, score_bands
from creditbench.lending.reasons import wording_table
from creditbench.lending.report import Table
from creditbench.lending.rules import rule_table
from creditbench.lending.small_groups import without_small_figures
from creditbench.messages import Message, paragraph
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.studies.results import explanations, verdicts
from creditbench.studies.results.text_swaps import text_swap
from creditbench.workbench import cutoffs
from creditbench.workbench.refused import refused_applicants
from creditbench.workbench.report import offers, refused
from creditbench.workbench.report.subject import Parts, Subject

_STRATEGY_ROWS = 10


def fairness(subject: Subject) -> Parts:
    """What swapping gendered words does, each protected grouping's figures, and how well the columns reveal it."""
    if swap := text_swap(subject.study, subject.model.scorer, subject.policy):
        is_about_few = 0 < swap["n"] < FEWEST_SHARING
        yield Message("too-few-to-swap", fewest=FEWEST_SHARING) if is_about_few else swap["verdict"]
    if not subject.groups:
        yield "Fairness could not be measured, for want of outcomes, a cut-off or a protected column."
        return
    for name, table in subject.groups.items():
        if len(table):
            yield f"By {name}: {verdicts.fairness_verdict(subject.model.scorer, table)}"
            yield Table.of(
                f"Groups by {name}", table, "group", "n", "refused", "small", "auc", "approval_rate", "fpr", "fnr"
            )
        if withheld := len(subject.all_groups[name]) - len(table):
            yield Message("groups-withheld", column=name, groups=withheld, fewest=FEWEST_SHARING)
    yield from offers.by_group(subject)
    yield Table.of("Proxies: how well the scored columns reveal each group", explanations.proxy_table(subject.study))


def policy(subject: Subject) -> Parts:
    """The policy, and what it does on the run's rows."""
    policy, model = subject.policy, subject.credit_model
    origin = subject.model.unchosen_cutoff() or [strategy.how_it_was_chosen(policy)]
    yield paragraph([*origin, *in_points(model, policy)])
    yield Table.of("Master scale", pd.DataFrame(policy.grades.items(), columns=["grade", "pd_up_to"]), whole=True)
    yield Table.of("Rules", rule_table(policy.rules), whole=True)
    if subject.scores.is_labelled and policy.rules:
        yield _rule_effects(subject)
    yield Table.of("Reason codes", wording_table(model, policy))
    if subject.scores.is_labelled:
        yield from _score_bands(subject)
        yield strategy.profit_assumptions(policy)
        yield Table.of("The policy on the test rows", pd.DataFrame([subject.trial.outcome]))
        yield _other_cutoffs(subject)
        yield from refused.in_full(subject)
    yield from offers.terms(subject)


def _rule_effects(subject: Subject) -> Table:
    model, without_rules = subject.model, subject.policy.replace(rules=())
    is_on_training = cutoffs.can_choose(model)
    judged = cutoffs.loans(model, without_rules, "train" if is_on_training else "test")
    table = rule_effects(subject.policy.rules, subject.study.loans.portfolio.table.iloc[judged.index], judged)
    title = f"Each rule's effect on the {'training' if is_on_training else 'test'} rows"
    return Table.of(title, without_small_figures(table, "n", "bad_rate"), whole=True)


def _score_bands(subject: Subject) -> Parts:
    model, scored = subject.credit_model, subject.tested.dropna(subset="pd")
    if len(scored) < FEWEST_SHARING:
        return
    edge = cutoff_points(model, subject.policy)
    if edge is None:
        edge = math.ceil(model.scaling.base_score)
    applicants = pd.concat([scored, refused_applicants(subject.model, subject.policy, "test", subject.tested)])
    applicants["score"] = model.scores(applicants["pd"].to_numpy())
    bands = score_bands(applicants.head(len(scored)), applicants, model.scaling.pdo, edge)
    yield Table.of("Score bands on the test rows", bands)
    yield Message("about-bands")


def _other_cutoffs(subject: Subject) -> Table:
    table = subject.trial.strategy
    if table.empty:
        return Table()
    # Two rows that are a few loans apart would give those loans' outcomes away.
    every = max(1, len(table) // _STRATEGY_ROWS)
    table = table.iloc[::every]
    table = table[table["approved"].diff().fillna(table["approved"]) >= FEWEST_SHARING]
    points = [cutoff_points(subject.credit_model, subject.policy.replace(cutoff=cutoff)) for cutoff in table["cutoff"]]
    table.insert(1, "cutoff_points", pd.Series(points, table.index, dtype=object))
    return Table.of("Other cut-offs, on the training rows", table)
