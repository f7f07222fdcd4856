"""How many ordinary applicants the checks on numbers refer, and how many values in another unit they catch."""

import numpy as np
import pandas as pd
from common import MORE_TARGETS, NAMELESS_TARGETS, TARGETS, load

from creditbench.models.inputs import InputRules, Seen
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import SplitPortfolio, split_and_audit

SIZES = (50, 100, 200, 500)
DRAWS = 20


def rules_from(book: SplitPortfolio, whole: InputRules, rows: np.ndarray) -> InputRules:
    """As if only these rows had been trained on."""
    table = book.portfolio.table.iloc[rows]
    return whole.replace(seen={name: Seen.of(whole.column(name), table[name]) for name in whole.seen}, rows=len(rows))


def referred(rules: InputRules, X: pd.DataFrame) -> float:
    return np.any([limits.excludes(X[name].to_numpy()) for name, limits in rules.plausible.items()], axis=0).mean()


def caught(rules: InputRules, X: pd.DataFrame, factor: float) -> float:
    """The mean over the columns, of their values other than zero."""
    shares = []
    for name, limits in rules.plausible.items():
        numbers = X[name].dropna().to_numpy()
        shares.append(limits.excludes(factor * numbers[numbers != 0]).mean())
    return float(np.mean(shares))


if __name__ == "__main__":
    print(f"| File | Training rows | Referred | {' | '.join(f'From {size} rows' for size in SIZES)} | ÷ 100 | × 100 |")
    for name in TARGETS | MORE_TARGETS | NAMELESS_TARGETS:
        book, random = split_and_audit(load(name), SplitSettings()), np.random.default_rng(0)
        rules, X = InputRules.of(book, book.schema.feature_names), book.features(book.test)
        shares = [referred(rules, X)]
        for size in SIZES:
            draws = [random.permutation(book.train)[:size] for _ in range(DRAWS)]
            shares.append(float(np.mean([referred(rules_from(book, rules, rows), X) for rows in draws])))
        shares += [caught(rules, X, 0.01), caught(rules, X, 100)]
        print(f"| {name} | {rules.rows:,} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
