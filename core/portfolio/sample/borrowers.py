"""Rows that must stay on one side of any split: duplicates, and the loans of one borrower."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.duplicates import find_duplicates
from creditbench.portfolio.sample.placeholders import says_nothing
from creditbench.portfolio.split import Rows
from creditbench.portfolio.values.text import BLANK_MARKERS
from creditbench.portfolio.values.vocabulary import name_suggests

_ROWS_LOOKED_AT = 5000
# A value on more rows than both of these is a placeholder or an organisation, and no borrower.
_MOST_LOANS_OF_A_BORROWER, _LARGEST_SHARE = 20, 0.05
_LARGEST_GROUP_SHARE = 0.2
_COLUMNS_PAIRED = 5
# Without an id, this share of rows must repeat two detailed values together, and this much more often than by chance.
_TELLING_SHARE, _TIMES_CHANCE = 0.3, 10


@dataclass(frozen=True)
class Borrowers:
    """Rows with one number in `groups` stay together."""

    groups: Rows
    duplicates: int
    """The rows that repeat an earlier one."""
    most_lookalikes: int
    """The size of the largest set of equal rows that were taken for different applicants."""
    found_by: list[str]
    """The columns that showed further repeats."""
    repeats: int

    @classmethod
    def of(cls, portfolio: Portfolio, borrower_column: str | None) -> "Borrowers":
        """By the stated column, and by any others that show a borrower or a loan to repeat."""
        groups, most_lookalikes = find_duplicates(portfolio)
        duplicates = len(groups) - _count(groups)
        found_by: list[str] = []
        if borrower_column is not None:
            groups = _joined(groups, _keys(portfolio, [portfolio.schema.column(borrower_column).name]))
        borrowers_as_stated = _count(groups)
        for names in _telling_columns(portfolio):
            keys = _keys(portfolio, names)
            most_rows = max(_MOST_LOANS_OF_A_BORROWER, _LARGEST_SHARE * len(keys))
            is_too_common = keys.groupby(keys).transform("size") > most_rows
            joined = _joined(groups, keys.mask(is_too_common | says_nothing(portfolio.table[names])))
            is_too_coarse = np.bincount(joined).max() > max(_MOST_LOANS_OF_A_BORROWER, _LARGEST_GROUP_SHARE * len(keys))
            if _count(joined) < _count(groups) and not is_too_coarse:
                groups, found_by = joined, found_by + names
        return cls(groups, duplicates, most_lookalikes, found_by, borrowers_as_stated - _count(groups))


def _count(groups: Rows) -> int:
    return len(pd.unique(groups))


def _keys(portfolio: Portfolio, names: list[str]) -> pd.Series:
    """A number for each combination of these cells, and NaN where one is blank."""
    cells = pd.DataFrame({name: portfolio.text(name).str.lower() for name in names})
    return cells.groupby(names, sort=False).ngroup().mask(cells.isin(BLANK_MARKERS).any(axis=1))


def _joined(groups: Rows, keys: pd.Series) -> Rows:
    """The groups, merged wherever rows share a key."""
    if not keys.dropna().duplicated().any():
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    known = np.flatnonzero(keys.notna())
    key_nodes = len(groups) + keys.to_numpy()[known].astype(int)
    links = coo_array((np.ones(len(known)), (groups[known], key_nodes)), shape=(2 * len(groups),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1][groups])[0]


def _telling_columns(portfolio: Portfolio) -> list[list[str]]:
    """Each id of a borrower or a loan; and any two columns that repeat together."""
    ids = []
    for column in portfolio.schema.columns:
        if column.role != "id" or name_suggests(column.name, "not_a_borrower", "place"):
            continue
        is_named = column.role_is_stated or name_suggests(column.name, "personal_id", "id", "person", "contact")
        # Bare digits under any other name number the rows.
        if is_named or not portfolio.text(column.name).head(100).str.isdigit().all():
            ids.append([column.name])
    return ids + _fingerprint(portfolio)


def _fingerprint(portfolio: Portfolio) -> list[list[str]]:
    """Two detailed columns, such as income and debt ratio, whose values come back together far more than by chance."""
    columns = [c for c in portfolio.schema.columns if c.role in ("feature", "protected") and not c.term]
    names = [column.name for column in columns if not name_suggests(column.name, "place")]
    categories = {column.name for column in columns if column.kind == "category"}
    table = portfolio.table[names].head(_ROWS_LOOKED_AT)
    shares = {name: values.value_counts(normalize=True) for name, values in table.items()}
    detailed = [name for name in names if len(shares[name]) > 2 * _MOST_LOANS_OF_A_BORROWER]
    for pair in combinations(sorted(detailed, key=lambda name: -len(shares[name]))[:_COLUMNS_PAIRED], 2):
        # Two categories, such as a town and its county, repeat together for any two neighbours.
        if categories.issuperset(pair):
            continue
        both = table[list(pair)].dropna()
        # A value that many share, such as zero, tells nobody apart.
        for name in pair:
            both = both[both[name].map(shares[name]).astype(float) <= _LARGEST_SHARE]
        repeated = both.duplicated().sum()
        by_chance = (
            len(both) ** 2 / 2 * np.prod([(both[name].value_counts(normalize=True) ** 2).sum() for name in pair])
        )
        if repeated >= max(_TELLING_SHARE * len(table), _TIMES_CHANCE * by_chance) and not _move_together(both):
            return [list(pair)]
    return []


def _move_together(pair: pd.DataFrame) -> bool:
    """As an amount and its instalment do, which repeat together for any two borrowers."""
    numbers = pair.select_dtypes("number")
    return numbers.shape[1] == 2 and abs(numbers.corr(method="spearman").iloc[0, 1]) > 0.7
