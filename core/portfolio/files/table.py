"""From a grid of cells to a table of loans: its header, its rows, and what is left out."""

from collections.abc import Collection

import numpy as np

from creditbench.errors import InputError
from creditbench.portfolio.files.blocks import without_side_tables
from creditbench.portfolio.files.body import Body
from creditbench.portfolio.files.grid import Grid
from creditbench.portfolio.files.header import BodyProfile, Row, column_names, filled, find_header, known_header
from creditbench.portfolio.files.layout import Layout, RawTable, ReadOptions, SkippedLine

_SAMPLE_ROWS = 400


def lay_out(grid: Grid, options: ReadOptions, expected: Collection[str], layout: Layout) -> RawTable:
    """Find the header and the loans, and add to `layout`. With `expected` column names, the rows are applicants."""
    grid, side_columns = without_side_tables(grid)
    fill = np.zeros(len(grid.lines), np.int64)
    for _, column in grid.cells.items():
        fill += (column != "").to_numpy()
    unwanted = np.isin(grid.lines, options.skip_lines)
    rows = np.flatnonzero((fill > 0) & ~unwanted)
    if not len(rows):
        raise InputError("The file is empty.")
    sample = grid.cells.iloc[rows[:_SAMPLE_ROWS]].to_numpy().tolist()
    profile = BodyProfile.of(sample)
    # The header's place and the first loan's, among the rows that are not blank.
    if options.header_row is None:
        place, start = known_header(sample, expected) or find_header(sample, profile)
    else:
        place, start = _stated_header(grid.lines[rows], sample, profile, options.header_row)
    header_at, header = None, None
    if place is not None:
        header_at, header = int(rows[place]), sample[place]
        layout = layout.replace(header_row=int(grid.lines[header_at]))
        if _lacks_the_row_names_title(grid, header_at, rows[start:]):
            header = ["", *header[:-1]]
            grid.fields[header_at] += 1

    reasons = dict.fromkeys(np.flatnonzero(fill == 0).tolist(), "blank")
    reasons |= dict.fromkeys(np.flatnonzero(unwanted).tolist(), "skipped on request")
    for above, row in enumerate(rows[:start].tolist()):
        if row != header_at:
            reasons[row] = "title or note" if profile.is_sparse(sample[above]) else "second header row"
    body = Body(grid.cells.iloc[rows[start:]], fill, grid.fields, profile, are_applicants=bool(expected))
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
    # A row above the header may name groups of columns.
    groups = []
    if place and filled(sample[place - 1]) > 1:
        groups = [sample[place - 1][position] for position in used]
    names = column_names([header[position] for position in used], groups)
    return RawTable(cells[used].set_axis(names, axis=1), layout)


def _stated_header(lines: np.ndarray, sample: list[Row], profile: BodyProfile, line: int) -> tuple[int | None, int]:
    if line == 0:
        return None, next((i for i, row in enumerate(sample) if not profile.is_sparse(row)), 0)
    if line not in lines[: len(sample)]:
        raise InputError(f"Line {line} cannot be the header: it is blank, or too far down the file.")
    position = lines.tolist().index(line)
    return position, position + 1


def _lacks_the_row_names_title(grid: Grid, header: int, body: np.ndarray) -> bool:
    """R writes a name before every row, and nothing above those names."""
    width = grid.fields[header]
    if len(body) < 3 or not (grid.fields[body] == width + 1).all():
        return False
    row_numbers = [str(n + 1) for n in range(len(body))]
    return bool((grid.cells.iloc[body, width] != "").any()) and grid.cells.iloc[body, 0].tolist() == row_numbers


def _check_widths(grid: Grid, is_loan: np.ndarray, used: list[int], header: int | None) -> list[int]:
    """Refuse rows whose values have shifted to the right; return the lines that end early."""
    if header is None:
        width = int(np.median(grid.fields[is_loan]))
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
