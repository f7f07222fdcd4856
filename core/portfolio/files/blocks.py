"""Telling a table of loans from what stands beside it."""

import numpy as np

from creditbench.portfolio.files.grid import Grid

# A block that is part of the table reaches at least this far down it.
_REACH = 0.6


def without_side_tables(grid: Grid) -> tuple[Grid, list[int]]:
    """The grid with its side tables blanked, and their columns, counted from 1.

    Empty columns cut a sheet into blocks, and the fullest holds the loans. Another is a side table if it stops well
    before them or lies beyond them. One that runs alongside is more of the same table, behind a spacer.
    """
    is_used = np.array([(cells != "").any() for _, cells in grid.cells.items()], dtype=bool)
    used = np.flatnonzero(is_used)
    blocks = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    if len(blocks) < 2:
        return grid, []
    fills = [(grid.cells[block] != "").sum(axis=1).to_numpy() for block in blocks]
    loans = np.flatnonzero(max(fills, key=np.sum))
    aside: list[int] = []
    for block, fill in zip(blocks, fills, strict=True):
        rows = np.flatnonzero(fill)
        stops_early = (loans <= rows[-1]).mean() < _REACH
        if stops_early or not np.isin(rows, loans).any():
            aside += block.tolist()
    if not aside:
        return grid, []
    cells = grid.cells.copy()
    cells[aside] = ""
    width = np.setdiff1d(used, aside).max() + 1
    return Grid(cells, grid.lines, np.minimum(grid.fields, width)), [column + 1 for column in aside]
