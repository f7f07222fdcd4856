"""The one way from applicants to decisions. The screens, a batch, monitoring and the report all take it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.lending.offers import offer_faults, offer_table
from creditbench.lending.policy import APPROVALS, COUNTER_OFFER, Policy
from creditbench.lending.reasons import MOST_REASONS, Reason, reasons, rule_reason
from creditbench.llm.questions import Progress, no_progress
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.metrics.grades import grades_of
from creditbench.models.applicants import Applicants
from creditbench.models.best_case import BestCase
from creditbench.models.credit_model import CreditModel
from creditbench.models.flags import Flags
from creditbench.models.inputs import InputRules
from creditbench.models.text_scores import handed_on
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.split import Rows

REASON_COLUMNS = [f"reason_{number + 1}" for number in range(MOST_REASONS)]
CODE_COLUMNS = [f"code_{number + 1}" for number in range(MOST_REASONS)]
_REASONS_AT_A_TIME = 2_000


@dataclass(frozen=True)
class Decisions:
    """The results for each applicant, in the applicants' order."""

    pds: Floats
    scores: Floats
    """The same PDs as total points."""
    grades: NDArray[np.str_]
    decisions: NDArray[np.str_]
    """`approve`, `refer` or `decline`; or `counter-offer`, where the policy has limits."""
    flags: Flags
    reasons: dict[int, list[Reason]]
    """By position, for those whose PD reaches the cut-off or whom a rule declines."""
    offers: pd.DataFrame | None = None
    """The `OFFER_COLUMNS`, if the policy makes offers. They are NaN for those who are declined."""
    text_scores: pd.DataFrame | None = None
    """Each text's score as an export takes it, unless the PDs were known already."""

    @property
    def approved(self) -> NDArray[np.bool_]:
        """Mark who is approved, in full or up to a limit. A referral is no approval."""
        return np.isin(self.decisions, APPROVALS)

    @property
    def warnings(self) -> list[Message]:
        """Says so if failed LLM calls left anyone without a score or without reasons."""
        unscored, unexplained = self.flags.count("no-score"), self.flags.count("no-reasons")
        if not unscored and not unexplained:
            return []
        return [Message("batch-calls-failed", unscored=unscored, unexplained=unexplained)]

    def table(self) -> pd.DataFrame:
        """The results in words, with the columns that a scored file gains."""
        words, codes = np.full((2, len(self.pds), MOST_REASONS), "", dtype=object)
        for position, own in self.reasons.items():
            words[position, : len(own)] = [reason.words for reason in own]
            codes[position, : len(own)] = [reason.code for reason in own]
        parts = [
            pd.DataFrame({"pd": self.pds, "decision": self.decisions, "flags": self.flags.texts()}),
            pd.DataFrame(words, columns=REASON_COLUMNS, dtype="str"),
            pd.DataFrame({"score": self.scores, "grade": self.grades}),
            pd.DataFrame(codes, columns=CODE_COLUMNS, dtype="str"),
            self.offers,
            self.text_scores,
        ]
        return pd.concat(parts, axis=1)


def decide(
    model: CreditModel,
    policy: Policy,
    applicants: Applicants,
    *,
    with_reasons: bool = True,
    known_pds: Floats | None = None,
    progress: Progress = no_progress,
    tries_values: bool = True,
    scored: pd.DataFrame | None = None,
) -> Decisions:
    """Decide, and store nothing. `known_pds` stand in for the model's, for rows that a run has scored already.

    A doubtful value refers an applicant, unless no other value would save them from a decline. Without `tries_values`
    it always refers them. `scored` is their table `with_text_scores`, if that is at hand.
    """
    X = applicants.X if scored is None else scored
    are_new = known_pds is None
    if known_pds is None:
        X = model.with_text_scores(model.unsteered(X))
        known_pds = model.pds(X)
    pds = model.at_rate(known_pds, policy.true_default_rate)
    flags = applicants.flags.plus(Message("no-score"), np.isnan(pds))
    has_cutoff = policy.cutoff is not None
    flags = flags.plus(Message("no-cutoff"), np.full(len(pds), not has_cutoff))
    owed = np.flatnonzero((pds >= policy.approves_below) & with_reasons & has_cutoff)
    declined_anyway, passed_over = np.zeros(len(pds), dtype=bool), None
    doubtful_declines = applicants.flags.any() & (policy.decide(pds) == "decline")
    if tries_values and doubtful_declines.any():
        declined_anyway, passed_over = _declined_anyway(model, policy, X, applicants.flags, doubtful_declines)
    given = _reasons(model, policy, X, owed, passed_over, progress)
    # Nobody is declined on reasons that a failed call left incomplete.
    flags = flags.plus(Message("no-reasons"), np.isin(np.arange(len(pds)), np.setdiff1d(owed, list(given))))
    decisions = policy.decide(pds, flags.any() & ~declined_anyway)
    text_scores = handed_on(model, X, applicants.flags, decisions == "decline") if are_new else None
    grades = grades_of(pds, policy.grades)
    by_pd = Decisions(pds, model.scores(pds), grades, decisions, flags, given, text_scores=text_scores)
    decided = _with_rules(by_pd, policy, applicants, model.inputs)
    if not policy.makes_offers:
        return decided
    return _with_offers(decided, policy, applicants, model.inputs)


