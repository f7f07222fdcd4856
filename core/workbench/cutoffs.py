"""Choosing a model's cut-off on its run's training rows, and judging it on the test rows."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.lending import goals, review, strategy
from creditbench.lending.decisions import Decisions, decide
from creditbench.lending.policy import Policy
from creditbench.lending.swaps import approved_by_rival, swap_sets, swap_table
from creditbench.messages import Message
from creditbench.metrics.drawn import Mask
from creditbench.metrics.estimate import Floats, each_weight
from creditbench.metrics.grades import default_test, risk_grades
from creditbench.models.applicants import Applicants
from creditbench.portfolio.groups import SEX_SUFFIX, protected_groupings, protected_groups_by
from creditbench.portfolio.split import Rows
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.models import credit_model
from creditbench.workbench.model import Model
from creditbench.workbench.refused import all_who_applied, assumed_odds, refused_applicants, refused_cautions


def can_choose(model: Model) -> bool:
    """Whether there are scored training rows with outcomes, which a goal needs."""
    return model.study.loans.schema.target is not None and len(model.study.scored(model.scorer).train_rows) > 0


def decided_rows(model: Model, policy: Policy, rows: Rows, pds: Floats) -> Decisions:
    """What the policy does with these of the run's rows, which have these stored PDs."""
    scoring = credit_model(model.study, model.scorer, policy.rule_columns)
    applicants = Applicants.of(scoring.inputs, model.study.loans.portfolio.table.iloc[rows], is_past=True)
    return decide(scoring, policy, applicants, with_reasons=False, known_pds=pds)


def loans(model: Model, policy: Policy, part: Literal["train", "test"]) -> pd.DataFrame:
    """The run's rows as the policy would decide them, weighted so that their default rate is the true one."""
    loans, result = model.study.loans, model.study.scored(model.scorer)
    rows, pds = {"train": (result.train_rows, result.train), "test": (loans.test, result.test)}[part]
    if not len(rows) or loans.training_rate is None:
        raise InputError(
            "A cut-off is chosen on scored training rows with outcomes, and this scorer has none. For the LLM, "
            "add them with `creditbench resume RUN --score-training`."
        )
    sample = loans.sample(rows)
    if true_rate := policy.true_default_rate:
        weights = np.where(sample.y, true_rate / loans.training_rate, (1 - true_rate) / (1 - loans.training_rate))
        sample = replace(sample, weights=weights * each_weight(sample.weights, len(sample)))
    decisions = decided_rows(model, policy, rows, pds)
    judged = strategy.judged_loans(decisions, sample, policy, _amounts(loans, policy, rows))
    return strategy.drawn_loans(judged, result.drawn if part == "test" else None)


def swaps(model: Model, tested: pd.DataFrame, rival: Floats, drawn: Mask | None) -> tuple[pd.Series, pd.DataFrame]:
    """Return each applicant's swap set, and the sets' table. `rival` scores each test row, or those `drawn`.

    The rival stands for the old way, so someone swaps in if only the model approves them.
    """
    # Only a run's LLM has a draw, so at most one of the two does.
    shared = strategy.drawn_loans(tested, drawn)
    scores = rival[np.searchsorted(model.study.loans.test, shared.index)]
    is_scored = shared["pd"].notna().to_numpy() & ~np.isnan(scores)
    compared = shared[is_scored]
    approved = (compared["decision"] == "approve").to_numpy()
    by_rival = approved_by_rival(scores[is_scored], approved, compared["weight"].to_numpy())
    sets = swap_sets(by_rival, approved)
    table = swap_table(sets, compared["bad"].to_numpy(), strategy.weights_of(compared))
    return pd.Series(sets, compared.index, name="set"), table


def _amounts(loans: SplitPortfolio, policy: Policy, rows: Rows) -> Floats | float:
    if not policy.amount_column:
        return 1.0
    column = loans.schema.column(policy.amount_column)
    if column.kind != "number":
        raise InputError(f"The amount column {column.name!r} does not hold numbers.")
    amounts = loans.portfolio.quantities(column.name)
    return amounts.iloc[rows].fillna(amounts.iloc[loans.train].median()).to_numpy()


def training_applicants(model: Model, policy: Policy, odds: float | None = None) -> pd.DataFrame:
    """The loans that a cut-off is chosen on, and any who were `refused`, at the run's odds unless others are given."""
    # Without a cut-off they would all be flagged, so any will do here.
    policy = policy.replace(cutoff=1)
    granted = loans(model, policy, "train").assign(refused=False)
    if (refused := refused_applicants(model, policy, "train", granted, odds)) is None:
        return granted
    return pd.concat([granted, refused.assign(refused=True)])


