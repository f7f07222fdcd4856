"""New applicants' numbers in the unit that a model was trained in.

A spreadsheet stores 13.5% as 0.135 and exports it as 13.5%, so one file may hold either.
"""

import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.models.inputs import Seen
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.numbers import unit_key

# A share, such as the use of a credit limit, may be somewhat above 1.
_LARGEST_SHARE = 1.5
_VALUES_THAT_SHOW_A_SCALE = 10


def in_training_unit(column: Column, cells: Cells, values: pd.Series, seen: Seen) -> tuple[pd.Series, list[Finding]]:
    """The values, and a finding if their scale had to be inferred. Raises where it cannot be."""
    if seen.usual is None or values.isna().all():
        return values, []
    has_signs = cells.distinct.str.contains("%").any()
    if has_signs and not column.written_unit:
        return _from_percent(column, values, seen.usual), []
    if not has_signs and column.written_unit == "%" and _are_shares(column, values.dropna(), seen):
        return values * 100, [Finding.of(Message("shares-as-percent", column=column.name))]
    written, stated = unit_key(cells.numbers.unit), unit_key(column.unit)
    if written and stated and written != stated and not column.written_unit and not cells.numbers.is_money:
        raise InputError(f"{column.name!r} is in {cells.numbers.unit} here, but was trained in {column.unit}.")
    return values, []


def _from_percent(column: Column, values: pd.Series, usual: tuple[float, float, float]) -> pd.Series:
    """For a column that was trained on bare numbers, which were either shares or percentages."""
    _, median, high = usual
    if unit_key(column.unit) == "%" and high > _LARGEST_SHARE:
        return values
    if high <= _LARGEST_SHARE:
        return values / 100
    if median > _LARGEST_SHARE:
        return values
    raise InputError(
        f"{column.name!r} has % signs here, but none in training, where its values could be shares or percentages. "
        "Write it as the training file does."
    )


def _are_shares(column: Column, values: pd.Series, seen: Seen) -> bool:
    """For bare numbers in a column that was trained in percent."""
    assert seen.usual and seen.bounds
    low, _, high = seen.usual
    nearly_all = values.abs().quantile(0.9)
    if nearly_all == 0 or 100 * nearly_all > _LARGEST_SHARE * high:
        return False
    is_unlike_training = len(values) >= _VALUES_THAT_SHOW_A_SCALE and nearly_all < low
    if is_unlike_training or values.max() < seen.bounds[0]:
        return True
    raise InputError(
        f"{column.name!r} was trained in percent, but here its values are small and have no % sign. Write them with "
        "one, so that 0.5 cannot be taken for 50%."
    )
