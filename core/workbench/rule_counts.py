"""How many of a run's training rows each rule catches. A slip in one shows as none, or as all."""

import pandas as pd

from creditbench.lending.policy import Policy
from creditbench.lending.rules import rule_table
from creditbench.portfolio.split_portfolio import SplitPortfolio


def rule_counts(loans: SplitPortfolio, policy: Policy) -> pd.DataFrame:
    """Each rule, with the rows that it has `caught` and those that a blank leaves `unchecked`."""
    rows = loans.portfolio.table.iloc[loans.train if len(loans.train) else loans.reference]
    counts = []
    for rule in policy.rules:
        holds, is_unknown = rule.check(rows)
        counts.append((int(holds.sum()), int(is_unknown.sum()), len(rows)))
    return rule_table(policy.rules).join(pd.DataFrame(counts, columns=["caught", "unchecked", "training_rows"]))