def _declined_anyway(
    model: CreditModel, policy: Policy, X: pd.DataFrame, flags: Flags, among: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], pd.DataFrame]:
    """Those `among` the marked rows whom their other facts decline, and which of their values are in doubt."""

    def declines(calibrated: Floats) -> NDArray[np.bool_]:
        return policy.decide(model.at_rate(calibrated, policy.true_default_rate)) == "decline"

    doubted = model.inputs.doubted(X, flags)
    declined = among.copy()
    declined[among] = BestCase(model).always(declines, X[among], doubted[among])
    return declined, doubted & declined[:, None]


def _reasons(
    model: CreditModel,
    policy: Policy,
    X: pd.DataFrame,
    owed: Rows,
    passed_over: pd.DataFrame | None,
    progress: Progress,
) -> dict[int, list[Reason]]:
    given: dict[int, list[Reason]] = {}
    for start in range(0, len(owed), _REASONS_AT_A_TIME):
        progress("Finding reasons", start, len(owed))
        positions = owed[start : start + _REASONS_AT_A_TIME]
        unnamed = None if passed_over is None else passed_over.iloc[positions]
        found = zip(positions.tolist(), reasons(model, policy, X.iloc[positions], unnamed), strict=True)
        given |= {position: own for position, own in found if own is not None}
    return given


def _with_rules(by_pd: Decisions, policy: Policy, applicants: Applicants, inputs: InputRules) -> Decisions:
    """A rule can only make a decision stricter. The first that declines an applicant is their first reason."""
    flags, given = by_pd.flags, dict(by_pd.reasons)
    declined, doubted = np.zeros((2, len(applicants.X)), dtype=bool)
    for rule in policy.rules:
        holds, is_unknown = rule.check(applicants.X)
        # An unreadable cell is a blank to the rule, and COALESCE or IS NULL could let it pass.
        is_unreadable = ~holds & applicants.unreadable_in(with_sources(rule.holds.columns(), inputs.columns))
        flags = flags.plus(rule.when_it_holds, holds).plus(rule.when_unreadable, is_unreadable)
        flags = flags.plus(rule.when_unknown, is_unknown & ~is_unreadable)
        doubted |= holds | is_unknown | is_unreadable
        if rule.action == "decline":
            reason = rule_reason(policy, rule)
            for position in np.flatnonzero(holds & ~declined).tolist():
                given[position] = [reason, *given.get(position, [])][:MOST_REASONS]
            declined |= holds
    decisions = np.select([declined, doubted & by_pd.approved], ["decline", "refer"], by_pd.decisions)
    return replace(by_pd, decisions=decisions, flags=flags, reasons=given)


def _with_offers(decided: Decisions, policy: Policy, applicants: Applicants, inputs: InputRules) -> Decisions:
    """Nobody is approved without their terms. Someone who is referred gets the terms that a person may approve."""
    asked = np.full(len(decided.pds), np.nan)
    if name := policy.offered_column:
        asked = inputs.column(name).quantities(applicants.X[name]).to_numpy(float)
    declined = decided.decisions == "decline"
    offers = offer_table(policy, decided.pds, decided.grades, asked)
    offers.loc[declined] = np.nan
    flags, incomplete = decided.flags, np.zeros(len(asked), dtype=bool)
    for flag, where in offer_faults(policy, decided.grades, asked):
        flags = flags.plus(flag, where & ~declined)
        incomplete |= where
    tests = [~decided.approved, incomplete, asked > offers["limit"].to_numpy()]
    decisions = np.select(tests, [decided.decisions, "refer", COUNTER_OFFER], "approve")
    return replace(decided, decisions=decisions, flags=flags, offers=offers)
