"""What a policy would do with a run's refused applicants."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from creditbench.lending import strategy
from creditbench.lending.decisions import decide
from creditbench.lending.policy import Policy
from creditbench.lending.rules import Rule
from creditbench.messages import Message
from creditbench.models.applicants import Applicants
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.refused import Refused
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.models import credit_model
from creditbench.studies.refused.comparison import Comparison
from creditbench.workbench.model import Model


def assumed_odds(model: Model) -> float | None:
    """The odds that the model's PDs assume for the refused. None if it has learned from none."""
    inference = model.study.inference
    if inference is None or model.study.scored(model.scorer).refused is None:
        return None
    return inference.odds


def refused_applicants(
    model: Model, policy: Policy, part: Literal["train", "test"], beside: pd.DataFrame, odds: float | None = None
) -> pd.DataFrame | None:
    """The refused of that side as `judged_loans`, in proportion to the loans `beside` them. None if there are none.

    Their `bad` is the inferred chance, by the run's odds unless others are given, and is blank on the test side.
    Their row numbers follow the book's, as in `all_who_applied`.
    """
    loans, pds = model.study.loans, model.study.scored(model.scorer).refused
    if loans.refused is None or pds is None:
        return None
    rows = loans.refused.train if part == "train" else loans.refused.test
    if not len(rows := rows[~np.isnan(pds[rows])]):
        return None
    unchecked = _unchecked_rules(loans.refused, policy)
    policy = policy.replace(rules=[rule for rule in policy.rules if rule not in unchecked])
    table = loans.refused.below(loans.portfolio.table.iloc[:0], rows).set_axis(len(loans.portfolio.table) + rows)
    amounts = 1.0
    if policy.amount_column:
        column = loans.schema.column(policy.amount_column)
        usual = loans.portfolio.quantities(column.name).iloc[loans.train].median()
        amounts = column.quantities(table[column.name]).fillna(usual).to_numpy()
        if column.name not in loans.refused.table:
            table[column.name] = amounts
    scoring = credit_model(model.study, model.scorer, policy.rule_columns)
    applicants = Applicants.of(scoring.inputs, table, is_past=True)
    decisions = decide(scoring, policy, applicants, with_reasons=False, known_pds=pds[rows])
    inferred = scoring.at_rate(Comparison.required(model.study).inferred_pds(odds)[rows], policy.true_default_rate)
    sample = Sample(table, inferred, loans.refused.weights(rows, beside["weight"].sum()))  # type: ignore[arg-type]
    return strategy.judged_loans(decisions, sample, policy, amounts)


def all_who_applied(loans: SplitPortfolio) -> Portfolio:
    """The portfolio, with any refused applicants below its rows in `table`, so that both can be grouped alike."""
    if loans.refused is None:
        return loans.portfolio
    return replace(loans.portfolio, table=loans.refused.below(loans.portfolio.table, np.arange(len(loans.refused))))


def refused_cautions(model: Model, policy: Policy) -> list[Message]:
    """Says what a cut-off's figures assume about the refused, if the model has learned from any."""
    refused, odds = model.study.loans.refused, assumed_odds(model)
    if refused is None or odds is None:
        return []
    rules = [Message("refused-lack-for-rule", reason=rule.reason) for rule in _unchecked_rules(refused, policy)]
    return [Message("refused-in-cutoff", odds=odds), *rules]


def _unchecked_rules(refused: Refused, policy: Policy) -> list[Rule]:
    return [rule for rule in policy.rules if not set(rule.holds.columns()) <= set(refused.table)]
