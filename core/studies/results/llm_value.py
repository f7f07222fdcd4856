"""Whether an LLM is worth using on a book: against the best ML, on top of it, and at what price."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.estimators.registry import tags_of
from creditbench.messages import Message, duration, paragraph
from creditbench.metrics.calibration import fit_logistic, log_odds
from creditbench.metrics.drawn import weighted_back
from creditbench.metrics.estimate import Estimate, Floats, weights_at
from creditbench.portfolio.portfolio import Schema
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import ScorerResult
from creditbench.studies.results.curve_results import llm_crossover
from creditbench.studies.results.more_rows import MoreRows, more_rows
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.settings import CurveSettings, StudySettings
from creditbench.studies.study import StoredStudy

# Before any evidence: the log-odds that one standard deviation of the LLM's score adds to the ML's, and its doubt.
_PRIOR_WEIGHT, _PRIOR_WEIGHT_SPREAD = 0.2, 0.25
_APPLICANTS = 1000
# A lead in AUC that is too small to be worth an LLM's time and cost.
_NEGLIGIBLE_LEAD = 0.01


@dataclass(frozen=True)
class LLMValue:
    """How an LLM compares with the best ML scorer. All AUCs are on the `n` test rows that the LLM has scored."""

    n: int
    auc: Estimate
    best_ml: str
    best_ml_auc: Estimate
    auc_difference: Estimate
    """The LLM's minus the ML's."""
    gap_ruled_out: float | None
    added_auc: Estimate
    """That of a blend of both, minus the ML's."""
    blend_rows: int
    """The training rows that the blend's weight was learned on."""
    seconds_per_1000: float
    cost_per_1000: float | None
    crossover: Message | None
    """What a learning curve says about the labels that ML needs to win."""
    more_rows: MoreRows | None

    @property
    def advice(self) -> Message:
        """Whether to use the LLM. It says no more than the intervals allow."""
        if self.auc_difference.above(0):
            return Message("llm-better")
        if self.added_auc.above(0):
            return Message("llm-adds")
        if self.auc_difference.below(0):
            return Message("llm-worse")
        if not self.auc.above(0.5):
            return Message("llm-at-chance")
        low, high = self.auc_difference.low, self.auc_difference.high
        if self.gap_ruled_out is None or low is None or high is None:
            return Message("llm-level", n=self.n)
        margins = Message("llm-margins", behind=-low, ahead=high)
        if self.auc_difference.below(_NEGLIGIBLE_LEAD):
            return paragraph([Message("llm-no-better"), margins])
        return paragraph([Message("llm-level", n=self.n), margins])

    @property
    def verdict(self) -> Message:
        """The advice, and the figures that it follows from."""
        return paragraph([self.advice, self.grounds])

    @property
    def grounds(self) -> Message:
        """The figures behind the advice, in sentences."""
        ranking = Message(
            "llm-against-ml", n=self.n, auc=self.auc, ml=in_sentence(self.best_ml), ml_auc=self.best_ml_auc
        )
        more = [self.more_rows.verdict] if self.more_rows else []
        return paragraph([ranking, *more, self._blend, self.crossover or Message("llm-no-curve"), self._price])

    @property
    def _blend(self) -> Message:
        if self.blend_rows:
            return Message("llm-blend", rows=self.blend_rows, added=self.added_auc)
        return Message("llm-fixed-blend", added=self.added_auc)

    @property
    def _price(self) -> Message:
        time = duration(self.seconds_per_1000)
        if self.cost_per_1000 is None:
            return Message("llm-unknown-price", time=time)
        if self.cost_per_1000 == 0:
            return Message("llm-free", time=time)
        return Message("llm-price", time=time, cost=self.cost_per_1000)


def llm_value(study: StoredStudy, curve: str | None) -> LLMValue | None:
    """Judge the run's LLM. None without outcomes, LLM scores or an ML scorer. `curve` is from `matching_curve`."""
    learners = [name for name in study.model_names if tags_of(name).needs_labels]
    if not study.has_llm_scores or not learners:
        return None
    llm = study.llm_result()
    best = _best_learner(study.test_labels, llm, {name: study.scored(name).test for name in learners})
    ml = study.scored(best)
    scored = ~np.isnan(llm.test)
    # An AUC does not depend on the share of bad loans, so a balanced sample needs no further weights.
    labels = study.test_labels.where(scored)
    area = labels.auc(llm.test[scored])
    if area.value is None:
        return None
    versus = labels.delong(llm.test[scored], ml.test[scored])
    blend, blend_rows = _blend(study.loans, ml, llm)
    is_at_work = llm.asked < len(study.llm_rows)
    seconds, cost = _price_of_an_applicant(study)
    return LLMValue(
        n=len(labels),
        auc=area,
        best_ml=best,
        best_ml_auc=labels.auc(ml.test[scored]),
        auc_difference=versus.difference,
        gap_ruled_out=versus.gap_ruled_out,
        added_auc=labels.delong(blend[scored], ml.test[scored]).difference,
        blend_rows=blend_rows,
        seconds_per_1000=_APPLICANTS * seconds,
        cost_per_1000=None if cost is None else _APPLICANTS * cost,
        crossover=llm_crossover(StoredStudy(study.store, curve)) if curve else None,
        more_rows=None if is_at_work else more_rows(study.test_labels, llm, ml.test, seconds),
    )


