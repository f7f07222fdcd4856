"""A synthetic credit cooperative: no row is a real member.

It follows the cooperative paper in outline only: 23 predictors in three blocks, a 17% default rate,
most of the signal in the member's relationship with the cooperative, and unpaid interest that leaks.
The officer's note is an addition, drawn from a random stream of its own.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from creditbench.portfolio.bundled.notes import officer_notes

DEFAULT_RATE = 0.17
_LOGISTIC_SPREAD = np.pi / np.sqrt(3)
_SECTORS = {
    "public sector": -0.5,
    "education": -0.3,
    "services": 0,
    "trade": 0.2,
    "farming": 0.3,
    "transport": 0.4,
}
_REGIONS = ["north", "south", "east", "west", "centre"]
_AFTER_LENDING = ["outstanding_principal", "unpaid_interest", "restructured", "default"]


def cooperative(rows: int = 3000, seed: int = 2025) -> pd.DataFrame:
    """The same loans for the same seed."""
    random = np.random.default_rng(seed)

    def normal(spread: float = 1.0) -> np.ndarray:
        return random.normal(0, spread, rows)

    def pesos(log_amount: np.ndarray) -> np.ndarray:
        return np.round(np.exp(log_amount), -3)

    wealth, habit = normal(), normal()
    age = np.clip(np.round(41 + 12 * normal()), 19, 80)
    days_as_member = np.clip(np.round(np.exp(7 + 0.02 * (age - 41) + 0.3 * habit + normal(0.8))), 30, 12000)
    income = pesos(14.7 + 0.5 * wealth + normal(0.25))
    expenses = pesos(np.log(income) - 0.7 + normal(0.25))
    amount = pesos(np.log(income) + 1.5 + normal(0.7))
    term = 30 * random.choice([12, 24, 36, 48, 60, 72], rows)
    payment = np.round(amount * 0.015 / (1 - 1.015 ** (-term / 30)), -3)
    savings = pesos(12.5 + 0.4 * wealth + 0.9 * habit + normal(0.9)) * (random.random(rows) < expit(1.8 + habit))
    equity = pesos(9 + 0.65 * np.log(days_as_member) + 0.3 * habit + normal(0.5))
    up_to_date = random.random(rows) < expit(1.2 + 0.8 * habit)
    active = random.random(rows) < expit(2.8 + habit)
    bureau_score = np.clip(np.round(690 + 45 * habit + 15 * wealth + normal(75)), 150, 950)
    guarantees = random.choice([0, 1, 2, 3], rows, p=[0.3, 0.45, 0.2, 0.05])
    sector = random.choice(list(_SECTORS), rows)
    # No column of numbers holds this part of the risk. The officer's note reflects it.
    unrecorded = random.logistic(size=rows)

    risk = (
        -0.9 * np.log(days_as_member)
        - 0.5 * np.log(equity)
        - 0.9 * np.log10(savings + 20_000)
        + 1.5 * ~up_to_date
        + 1.3 * ~active
        + 2.2 * (~up_to_date & (savings < 150_000))
        + 2.0 * ((days_as_member < 540) & (amount > 4 * income))
        + 1.8 * np.clip((payment + expenses) / income, 0.5, 1.4)
        + 0.0004 * term
        - 0.004 * bureau_score
        - 0.3 * guarantees
        + np.array([_SECTORS[name] for name in sector])
        + unrecorded
    )
    default = risk > np.quantile(risk, 1 - DEFAULT_RATE)
    outstanding = np.round(amount * random.uniform(0.15, 1, rows), -3)
    behind = random.random(rows) < np.where(default, 0.6, 0.2)
    return pd.DataFrame(
        {
            "loan_id": [f"SYN-{number:05d}" for number in range(1, rows + 1)],
            "term_days": term,
            "instalment": payment,
            "loan_amount": amount,
            "outstanding_principal": outstanding,
            "unpaid_interest": np.round(behind * outstanding * random.uniform(0.005, 0.04, rows) * (1 + default), -2),
            "restructured": np.where(random.random(rows) < 0.003 + 0.02 * default, "yes", "no"),
            "guarantees": guarantees,
            "guarantee_value": pesos(np.log(amount) - 0.5 + normal(0.5)) * guarantees,
            "days_as_member": days_as_member,
            "records_up_to_date": np.where(up_to_date, "yes", "no"),
            "equity_contributions": equity,
            "savings_balance": savings,
            "membership_status": np.where(active, "active", "inactive"),
            "member_type": random.choice(["employee", "self-employed", "pensioner"], rows, p=[0.55, 0.35, 0.1]),
            "age": age,
            "sex": random.choice(["female", "male"], rows),
            "stratum": np.clip(np.round(2.8 + 0.8 * wealth + normal(0.7)), 1, 6),
            "monthly_income": income,
            "monthly_expenses": expenses,
            "sector": sector,
            "region": random.choice(_REGIONS, rows),
            "town_size": random.choice(["village", "town", "city"], rows, p=[0.2, 0.35, 0.45]),
            "bureau_score": np.where(random.random(rows) < 0.08, np.nan, bureau_score),
            "officer_note": officer_notes(unrecorded / _LOGISTIC_SPREAD, np.random.default_rng([seed, 1])),
            "default": default.astype(int),
        }
    )


def cooperative_refused(rows: int = 1000, seed: int = 2026) -> pd.DataFrame:
    """Synthetic applicants whom the cooperative refused. They lack what only a granted loan has."""
    refused = _most_doubted(rows, seed)
    refused["loan_id"] = [f"SYN-R{number:05d}" for number in range(1, rows + 1)]
    return refused.drop(columns=_AFTER_LENDING)


def cooperative_later(rows: int = 1000, seed: int = 2030) -> tuple[pd.DataFrame, pd.DataFrame]:
    """New synthetic applicants, a quarter of them like the refused, and by id whether each would default."""
    doubted = _most_doubted(rows // 4, seed + 1)
    later = pd.concat([cooperative(rows - len(doubted), seed), doubted])
    later = later.sample(frac=1, random_state=seed, ignore_index=True)
    later["loan_id"] = [f"SYN-A{number:05d}" for number in range(1, rows + 1)]
    return later.drop(columns=_AFTER_LENDING), later[["loan_id", "default"]]


def _most_doubted(rows: int, seed: int) -> pd.DataFrame:
    applicants = cooperative(4 * rows, seed)
    random = np.random.default_rng(seed + 1)
    # The loan officers went by the bureau's score and the member's records, and saw more than is on file.
    on_file = (690 - applicants["bureau_score"].fillna(650)) / 90 + 0.6 * (applicants["records_up_to_date"] == "no")
    doubt = on_file + 0.8 * applicants["default"] + random.normal(size=len(applicants))
    return applicants.loc[np.sort(doubt.nlargest(rows).index)].reset_index(drop=True)
