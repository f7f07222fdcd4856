"""From a grid of cells to a table of loans: its header, its rows, and what is left out."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from creditbench.errors import InputError
from creditbench.portfolio.files.blocks import without_side_tables
from creditbench.portfolio.files.body import Body
from creditbench.portfolio.files.grid import Grid
from creditbench.portfolio.files.header import BodyProfile, column_names, filled, find_header, known_header
from creditbench.portfolio.files.layout import Layout, RawTable, ReadOptions, SkippedLine

_SAMPLE_ROWS = 400


@dataclass(frozen=True)
class _Top:
    """The top of a table. Positions are among the rows that are not blank."""

    sample: list[list[str]]
    profile: BodyProfile
    position: int | None
    """The header's, if there is one."""
    start: int
    """The first loan's."""

    @property
    def upper(self) -> list[str] | None:
        """A row above the header that may name groups of columns."""
        if self.position and filled(self.sample[self.position - 1]) > 1:
            return self.sample[self.position - 1]
        return None


def lay_out(grid: Grid, options: ReadOptions, expected: Collection[str], layout: Layout) -> RawTable:
    """`layout` holds what is decided already. With `expected` column names, the rows are applicants."""
    grid, side_columns = without_side_tables(grid)
    fill = np.zeros(len(grid.lines), np.int64)
    for _, column in grid.cells.items():
        fill += (column != "").to_numpy()
    unwanted = np.isin(grid.lines, options.skip_lines)
    rows = np.flatnonzero((fill > 0) & ~unwanted)
    if not len(rows):
        raise InputError("The file is empty.")
    top = _top(grid, rows, options, expected)
    header_at, header = None, None
    if top.position is not None:
        header_at, header = int(rows[top.position]), top.sample[top.position]
        layout = layout.replace(header_row=int(grid.lines[header_at]))
        if _lacks_the_row_names_title(grid, header_at, rows[top.start :]):
            header = ["", *header[:-1]]
            grid.fields[header_at] += 1

    reasons = dict.fromkeys(np.flatnonzero(fill == 0).tolist(), "blank")
    reasons |= dict.fromkeys(np.flatnonzero(unwanted).tolist(), "skipped on request")
    for above, row in enumerate(rows[: top.start].tolist()):
        if row != header_at:
            reasons[row] = "title or note" if top.profile.is_sparse(top.sample[above]) else "second header row"
    body = Body(grid.cells.iloc[rows[top.start :]], fill, grid.fields, top.profile, are_applicants=bool(expected))
    reasons |= body.rows_that_are_no_loans(header)
    reasons = {row: why for row, why in reasons.items() if grid.lines[row] not in options.keep_lines}

    is_loan = ~np.isin(np.arange(len(fill)), list(reasons))
    if header_at is not None:
        is_loan[header_at] = False
    if not is_loan.any():
        raise InputError("The file has a header but no rows of data.")
    cells, header = grid.cells[is_loan].reset_index(drop=True), header or [""] * grid.cells.shape[1]
    # Separators at the edges leave columns with neither a name nor a value.
    used = [position for position in cells if header[position] or (cells[position] != "").any()]
    if len(used) < 2:
        raise InputError("The file is no table: it has only one column.")
    layout = layout.replace(
        short_lines=_check_widths(grid, is_loan, used, header_at),
        skipped=_skipped_lines(grid, reasons, last_row=rows[-1]),
        side_columns=side_columns,
    )
    names = column_names(
        [header[position] for position in used], top.upper and [top.upper[position] for position in used]
    )
    return RawTable(cells[used].set_axis(names, axis=1), layout)


def _top(grid: Grid, rows: NDArray[np.int64], options: ReadOptions, expected: Collection[str]) -> _Top:
    sample = grid.cells.iloc[rows[:_SAMPLE_ROWS]].to_numpy().tolist()
    profile = BodyProfile.of(sample)
    if options.header_row is not None:
        return _Top(sample, profile, *_stated_header(grid.lines[rows], sample, profile, options.header_row))
    return _Top(sample, profile, *(known_header(sample, expected) or find_header(sample, profile)))


def _stated_header(
    lines: np.ndarray, sample: list[list[str]], profile: BodyProfile, header_row: int
) -> tuple[int | None, int]:
    if header_row == 0:
        return None, next((i for i, row in enumerate(sample) if not profile.is_sparse(row)), 0)
    if header_row not in lines[: len(sample)]:
        raise InputError(f"Line {header_row} cannot be the header: it is blank, or too far down the file.")
    position = lines.tolist().index(header_row)
    return position, position + 1


def _lacks_the_row_names_title(grid: Grid, header: int, body: np.ndarray) -> bool:
    """R writes a name before every row, and nothing above those names."""
    width = grid.fields[header]
    if len(body) < 3 or not (grid.fields[body] == width + 1).all():
        return False
    return bool((grid.cells.iloc[body, width] != "").any()) and grid.cells.iloc[body, 0].tolist() == [
        str(n + 1) for n in range(len(body))
    ]


def _check_widths(grid: Grid, is_loan: np.ndarray, used: list[int], header: int | None) -> list[int]:
    """Refuse rows whose values have shifted to the right; return the lines that end early."""
    usual = int(np.median(grid.fields[is_loan]))
    if header is None:
        width = usual
    else:
        width = int(grid.fields[header])
    spills = (grid.cells.iloc[:, width:] != "").any(axis=1).to_numpy()
    # A row with one field too many ends in a blank if its last value is missing, and has shifted all the same.
    odd_one_out = (grid.fields > width) & ((grid.fields[is_loan] > width).mean() < 0.1)
    ends_blank = (grid.cells.iloc[:, width - 1] == "").to_numpy()
    last_is_often_blank = ends_blank[is_loan].mean() > 0.05
    too_long = is_loan & (spills | (odd_one_out & ~ends_blank & last_is_often_blank))
    if too_long.any():
        row = int(np.argmax(too_long))
        raise InputError(
            f"Line {grid.lines[row]} has {grid.fields[row]} fields where the table has {width}, so its values "
            "cannot be matched to columns. Put quotes around a value that holds the separator, name the "
            f"extra column, or leave the line out (--skip-line {grid.lines[row]})."
        )
    return grid.lines[is_loan & (grid.fields <= used[-1])].tolist()


def _skipped_lines(grid: Grid, reasons: dict[int, str], last_row: int) -> list[SkippedLine]:
    rows = sorted(row for row in reasons if row <= last_row or reasons[row] != "blank")
    return [
        SkippedLine(line=int(grid.lines[row]), reason=reasons[row], text=" | ".join(filter(None, cells))[:120])
        for row, cells in zip(rows, grid.cells.iloc[rows].to_numpy().tolist(), strict=True)
    ]
