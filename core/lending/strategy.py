"""Choosing a cut-off on training rows, and seeing what it does on test rows."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.policy import Policy, corrected, file_default_rate, stored_policy
from creditbench.messages import counted
from creditbench.metrics.estimate import Estimate, Floats, proportion
from creditbench.metrics.fairness import subgroups
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.groups import groups_by, protected_groupings
from creditbench.portfolio.values.vocabulary import name_suggests
from creditbench.studies.study import Study

Part = Literal["train", "test"]
_GRID = 100
_BAD_LOANS_FOR_A_STEADY_CUTOFF = 30


def column_about(columns: list[Column], topic: str) -> str | None:
    """The number column whose name or label says `amount` or `term`."""
    numbers = [column for column in columns if column.kind == "number"]
    found = [c for c in numbers if name_suggests(c.name, topic) or name_suggests(c.label, topic)]
    return next((c.name for c in found if topic == "term" or not name_suggests(c.name, "term")), None)


def loans(study: Study, scorer: str, policy: Policy, part: Part) -> pd.DataFrame:
    """Scored loans by row, weighted so that their default rate is the true one, each with its profit."""
    book, result = study.book, study.scored(scorer)
    rows, pds = (result.train_rows, result.train) if part == "train" else (book.test, result.test)
    if not len(rows) or book.schema.target is None:
        raise InputError(
            "A cut-off is chosen on scored training rows with outcomes, and this scorer has none. For the LLM, "
            "add them with `creditbench resume RUN --score-training`."
        )
    table = pd.DataFrame({"pd": corrected(study, scorer, policy, pds), "bad": book.outcomes(rows), "weight": 1.0}, rows)
    if (true := policy.true_default_rate) and (sample := file_default_rate(study)):
        table["weight"] = np.where(table["bad"], true / sample, (1 - true) / (1 - sample))
    amounts = 1.0
    if policy.amount_column:
        column = book.schema.column(policy.amount_column)
        if column.kind != "number":
            raise InputError(f"The amount column {column.name!r} does not hold numbers.")
        all_amounts = book.portfolio.table[column.name]
        amounts = all_amounts.iloc[rows].fillna(all_amounts.iloc[book.train].median())
    table["profit"] = amounts * np.where(table["bad"], -policy.loss, policy.gain)
    return table


def strategy_table(scored: pd.DataFrame) -> pd.DataFrame:
    """Approval rate, bad rate among the approved, and profit for each applicant, at each cut-off."""
    ordered = scored.dropna(subset="pd").sort_values("pd")
    pds, weights = ordered["pd"].to_numpy(), ordered["weight"].to_numpy()
    cutoffs = np.unique(np.append(np.quantile(pds, np.linspace(0, 1, _GRID + 1)), 1.0).round(4))
    approved = np.searchsorted(pds, cutoffs)

    def total(values: Floats) -> Floats:
        return np.append(0, np.cumsum(values))[approved]

    everyone = scored["weight"].sum()
    return pd.DataFrame(
        {
            "cutoff": cutoffs,
            "approved": approved,
            "approval_rate": total(weights) / everyone,
            "bad_rate": total(weights * ordered["bad"]) / np.where(approved, total(weights), np.nan),
            "profit": total(weights * ordered["profit"]) / everyone,
        }
    )


def choose_cutoff(study: Study, scorer: str, policy: Policy) -> Policy:
    if policy.goal == "fixed":
        return policy
    table = strategy_table(loans(study, scorer, policy, "train"))
    if policy.goal == "profit":
        return policy.replace(cutoff=table["cutoff"][table["profit"].idxmax()])
    if policy.goal_value is None:
        raise InputError(f"The goal {policy.goal} needs a value between 0 and 1.")
    if policy.goal == "approval-rate":
        return policy.replace(cutoff=table["cutoff"][(table["approval_rate"] - policy.goal_value).abs().idxmin()])
    within = table[table["bad_rate"] <= policy.goal_value]
    if within.empty:
        raise InputError(
            f"No cut-off keeps the bad rate at or below {policy.goal_value:.1%}. The lowest on the training rows "
            f"is {table['bad_rate'].min():.1%}."
        )
    return policy.replace(cutoff=within["cutoff"].max())


def _share(hit: pd.Series, weights: pd.Series, reason: str = "no rows") -> Estimate:
    """A weighted share, with Wilson's interval at Kish's effective size."""
    size = weights.sum() ** 2 / (weights**2).sum() if len(weights) else 0
    return proportion(min(size, size * weights[hit].sum() / weights.sum()) if size else 0, size, reason)


def outcome(scored: pd.DataFrame, policy: Policy) -> dict[str, Any]:
    """Referred applicants count as not approved."""
    decisions, weights = pd.Series(policy.decide(scored["pd"].to_numpy()), scored.index), scored["weight"]
    approved = decisions == "approve"
    profits = scored["profit"] * approved * weights / weights.mean()
    return {
        "n": len(scored),
        "approval_rate": _share(approved, weights),
        "referral_rate": _share(decisions == "refer", weights),
        "bad_rate": _share(scored["bad"][approved] == 1, weights[approved], "nobody is approved"),
        "profit": Estimate.normal(profits.mean(), profits.sem()),
    }


def effect_on_groups(study: Study, scorer: str, policy: Policy) -> pd.DataFrame:
    scored, portfolio = loans(study, scorer, policy, "test"), study.book.portfolio
    tables = {
        name: subgroups(
            scored["bad"].to_numpy(),
            scored["pd"].to_numpy(),
            groups_by(portfolio, name).iloc[scored.index],
            policy.cutoff,
        )
        for name in protected_groupings(portfolio)
    }
    shown = ["column", "group", "n", "small", "approval_rate", "impact_ratio", "good_approved"]
    return pd.concat(tables, names=["column"]).reset_index(0)[shown] if tables else pd.DataFrame()


def swap_sets(scored: pd.DataFrame, policy: Policy, rival: Floats) -> pd.Series:
    """Each applicant's set, when a rival score (higher is riskier) approves as many as it can without more."""
    both = scored["pd"].notna().to_numpy() & ~np.isnan(rival)
    ours, theirs = scored["pd"].to_numpy()[both] < policy.cutoff, rival[both]
    theirs_approved = theirs < np.append(np.sort(theirs), np.inf)[ours.sum()]
    names = ["declined by both", "swapped out", "swapped in", "approved by both"]
    return pd.Series(pd.Categorical.from_codes(2 * ours + theirs_approved, names), scored.index[both], name="set")


