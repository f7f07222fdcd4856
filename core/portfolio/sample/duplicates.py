"""Rows that are one loan twice, as against different applicants who look alike."""

import numpy as np
import pandas as pd

from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.design import Marks
from creditbench.portfolio.sample.placeholders import is_placeholder, says_nothing
from creditbench.portfolio.sample.target import BAD, GOOD, Outcomes
from creditbench.portfolio.split import Rows

_ROWS_LOOKED_AT = 5000
# Equal rows with placeholders are different applicants if chance alone would give this share of them.
_SHARE_BY_CHANCE = 0.1


def find_duplicates(portfolio: Portfolio) -> tuple[Rows, int]:
    """A number for each row that its duplicates share, and the size of the largest set of mere lookalikes.

    Equal rows are duplicates whatever their id, unless they differ in outcome or say too little to tell
    applicants apart.
    """
    table = _telling_table(portfolio)
    own_numbers = np.arange(len(portfolio.table))
    if table is None:
        return own_numbers, 0
    sets = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
    sizes = np.bincount(sets)[sets]
    if (sizes == 1).all():
        return own_numbers, 0
    is_lookalike = _differ_in_outcome(sets, portfolio.outcomes) | _say_little(table, sizes)
    groups = pd.factorize(np.where(is_lookalike, len(sets) + own_numbers, sets))[0]
    return groups, int(sizes[is_lookalike].max(initial=0))


def _telling_table(portfolio: Portfolio) -> pd.DataFrame | None:
    """The columns in which duplicates agree. None if different applicants would often agree in them too."""
    columns = [column for column in portfolio.schema.columns if column.role != "target" and not column.origins]
    table = portfolio.table[[column.name for column in columns]].copy()
    for column in columns:
        if column.kind == "date":
            # The typed date has lost its time of day.
            table[column.name] = portfolio.cells[column.name]
    described = table[[column.name for column in columns if column.role != "id"]]
    first_rows = described.head(_ROWS_LOOKED_AT)
    if len(table) * _chance_of_a_lookalike(first_rows[~says_nothing(first_rows)]) <= 0.5:
        return described
    # With a few coarse columns, different applicants look alike by chance; only an id can tell.
    if described.shape == table.shape:
        return None
    return table


def _differ_in_outcome(sets: Rows, outcomes: Outcomes) -> Marks:
    """Whether each row's set holds both a bad and a good loan. Being equal then does not mean being the same."""
    return np.isin(sets, sets[outcomes == BAD]) & np.isin(sets, sets[outcomes == GOOD])


def _say_little(table: pd.DataFrame, sizes: Rows) -> Marks:
    """Whether each row has placeholders, and so few other values that chance explains the size of its set."""
    chance_of_the_values = np.ones(len(table))
    # Placeholders come together, as where there is no bureau file, so only a row's rarest one counts.
    chance_of_the_placeholders = np.ones(len(table))
    has_a_placeholder = np.zeros(len(table), dtype=bool)
    for _, values in table.items():
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        shares = np.bincount(codes)[codes] / len(table)
        is_empty = is_placeholder(values)
        chance_of_the_values *= np.where(is_empty, 1, shares)
        chance_of_the_placeholders = np.minimum(chance_of_the_placeholders, np.where(is_empty, shares, 1))
        has_a_placeholder |= is_empty
    expected_sizes = len(table) * chance_of_the_values * chance_of_the_placeholders
    return has_a_placeholder & (expected_sizes >= _SHARE_BY_CHANCE * sizes)


def _chance_of_a_lookalike(table: pd.DataFrame) -> float:
    """That two applicants agree in every column. A column that only restates an earlier one is no further evidence."""
    codes = {name: pd.factorize(values, use_na_sentinel=False)[0] for name, values in table.items()}
    chance = 1.0
    counted: list[str] = []
    for name in table.nunique().sort_values(ascending=False).index:
        if chance < 1e-12:
            break
        if not any(_restates(codes[name], codes[earlier]) for earlier in counted):
            counted.append(name)
            chance *= (table[name].value_counts(normalize=True, dropna=False) ** 2).sum()
    return chance


def _restates(codes: Rows, earlier_codes: Rows) -> bool:
    """Whether a column's value follows from an earlier column's. Each is given as a number for each of its values."""
    rows = len(codes)
    distinct = len(pd.unique(earlier_codes))
    distinct_pairs = len(pd.unique(earlier_codes * rows + codes))
    # Where each value has only a few rows, they may be true duplicates, which agree in everything.
    return 5 * distinct < rows and distinct_pairs <= 1.1 * distinct
