"""One number that an applicant gives as text, read without a table where that can only give the same value."""

import math

from creditbench.models.conventions import mark_by_size
from creditbench.models.inputs import Seen
from creditbench.models.units import needs_no_converting
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.numbers import spell


def plain_value(column: Column, seen: Seen, cell: str) -> float | str | None:
    """Return the cell's number, or the cell itself if it holds none. None means that a file's reader must judge it."""
    spelled = spell(cell)
    if spelled is None:
        return cell
    if spelled.side:
        return None
    if math.isnan(spelled.point):
        value = spelled.comma
    elif math.isnan(spelled.comma) or spelled.comma == spelled.point:
        value = spelled.point
    elif mark := mark_by_size(spelled, seen):
        value = spelled.point if mark == "." else spelled.comma
    else:
        return None
    return value if needs_no_converting(column, seen, value, spelled.unit) else None
