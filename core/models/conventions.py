"""What `1.234` and `03/04/2021` mean in a new applicant's cell.

The analyst's word decides, and else what the model saw in training. The rest of the file never does: where it speaks
against that reading, the file is refused. So no cell is read in one way alone and in another way in a batch.
"""

from collections.abc import Collection

import numpy as np

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.models.inputs import Seen
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.dates import DateOrder
from creditbench.portfolio.values.numbers import Mark, Spelled, format_number, is_currency


def decimal_mark(column: Column, cells: Cells, seen: Seen, in_the_file: Collection[Mark]) -> Mark | None:
    """The column's mark in this file. `in_the_file` holds the marks that any of its numbers cannot be read without."""
    numbers = cells.numbers
    proven = numbers.proven_marks
    chosen: Mark | None = None
    for index in np.flatnonzero(numbers.ambiguous).tolist():
        spelled = Spelled(numbers.point[index], numbers.comma[index], numbers.units[index])
        mark, against = mark_by_size(spelled, seen), proven
        if mark is None:
            mark, against = column.decimal, proven or set(in_the_file)
        if mark is None or chosen not in (None, mark) or (against and mark not in against):
            point, comma = format_number(numbers.point[index]), format_number(numbers.comma[index])
            example = cells.distinct[index]
            raise InputError(Message("unsettled-number", column=column.name, example=example, point=point, comma=comma))
        chosen = mark
    if chosen is None and len(proven) == 1:
        return next(iter(proven))
    return chosen


def mark_by_size(spelled: Spelled, seen: Seen) -> Mark | None:
    """The two readings lie a thousandfold apart, so usually only one is like the training rows."""
    readings: dict[Mark, float] = {".": spelled.point, ",": spelled.comma}
    as_thousands = max(readings, key=lambda mark: abs(readings[mark]))
    low, high = seen.bounds or (np.nan, np.nan)
    plausible = [
        mark
        for mark, value in readings.items()
        if low - abs(low) / 2 <= value <= high + abs(high) / 2 and not (seen.is_whole and value % 1)
    ]
    if len(plausible) == 1:
        return plausible[0]
    # Neither a count nor money has three decimals.
    if seen.is_whole or is_currency(spelled.unit):
        return as_thousands
    return None


def date_order(column: Column, cells: Cells, in_the_file: Collection[DateOrder]) -> DateOrder | None:
    """The training file's order. `in_the_file` holds the orders that any date of this file cannot be read without."""
    dates = cells.dates(column.six_digits)
    against = dates.proven_orders or set(in_the_file)
    if dates.ambiguous.any() and (column.date_order is None or against - {column.date_order}):
        example = cells.distinct[int(np.argmax(dates.ambiguous))]
        raise InputError(Message("unsettled-date", column=column.name, example=example))
    return column.date_order
