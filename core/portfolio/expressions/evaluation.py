"""Working a term out for every row of a table."""

import operator
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.expressions.terms import COMPARISONS, Term, branches_of
from creditbench.portfolio.values.text import folded, tidy

Texts = dict[Term, pd.Series]

_COMPARE = {name: getattr(operator, name) for name in COMPARISONS}
_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "add": lambda *parts: sum(parts),
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    # NumPy would make 1 of a blank to the power of 0.
    "power": lambda base, exponent: np.power(base, exponent) + 0 * (base + exponent),
    "abs": np.abs,
    "floor": np.floor,
    "sqrt": np.sqrt,
    "ln": np.log,
    "exp": np.exp,
}
_WILDCARDS = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})


def like_wildcards(pattern: str) -> str:
    """A pattern of SQL's LIKE as one for `fnmatch`, which takes linear time however many wildcards it has."""
    return pattern.translate(_WILDCARDS)


def evaluate(term: Term, table: pd.DataFrame, texts: Texts | None = None) -> pd.Series:
    """Floats, text or booleans, by the term's kind. `table` holds typed values.

    `texts` gathers the table's columns of text as they are compared, so that each is read only once.
    """
    texts = {} if texts is None else texts
    source = term.parts[0] if term.operation == "fold" else term
    if source.operation != "column" or source.kind != "text":
        return _worked_out(term, table, texts)
    if term not in texts:
        texts[term] = _worked_out(term, table, texts)
    return texts[term]


def _worked_out(term: Term, table: pd.DataFrame, texts: Texts) -> pd.Series:
    parts = [evaluate(part, table, texts) for part in term.parts if term.operation != "case"]
    if term.kind == "truth":
        return _truth(term, parts, table.index)
    with np.errstate(all="ignore"):
        values = _value(term, parts, table, texts)
    if term.kind == "text":
        return pd.Series(values, table.index, dtype="str")
    numbers = pd.Series(values, table.index, dtype=float)
    return numbers.where(np.isfinite(numbers))


def _value(term: Term, parts: list[pd.Series], table: pd.DataFrame, texts: Texts) -> Any:
    match term.operation:
        case "constant" | "blank":
            return term.value
        case "column" if term.kind == "number":
            return table[term.value].astype(float)
        case "column":
            return _each_distinct(tidy, table[term.value])
        case "fold":
            return _each_distinct(folded, parts[0])
        case "days":
            return (table[term.value] - pd.Timestamp(0)).dt.days
        case "year" | "month":
            return getattr(table[term.value].dt, term.operation)
        case "case":
            values = evaluate(term.parts[-1], table, texts)
            for test, value in branches_of(term)[::-1]:
                values = values.mask(evaluate(test, table, texts), evaluate(value, table, texts))
            return values
        case "coalesce":
            return reduce(pd.Series.fillna, parts)
        case "lower" | "upper":
            return _each_distinct(getattr(str, term.operation), parts[0])
        case "trim":
            return parts[0].str.strip(" ")
        case "length":
            return parts[0].str.len()
        case "substring":
            start, length = term.value
            return parts[0].str.slice(start - 1, start - 1 + length)
    return _ON_NUMBERS[term.operation](*parts)


def _each_distinct(change: Callable[[str], str], texts: pd.Series) -> NDArray[np.object_]:
    codes, distinct = pd.factorize(texts.astype("str"))
    # A blank has the code -1.
    return np.array([*map(change, distinct.tolist()), None], dtype=object)[codes]


def _truth(term: Term, parts: list[pd.Series], index: pd.Index) -> pd.Series:
    match term.operation:
        case "and":
            return reduce(operator.and_, parts, pd.Series(True, index))
        case "or":
            return reduce(operator.or_, parts, pd.Series(False, index))
        case "is_blank":
            return parts[0].isna()
        case "is_filled":
            return parts[0].notna()
        case "in" | "not_in":
            return _among(parts[0], term.value, term.operation == "in")
        case "like" | "not_like":
            wildcards = like_wildcards(term.value)
            matching = [text for text in parts[0].dropna().unique() if fnmatchcase(text, wildcards)]
            return _among(parts[0], matching, term.operation == "like")
    return parts[0].notna() & parts[1].notna() & _COMPARE[term.operation](*parts)


def _among(values: pd.Series, listed: Sequence[float | str], wanted: bool) -> pd.Series:
    """A blank is neither among them nor outside them."""
    is_listed = values.isin(listed)
    return is_listed if wanted else values.notna() & ~is_listed
