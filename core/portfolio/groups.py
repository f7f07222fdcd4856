"""Rows in groups by any column: numbers in bands, and blanks as a group of their own."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.rare_values import coarse
from creditbench.portfolio.values.numbers import format_number
from creditbench.portfolio.values.vocabulary import column_states_sex, has_sex_among_other_words, name_suggests, sex_of

BLANK = "(blank)"
BANDS = 4
SEX_SUFFIX = " (sex)"
_MOST_VALUES_SHOWN_SINGLY = 8
# With a larger share of rows whose value states no sex, or both, the women and men who remain are a selection.
_MOST_OF_UNCLEAR_SEX = 0.05


def band_edges(values: NDArray[np.float64], bands: int) -> NDArray[np.float64]:
    """The upper ends of all bands but the last, each a value that occurs."""
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    if len(distinct) <= max(bands, _MOST_VALUES_SHOWN_SINGLY):
        return distinct[:-1]
    edges = np.unique(np.quantile(present, np.arange(1, bands) / bands, method="lower"))
    return np.unique(np.minimum(edges, distinct[-2]))


def shared_edges(values: pd.Series) -> list[float]:
    """The usual `band_edges`, each rounded up unless enough rows share it to point to no borrower."""
    present = values.dropna()
    return sorted(set(coarse(band_edges(present.to_numpy(), BANDS), present)))


def band_labels(edges: NDArray[np.float64], exactly: bool = False) -> list[str]:
    """Each band in words, from the upper ends of all but the last. With `exactly`, no end is rounded."""
    if not len(edges):
        return ["any value"]
    ends = [format_number(edge) for edge in edges]
    if len(set(ends)) < len(ends) or (exactly and list(map(float, ends)) != list(edges)):
        ends = [np.format_float_positional(edge, trim="-") for edge in edges]
    return [f"up to {ends[0]}", *(f"over {a}, up to {b}" for a, b in pairwise(ends)), f"over {ends[-1]}"]


def grouped(values: pd.Series, bands: int = BANDS, edges: Sequence[float] | None = None) -> pd.Series:
    """Each row's group: a category, a quarter or year, or one of about that many bands.

    `edges` are the upper ends of the bands, in place of the values' own.
    """
    if pd.api.types.is_datetime64_any_dtype(values):
        years = values.dt.year
        values = values.dt.to_period("Q" if years.max() - years.min() <= 3 else "Y").astype("str")
    if pd.api.types.is_float_dtype(values):
        numbers = values.to_numpy()
        distinct = np.unique(numbers[~np.isnan(numbers)])
        ends = band_edges(numbers, bands) if edges is None else np.array(edges)
        if np.array_equal(distinct[:-1], ends):
            labels = [f"{value:.15g}" for value in distinct]
        else:
            labels = band_labels(ends)
        codes = np.where(np.isnan(numbers), -1, np.searchsorted(ends, numbers))
        values = pd.Series(pd.Categorical.from_codes(codes, labels), values.index)
    groups = values.astype("category")
    if BLANK not in groups.cat.categories:
        groups = groups.cat.add_categories(BLANK)
    return groups.fillna(BLANK).cat.remove_unused_categories()


def crossed(first: pd.Series, second: pd.Series) -> pd.Series:
    """Each row's pair of groups."""
    labels = [f"{a} × {b}" for a in first.cat.categories for b in second.cat.categories]
    codes = first.cat.codes.to_numpy(int) * len(second.cat.categories) + second.cat.codes.to_numpy(int)
    return pd.Series(pd.Categorical.from_codes(codes, labels), first.index).cat.remove_unused_categories()


def protected_groupings(portfolio: Portfolio) -> list[str]:
    """The protected columns, led by the sex that a combined column hides, where it can be recovered."""
    names = [column.name for column in portfolio.schema.protected if column.kind != "text"]
    hiding = [name for name in names if _holds_sex(portfolio, name) and portfolio.table[name].nunique() > 3]
    return [name + SEX_SUFFIX for name in hiding] + sorted(names, key=lambda n: not name_suggests(n, "sex"))


def all_groupings(portfolio: Portfolio) -> list[str]:
    """What rows can be grouped by, the protected columns first."""
    others = [c.name for c in portfolio.schema.columns if c.kind != "text" and c.role != "target"]
    return list(dict.fromkeys(protected_groupings(portfolio) + others))


def groups_by(
    portfolio: Portfolio, grouping: str, bands: int = BANDS, edges: Sequence[float] | None = None
) -> pd.Series:
    """Every row's group. `grouping` is a column, or one of `protected_groupings`. `edges` is as in `grouped`."""
    if grouping.endswith(SEX_SUFFIX) and grouping not in portfolio.table:
        combined = portfolio.table[portfolio.schema.column(grouping.removesuffix(SEX_SUFFIX)).name]
        return grouped(combined.map(lambda value: sex_of(str(value)), na_action="ignore"))
    return grouped(portfolio.quantities(grouping), bands, edges)


def protected_groups_by(portfolio: Portfolio, grouping: str) -> pd.Series:
    """As `groups_by`, for figures that go into a report: no band ends on a single borrower's number."""
    if grouping in portfolio.table and portfolio.schema.column(grouping).kind == "number":
        return groups_by(portfolio, grouping, edges=shared_edges(portfolio.quantities(grouping)))
    return groups_by(portfolio, grouping)


def sex_column(portfolio: Portfolio) -> str | None:
    """The protected column that tells women from men, if there is one. A name alone does not make it so."""
    names = (column.name for column in portfolio.schema.protected)
    return next((name for name in names if _holds_sex(portfolio, name) or _is_sex_alone(portfolio, name)), None)


def _holds_sex(portfolio: Portfolio, name: str) -> bool:
    """Whether nearly every value states one sex, alone or beside other facts."""
    values = portfolio.table[name]
    if portfolio.schema.column(name).kind != "category" or not column_states_sex(name, values):
        return False
    shares = values.value_counts(normalize=True)
    unclear = sum(share for level, share in shares.items() if sex_of(str(level)) is None)
    return bool(unclear <= _MOST_OF_UNCLEAR_SEX)


def _is_sex_alone(portfolio: Portfolio, name: str) -> bool:
    """Whether the levels are the sexes themselves: two codes, or the two words beside answers such as "other"."""
    values = portfolio.table[name]
    levels = [str(level) for level in values.dropna().unique()]
    is_about_sex = name_suggests(name, "sex") or column_states_sex(name, values)
    if not is_about_sex or any(map(has_sex_among_other_words, levels)):
        return False
    return len(levels) == 2 or {"female", "male"} <= set(map(sex_of, levels))