def policy_outcome(model: Model, policy: Policy, tested: pd.DataFrame) -> dict[str, Any]:
    """What the policy does with the judged test rows, and with any refused applicants beside them."""
    return strategy.outcome(tested, refused_applicants(model, policy, "test", tested))


def with_cutoff(model: Model, policy: Policy) -> Policy:
    """The policy, with the cut-off that its goal asks for. Raises if the goal cannot be reached."""
    return policy.replace(cutoff=goals.cutoff_for(policy, training_applicants(model, policy)))


def grade_table(policy: Policy, tested: pd.DataFrame) -> pd.DataFrame:
    """The policy's master scale on judged loans, with observed against expected defaults."""
    scored = tested.dropna(subset="pd")
    return risk_grades(scored["bad"].to_numpy(), scored["pd"].to_numpy(), strategy.weights_of(scored), policy.grades)


def protected_groups(model: Model, policy: Policy, tested: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each protected grouping, the figures of its groups among the judged test rows. It takes a cut-off."""
    if policy.cutoff is None:
        return {}
    refused = refused_applicants(model, policy, "test", tested)
    tables = {}
    for name, groups in applicants_groups(model.study.loans).items():
        covers_refused = len(groups) > len(model.study.loans.portfolio.table)
        if refused is not None and covers_refused:
            tables[name] = strategy.by_group_with_refused(tested, refused, groups)
        else:
            tables[name] = strategy.by_group(tested, groups)
    return tables


def applicants_groups(loans: SplitPortfolio) -> dict[str, pd.Series]:
    """For each protected grouping, every row's group. Refused applicants follow the loans, if they have the column."""
    everyone = all_who_applied(loans)
    groups = {}
    for name in protected_groupings(loans.portfolio):
        covers_refused = loans.refused is not None and name.removesuffix(SEX_SUFFIX) in loans.refused.table
        groups[name] = protected_groups_by(everyone if covers_refused else loans.portfolio, name)
    return groups


def effect_on_groups(model: Model, policy: Policy, tested: pd.DataFrame) -> pd.DataFrame:
    """The approvals of all protected groups, in one table."""
    if not (tables := protected_groups(model, policy, tested)):
        return pd.DataFrame()
    shown = ["column", "group", "n", "refused", "small", "approval_rate", "impact_ratio", "good_approved"]
    return pd.concat(tables, names=["column"]).reset_index(0).filter(shown)


def cutoff_faults(model: Model, policy: Policy) -> list[Message]:
    """Return a fault if the goal that the cut-off was chosen for is out of reach."""
    if policy.goal == "fixed" or not can_choose(model):
        return []
    return goals.goal_faults(policy, training_applicants(model, policy))


def cutoff_cautions(model: Model, policy: Policy) -> list[Message]:
    """Whatever speaks against the cut-off, with its faults first."""
    cautions = []
    if policy.goal != "fixed" and can_choose(model):
        training = training_applicants(model, policy)
        cautions = goals.goal_faults(policy, training) + goals.goal_cautions(policy, training)
    if policy.cutoff == 1:
        cautions.append(Message("cutoff-declines-nobody"))
    return cautions + refused_cautions(model, policy)


def calibration_check(tested: pd.DataFrame, grades: pd.DataFrame, odds: float | None = None) -> review.ReviewPoint:
    """Check observed against expected defaults, overall and by grade. Some of the loans must be scored.

    `odds` are those that the PDs assume for refused applicants, if any.
    """
    scored = tested.dropna(subset="pd")
    overall = default_test(scored["bad"].to_numpy(), scored["pd"].to_numpy(), strategy.weights_of(scored))
    return review.calibration_check(overall, grades, odds)


@dataclass(frozen=True)
class Trial:
    """A policy on a run's rows. `strategy` is empty if no training row is left for a cut-off to decide."""

    tested: pd.DataFrame
    outcome: dict[str, Any]
    groups: pd.DataFrame
    grades: pd.DataFrame
    strategy: pd.DataFrame
    cautions: list[Message]
    odds: float | None

    @classmethod
    def of(cls, model: Model, policy: Policy) -> "Trial":
        """Try the policy on the rows of the model's run, which needs outcomes."""
        tested, choices = loans(model, policy, "test"), pd.DataFrame()
        if can_choose(model):
            choices = strategy.strategy_table(training_applicants(model, policy))
        tables = effect_on_groups(model, policy, tested), grade_table(policy, tested), choices
        return cls(
            tested, policy_outcome(model, policy, tested), *tables, cutoff_cautions(model, policy), assumed_odds(model)
        )

    @property
    def calibration(self) -> Message:
        """Whether the grades have had the defaults that they expected. It needs scored test rows."""
        return calibration_check(self.tested, self.grades, self.odds).finding