def swap_table(scored: pd.DataFrame, sets: pd.Series) -> pd.DataFrame:
    members = scored.loc[sets.index].groupby(sets, observed=False)
    return pd.DataFrame(
        {"set": name, "n": len(own), "bad_rate": _share(own["bad"] == 1, own["weight"])} for name, own in members
    )[::-1]


def adopt_policy(study: Study, scorer: str, **choices: Any) -> Policy:
    """Change the stored policy, choose its cut-off by its goal, and store it if it can be applied."""
    goal = "fixed" if "cutoff" in choices else "profit"
    policy = choose_cutoff(study, scorer, stored_policy(study, scorer).replace(**{"goal": goal} | choices))
    if study.book.schema.target:
        loans(study, scorer, policy, "test")
    study.store.lending.save_policy(study.id, scorer, policy)
    return policy


def cutoff_cautions(study: Study, scorer: str, policy: Policy) -> list[str]:
    bad = int(study.book.outcomes(study.scored(scorer).train_rows).sum())
    if policy.goal not in ("profit", "bad-rate") or bad >= _BAD_LOANS_FOR_A_STEADY_CUTOFF:
        return []
    even = policy.gain / (policy.gain + policy.loss or 1)
    return [
        f"This cut-off rests on only {counted(bad, 'bad loan')}, so it is partly luck. If the PDs are right, a loan "
        f"breaks even at a PD of {even:.1%}, which may be a steadier choice."
    ]


def policy_verdict(policy: Policy, found: dict[str, Any]) -> str:
    return (
        f"Approve below a PD of {policy.cutoff:.1%}. Of {found['n']:,} test applicants, that approves "
        f"{found['approval_rate']:.0%}, and the bad rate among them is {found['bad_rate']:.1%}."
    )
