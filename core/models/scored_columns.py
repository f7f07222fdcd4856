"""The columns of a scored file. A result always has its own name, and an input of that name gets a suffix."""

import re
from collections.abc import Collection

import pandas as pd

from creditbench.errors import InputError

_SUFFIX = "_input"
_RESULT = re.compile(r"pd|score|grade|decision|flags|model|rate|limit|amount_offered|expected_loss|(reason|code)_[1-4]")


def names_beside(inputs: Collection[str], results: Collection[str]) -> dict[str, str]:
    """Give each input that is named like a result a name that no other column has.

    >>> names_beside(["income", "score", "score_input"], ["pd", "score"])
    {'score': 'score_input_input'}
    """
    renamed = {}
    for name in inputs:
        if name in results:
            new_name = name + _SUFFIX
            while new_name in inputs:
                new_name += _SUFFIX
            renamed[name] = new_name
    return renamed


def with_results(inputs: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Put the results to the right of the inputs, so that no column is lost and no name is there twice."""
    renamed = inputs.rename(columns=names_beside(inputs.columns, results.columns))
    return pd.concat([renamed, results], axis=1)


def without_results(scored: pd.DataFrame, own_names: Collection[str]) -> pd.DataFrame:
    """The reverse of `with_results`: a scored file's inputs as they were named. `own_names` are a model's columns."""
    first_result = scored.columns.get_loc("pd")
    inputs = scored.iloc[:, :first_result]
    original = {}
    for result in scored.columns[first_result:]:
        name = result
        while name + _SUFFIX in inputs:
            name += _SUFFIX
        if name not in own_names:
            original[name] = result
    return inputs.rename(columns=original)


def renamed_inputs(needed: Collection[str], available: Collection[str]) -> dict[str, str]:
    """Find the columns of a file that was scored before which hold needed inputs, by those inputs' own names.

    Otherwise a model that reads a bureau's `score` would take its own result for that.
    """
    if "pd" not in available or "decision" not in available:
        return {}
    found = {}
    for name in needed:
        if not _RESULT.fullmatch(name) or name + _SUFFIX not in available:
            continue
        if name + _SUFFIX in needed or name + _SUFFIX * 2 in available:
            raise InputError(
                f"This file has been scored before, and it is not clear which column holds the input {name!r}. "
                "Use the file as it was before it was scored."
            )
        found[name] = name + _SUFFIX
    return found
