"""What an edited plan of bins would give, on a run's training rows. No test row is ever looked at."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from creditbench.binning.card import PointsCard
from creditbench.binning.evidence import Tally, bin_table
from creditbench.binning.plan import BinPlan
from creditbench.errors import InputError
from creditbench.estimators.blanks import rarely_blank
from creditbench.estimators.card_scorer import counting
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.registry import tags_of
from creditbench.estimators.text_scores import TextScores
from creditbench.estimators.tuning import training_folds
from creditbench.estimators.whole_points import WholePoints, without_rare_levels
from creditbench.messages import Message
from creditbench.metrics.ranking import auc
from creditbench.metrics.stability import psi
from creditbench.portfolio.groups import grouped
from creditbench.portfolio.sample.sample import Sample
from creditbench.studies.fitting import new_scorer, training_sample, with_inferred
from creditbench.studies.heritage import for_a_child
from creditbench.studies.results.cards import whole_card
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy


@dataclass(frozen=True)
class Effect:
    """A plan's card, fitted on all training rows, and how it compares with the saved one."""

    card: PointsCard
    verdict: Message
    warnings: list[Message]


class _Fold:
    """Judges any plan by the card that a scorer would fit on the training rows, with its rules for rare values."""

    def __init__(self, scorer: WholePoints, texts: TextScores, training: Sample, held: Sample) -> None:
        training = texts.learn(training)
        self._maker = scorer.maker(training)
        self._forgetting = Forgetting.of_sample(training)
        self._rarely_blank = rarely_blank(training.X[training.is_judged])
        self._held = replace(held, X=texts.transform(held.X))

    def auc(self, plan: BinPlan) -> float | None:
        """The AUC on the held-out rows, or None unless they have both outcomes."""
        # A fold's fewer rows may show nothing in a text, which then is on no card of that fold.
        factors = {name: factor for name, factor in plan.factors.items() if name in self._maker.columns}
        card = without_rare_levels(self._maker.card(plan.replace(factors=factors)), self._forgetting)
        totals = card.doubting_blanks(self._rarely_blank).totals(self._held.X)
        return auc(self._held.y, -totals, self._held.weights).value


class CardEditor:
    """Holds the training rows and their folds, so that an edit costs no more than a few regressions."""

    def __init__(self, study: StoredStudy[RunSettings], name: str) -> None:
        loans, stored = study.loans, whole_card(study, name)
        if not len(loans.train):
            raise InputError("Bins are edited by their bad rates, and this run has no outcomes.")
        scorer = new_scorer(study, name)
        assert isinstance(scorer, WholePoints)
        sample = training_sample(study, loans.train if scorer.tags.needs_labels else loans.reference)
        texts = TextScores()
        scored = texts.learn(with_inferred(study, sample))
        self.saved, self.maker = stored.plan_, scorer.maker(scored)
        self._observed = scored.observed().X
        self.labelled = replace(sample, X=self._observed).labelled()
        self.time_column = loans.schema.time_column(study.settings.split.time_column)
        self._periods = None
        if self.time_column:
            dates = loans.portfolio.table[loans.schema.column(self.time_column).name]
            self._periods = grouped(dates.iloc[loans.train], bands=6)
        self._rows, self._rarely_blank = Tally.of(self.labelled), rarely_blank(self.labelled.X)
        if study.inference:
            folds = [(training, held) for training, held, _ in study.inference.folds(sample)]
        else:
            folds = [(sample.take(fit), held) for fit, held in training_folds(sample, study.settings.split.seed)]
        self._folds = [
            _Fold(scorer, TextScores(texts.variances_), training, sample.take(held)) for training, held in folds
        ]
        self._saved_auc, self._saved_lines = self.held_out_auc(self.saved), len(stored.card_.table(briefly=True))

    def held_out_auc(self, plan: BinPlan) -> float | None:
        """The mean over the folds, with points that were fitted without the fold. None if no fold has both outcomes."""
        areas = [fold.auc(plan) for fold in self._folds]
        defined = [area for area in areas if area is not None]
        return float(np.mean(defined)) if defined else None

    def effect(self, plan: BinPlan) -> Effect:
        """Fit the card that saving the plan would give, and compare it with the saved one."""
        card, area = counting(self.maker.card(plan), self._observed), self.held_out_auc(plan)
        warnings, card = self.maker.warnings(card), card.doubting_blanks(self._rarely_blank)
        lines = len(card.table(briefly=True))
        if area is None or self._saved_auc is None:
            verdict = Message("edit-unmeasured", lines=lines)
        elif plan == self.saved:
            verdict = Message("edit-baseline", auc=area, lines=lines)
        else:
            change = area - self._saved_auc
            verdict = Message("edit-effect", auc=area, lines=lines, change=change, saved_lines=self._saved_lines)
        return Effect(card, verdict, warnings)

    def bin_table(self, plan: BinPlan, card: PointsCard, column: str) -> pd.DataFrame:
        """Each bin's loans, bad rate and evidence, with its points if the column is on the card."""
        table = bin_table(plan.factors[column].bins, self.labelled.X[column], self._rows)
        for factor in card.factors:
            if factor.name == column:
                table["points"] = np.array(factor.points, dtype=int)
        return table

    def stability(self, plan: BinPlan, column: str) -> pd.DataFrame:
        """Each period's share and bad rate in each bin, and its PSI against all training rows. Empty without dates."""
        if self._periods is None:
            return pd.DataFrame()
        bins, values = plan.factors[column].bins, self.labelled.X[column]
        whole, tables = bin_table(bins, values, self._rows), {}
        for period, rows in self._periods.groupby(self._periods, observed=True).indices.items():
            own = self._rows.at(rows).summed(bins.positions(values.iloc[rows]), len(bins))
            table = pd.DataFrame({"bin": bins.labels, "loans": own.loans, "share": own.loans / own.loans.sum()})
            table["bad_rate"] = own.bad / table["loans"]
            tables[period] = table.assign(psi=psi(whole["loans"].to_numpy(), own.loans))[whole["loans"] > 0]
        return pd.concat(tables, names=["period"]).reset_index(0)


def settings_with(study: StoredStudy[RunSettings], name: str, plan: BinPlan) -> RunSettings:
    """Return a new run's settings, in which this card has the plan. Any other card of whole points is left out."""
    scorers = [each for each in study.settings.scorers if each == name or not tags_of(each).has_whole_points]
    return for_a_child(study).replace(scorers=scorers, bins=plan, parent=study.id)
