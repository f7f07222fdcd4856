"""An additive scorecard that starts from an LLM's beliefs about the columns, and learns from any labels."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from creditbench.estimators.base import CannotFitError, Contributions, Scorer, State
from creditbench.estimators.card.beliefs import Beliefs, ask_all, ask_beliefs, belief_questions
from creditbench.estimators.card.factors import Factor, total_log_odds
from creditbench.estimators.card.meanings import meaning_questions, read_meanings
from creditbench.estimators.card.posterior import learn_log_odds
from creditbench.estimators.card.prior import settled, with_direction, with_level_risks
from creditbench.llm.questions import Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.metrics.calibrators import intercept_for_rate
from creditbench.metrics.estimate import Floats
from creditbench.metrics.ranking import auc
from creditbench.portfolio.dictionary import Column, Direction
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.split import stratified_sample

_MOST_ROWS = 60_000
# A stated default rate weighs as much as this many labelled loans.
_STATED_RATE_ROWS = 20


class Scorecard(Scorer):
    title = "Scorecard"
    needs_labels = False
    uses_llm = True

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        labelled = stratified_sample(np.flatnonzero(y >= 0), y, _MOST_ROWS, self.context.seed)
        rate = self._default_rate(y[y >= 0])
        if "beliefs" not in self.params_:
            replies = ask_all(self._session, self._drafting_questions(), "Asking the LLM what the names mean")
            self.params_["meanings"] = read_meanings(self._columns, replies)
        factors = self._factors(X, self.params_.get("meanings", {}))
        if "beliefs" not in self.params_:
            beliefs = ask_beliefs(self._session, *self._topics(factors))
            levels = [[*key, risk] for key, risk in beliefs.levels.items()]
            self.params_["beliefs"] = {"directions": beliefs.directions, "levels": levels}
        stated = self.params_["beliefs"]
        beliefs = Beliefs(stated["directions"], {(label, level): risk for label, level, risk in stated["levels"]})
        factors = settled([self._with_prior(factor, beliefs) for factor in factors], X)
        bins = [factor.bins(X[factor.name]) for factor in factors]

        log_odds = [np.array(factor.prior) for factor in factors]
        if len(np.unique(y[labelled])) == 2:
            known = [rows[labelled] for rows in bins]
            log_odds = learn_log_odds(factors, known, y[labelled], float(logit(rate)))
            factors = [_with_objection(f, rows, y[labelled]) for f, rows in zip(factors, known, strict=True)]
        self.factors_ = [_centred(factor, values) for factor, values in zip(factors, log_odds, strict=True)]
        scores = total_log_odds([factor.log_odds for factor in self.factors_], bins, len(X))
        self.intercept_ = intercept_for_rate(scores[labelled] if len(labelled) else scores, rate)
        self.labels_ = int((y >= 0).sum())

    def _default_rate(self, known: Outcomes) -> float:
        stated = self.context.default_rate
        if stated is not None:
            return (known.sum() + _STATED_RATE_ROWS * stated) / (len(known) + _STATED_RATE_ROWS)
        if len(np.unique(known)) < 2:
            raise CannotFitError(f"Without outcomes, the {self.title.lower()} needs a default rate (--default-rate).")
        return float(known.mean())

    @property
    def _session(self) -> LLMSession:
        assert self.context.llm is not None
        return self.context.llm

    @property
    def _columns(self) -> list[Column]:
        return [column for column in self.context.columns if self.context.factor_edits.get(column.name) != "drop"]

    def _drafting_questions(self) -> list[Question]:
        return meaning_questions(self._columns, self.context.scored_names)

    def _factors(self, X: pd.DataFrame, meanings: dict[str, str]) -> list[Factor]:
        return [Factor.of(c, X[c.name]).replace(meaning=meanings.get(c.name, "")) for c in self._columns]

    def _subject(self, factor: Factor) -> str:
        """What the LLM is told that the factor is."""
        if not factor.meaning:
            return factor.label
        # A sentence needs a plain phrase. A quoted field can keep the name as well, in case the draft is wrong.
        fits_a_sentence = self._session.settings.abilities.continues_replies
        return factor.meaning if fits_a_sentence else f"{factor.label} ({factor.meaning})"

    def _direction(self, factor: Factor) -> Direction | None:
        stated = next(column.direction for column in self.context.columns if column.name == factor.name)
        return stated if factor.has_direction else None

    def _topics(self, factors: list[Factor]) -> tuple[list[str], list[tuple[str, str]]]:
        """The labels and levels to ask about. A level that one applicant alone has is never sent."""
        labels = [self._subject(factor) for factor in factors if factor.has_direction and not self._direction(factor)]
        levels = [
            (self._subject(factor), level)
            for factor in factors
            for level, count in zip(factor.levels, factor.counts, strict=False)
            if not factor.has_direction and count > 1
        ]
        return labels, levels

    def questions(self, X: pd.DataFrame) -> list[Question]:
        """Until the drafts of the names are stored, the later questions stand here with the names themselves."""
        session, drafting = self._session, self._drafting_questions()
        meanings = {}
        if drafting and not session.runtime.pending_download():
            stored = session.stored(drafting, may_connect=not session.settings.leaves_machine)
            meanings = read_meanings(self._columns, [reply or Reply() for reply in stored])
        return drafting + belief_questions(session.settings, *self._topics(self._factors(X, meanings)))

    def _with_prior(self, factor: Factor, beliefs: Beliefs) -> Factor:
        is_flipped = self.context.factor_edits.get(factor.name) == "flip"
        sign, subject = -1 if is_flipped else 1, self._subject(factor)
        if not factor.has_direction:
            risks = [beliefs.levels.get((subject, level), np.nan) for level in factor.levels]
            return with_level_risks(factor, sign * np.array(risks))
        if stated := self._direction(factor):
            belief = sign * (1.0 if stated == "+" else -1.0)
        else:
            # Nobody can know which way codes run, so the belief counts only once the analyst has flipped it.
            is_ignored = factor.may_be_codes and not is_flipped
            belief = 0.0 if is_ignored else sign * beliefs.directions.get(subject, 0.0)
        if not stated and not is_flipped:
            return with_direction(factor, belief)
        return with_direction(factor, belief, "+" if belief > 0 else "-")

    def contributions(self, X: pd.DataFrame) -> Contributions:
        values = pd.DataFrame(0.0, index=X.index, columns=[column.name for column in self.context.columns])
        for factor in self.factors_:
            values[factor.name] = np.array(factor.log_odds)[factor.bins(X[factor.name])]
        return Contributions(values, self.intercept_)

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        bins = [factor.bins(X[factor.name]) for factor in self.factors_]
        return expit(self.intercept_ + total_log_odds([factor.log_odds for factor in self.factors_], bins, len(X)))

    def _state(self) -> State:
        factors = [factor.model_dump() for factor in self.factors_]
        return {"factors": factors, "intercept": self.intercept_, "labels": self.labels_}

    def _restore(self, state: State) -> None:
        self.factors_ = [Factor(**fields) for fields in state["factors"]]
        self.intercept_, self.labels_ = state["intercept"], state["labels"]


def _centred(factor: Factor, log_odds: Floats) -> Factor:
    """A bin that no training row fell in counts as the average applicant."""
    counts = np.array(factor.counts)
    centred = log_odds - counts @ log_odds / counts.sum()
    centred[factor.size :] *= counts[factor.size :] > 0
    return factor.replace(log_odds=centred.tolist())


def _with_objection(factor: Factor, bins: np.ndarray, y: Outcomes) -> Factor:
    filled = bins < factor.size
    alone = auc(y[filled], np.array(factor.prior)[bins[filled]])
    if not alone.below(0.5):
        return factor
    return factor.replace(objection=f"the loans that the prior calls riskier defaulted less often: AUC {alone:.2f}")