def _best_learner(labels: Labels, llm: ScorerResult, learners: dict[str, Floats]) -> str:
    """By its AUC on the whole test set, less any rows on which the LLM's calls failed."""
    counted = ~np.isnan(llm.test)
    if llm.drawn is not None:
        counted |= ~llm.drawn
    return max(learners, key=lambda name: labels.where(counted).auc(learners[name][counted]).value or 0)


def matching_curve(study: StoredStudy) -> str | None:
    """The newest finished learning curve of the same portfolio and target, with the same model and prompt."""
    own = _what_the_llm_is_asked(study.settings, study.loans.schema)
    for record in study.store.runs.all():
        if record.kind != "curve" or record.status != "finished" or record.portfolio_id != study.record.portfolio_id:
            continue
        if study.llm_name not in record.settings["scorers"]:
            continue
        if _what_the_llm_is_asked(CurveSettings(**record.settings), study.store.runs.schema(record.id)) == own:
            return record.id
    return None


def _what_the_llm_is_asked(settings: StudySettings, schema: Schema) -> tuple[object, ...]:
    """All but the number and the draw of the examples, which a curve varies."""
    llm, prompt = settings.llm, settings.prompt.replace(shots=0, repeat=0, draws=1)
    dropped = {schema.column(name).name for name in settings.edited("drop")}
    columns = [column for column in schema.features if column.name not in dropped]
    model = (llm.model, llm.destination, llm.task, llm.precision)
    return model, prompt, columns, schema.setup.guidance, schema.target


def _blend(loans: SplitPortfolio, ml: ScorerResult, llm: ScorerResult) -> tuple[Floats, int]:
    """The test rows' blended log-odds, and the number of training rows that the LLM's weight was learned on."""
    held = pd.DataFrame(
        {
            "ml": pd.Series(log_odds(ml.train), ml.train_rows),
            "llm": pd.Series(log_odds(llm.train), llm.train_rows),
        }
    ).dropna()
    y = loans.outcomes(held.index.to_numpy(int))
    test_scores = log_odds(llm.test)
    if len(np.unique(y)) < 2:
        return log_odds(ml.test) + _PRIOR_WEIGHT * test_scores / (_spread(loans.outcomes(loans.test), llm) or 1), 0
    spread = held["llm"].std() or 1
    standard = ((held["llm"] - held["llm"].mean()) / spread).to_numpy()
    design = np.column_stack([standard, np.ones(len(y))])
    offset = held["ml"].to_numpy() + _PRIOR_WEIGHT * standard
    evidence = loans.sample(held.index.to_numpy(int)).evidence_weights
    move, _ = fit_logistic(design, y.astype(float), offset, np.diag([_PRIOR_WEIGHT_SPREAD**-2, 0]), evidence)[0]
    return log_odds(ml.test) + (_PRIOR_WEIGHT + move) * test_scores / spread, len(y)


def _spread(outcomes: Outcomes, llm: ScorerResult) -> float:
    """The standard deviation of the LLM's log-odds, as it would be over all test rows."""
    llm_scores = log_odds(llm.test)
    scored = ~np.isnan(llm_scores)
    weights = weights_at(weighted_back(outcomes, None, llm.drawn), scored)
    deviations = llm_scores[scored] - np.average(llm_scores[scored], weights=weights)
    return float(np.sqrt(np.average(deviations**2, weights=weights)))


def _price_of_an_applicant(study: StoredStudy) -> tuple[float, float | None]:
    """The seconds and dollars that the calls took when they were first made."""
    record, llm = study.llm_record(), study.settings.llm
    totals = record.totals
    at_once = record.calls_at_once or study.session().runtime.calls_at_once(may_connect=False)
    cost = llm.cost(totals.prompt_tokens, totals.completion_tokens, totals.cache_write_tokens)
    return totals.seconds / totals.applicants / at_once, None if cost is None else cost / totals.applicants
