"""New applicants' numbers in the unit that a model was trained in, cell by cell.

A spreadsheet stores 13.5% as 0.135 and exports it as 13.5%, so one file may hold either.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.metrics.estimate import Floats
from creditbench.models.inputs import Seen
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.cells import Cells, missing_codes
from creditbench.portfolio.values.numbers import NumberReading, is_currency, is_doubtful_unit, unit_key

# A share, such as the use of a credit limit, may be somewhat above 1.
_LARGEST_SHARE = 1.5
_VALUES_THAT_SHOW_A_SCALE = 10


def in_training_unit(column: Column, cells: Cells, seen: Seen) -> tuple[NumberReading, list[Finding]]:
    """Convert the numbers as they are written. One whose unit is in doubt becomes unreadable, or the file is refused.

    A finding says so if bare numbers were taken for shares.
    """
    numbers, findings = cells.numbers, []
    values = numbers.values(column.decimal)
    is_figure = ~np.isnan(values) & ~np.isin(values, missing_codes(column))
    is_foreign = np.isin(numbers.units, _foreign_units(column, set(numbers.units) - {""}))
    scaled = np.where(is_foreign, np.nan, values)
    if seen.usual and not column.written_unit and (has_sign := is_figure & (numbers.units == "%")).any():
        scaled[has_sign] /= _percent_to_one(column, seen.usual)
    if seen.usual and column.written_unit == "%" and (is_bare := is_figure & (numbers.units == "")).any():
        has_signs = bool((numbers.units == "%").any())
        scaled[is_bare], are_shares = _as_percent(column, values[is_bare], cells.counts[is_bare], seen, has_signs)
        if are_shares:
            findings.append(Finding.of(Message("shares-as-percent", column=column.name)))
    return replace(numbers, point=scaled, comma=scaled), findings


def needs_no_converting(column: Column, seen: Seen, value: float, unit: str) -> bool:
    """Whether `in_training_unit` would surely leave a lone number with this unit as it is."""
    if unit:
        return unit_key(unit) == unit_key(column.written_unit)
    if column.written_unit == "%" and seen.usual:
        return value == 0 or 100 * abs(value) > _LARGEST_SHARE * seen.usual[-1]
    return True


def _foreign_units(column: Column, written: set[str]) -> list[str]:
    """Those in which a cell cannot be read. Raises where the model does not say which unit is its own."""
    if column.written_unit:
        return [unit for unit in written if unit_key(unit) != unit_key(column.written_unit)]
    others = {unit for unit in written if unit != "%" and unit_key(unit) != unit_key(column.unit)}
    foreign = {unit for unit in others if is_doubtful_unit(unit) or (is_currency(unit) and is_currency(column.unit))}
    others -= foreign
    if column.unit and (words := sorted(unit for unit in others if not is_currency(unit))):
        raise InputError(f"{column.name!r} is in {words[0]} here, but was trained in {column.unit}.")
    if len(set(map(unit_key, others))) > 1:
        raise InputError(
            f"{column.name!r} is in several units here ({listing(sorted(others))}), and had none in training. "
            "Write it as the training file does."
        )
    return list(foreign)


def _percent_to_one(column: Column, usual: tuple[float, float, float]) -> int:
    """For a column that was trained on bare numbers: 100 if they were shares, and 1 if they were percentages."""
    _, median, high = usual
    if high <= _LARGEST_SHARE:
        return 100
    if median > _LARGEST_SHARE or unit_key(column.unit) == "%":
        return 1
    raise InputError(
        f"{column.name!r} has % signs here, but none in training, where its values could be shares or percentages. "
        "Write it as the training file does."
    )


def _as_percent(
    column: Column, values: Floats, counts: NDArray[np.int64], seen: Seen, has_signs: bool
) -> tuple[Floats, bool]:
    """Bare numbers in a column that was trained in percent, and whether they are shares.

    A small one can only be a share, and a large one only a percentage. Among the other sort, it is unreadable.
    """
    assert seen.usual
    assert seen.bounds
    low, _, high = seen.usual
    is_small = 100 * np.abs(values) <= _LARGEST_SHARE * high
    nearly_all = np.quantile(np.repeat(np.abs(values), counts), 0.9)
    if has_signs or nearly_all == 0 or 100 * nearly_all > _LARGEST_SHARE * high:
        return np.where(is_small & (values != 0), np.nan, values), False
    is_unlike_training = counts.sum() >= _VALUES_THAT_SHOW_A_SCALE and nearly_all < low
    if is_unlike_training or values.max() < seen.bounds[0]:
        return np.where(is_small, values * 100, np.nan), True
    raise InputError(
        f"{column.name!r} was trained in percent, but here its values are small and have no % sign. Write them with "
        "one, so that 0.5 cannot be taken for 50%."
    )
