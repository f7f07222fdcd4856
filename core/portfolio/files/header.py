"""Finding the header among titles, notes, group names and units."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from statistics import median

from creditbench.assets import load_toml
from creditbench.portfolio.values.dates import looks_like_date
from creditbench.portfolio.values.numbers import spell
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key, tidy

Row = list[str]
_ROWS_ABOVE_THE_DATA = 60


def is_figure(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    return spell(cell) is not None or looks_like_date(cell)


def filled(row: Row) -> int:
    """The number of cells that are not blank."""
    return sum(map(bool, row))


@dataclass(frozen=True)
class BodyProfile:
    """What the rows of data look like, learned from the later half of a sample."""

    figures: list[bool]
    recurring: list[set[str]]
    spaced: list[bool]
    usual_fill: float

    @classmethod
    def of(cls, sample: list[Row]) -> "BodyProfile":
        """Learn the profile from the first rows of a file that are not blank."""
        fullest = max(map(filled, sample))
        rows = [row for row in sample if filled(row) > fullest / 3]
        body = rows[len(rows) // 2 :]
        figures, spaced = [], []
        recurring: list[set[str]] = []
        for column in zip(*rows, strict=True):
            cells = [cell for cell in column[-len(body) :][:40] if match_key(cell) not in BLANK_MARKERS]
            figures.append(bool(cells) and sum(map(is_figure, cells)) >= 0.7 * len(cells))
            spaced.append(sum(" " in cell for cell in cells) > len(cells) / 2)
            tally = Counter(cell.casefold() for cell in column if cell)
            # A value that is only seen again in a repeated header does not count.
            later = Counter(row[len(recurring)].casefold() for row in rows[1:] if row != rows[0])
            common = {cell for cell, count in tally.items() if count > 1 and later[cell]}
            recurring.append(common if len(tally) <= tally.total() / 2 else set())
        return cls(figures, recurring, spaced, median(map(filled, body)))

    def is_sparse(self, row: Row) -> bool:
        """Whether the row has under half the cells of a row of data."""
        return filled(row) < max(2, self.usual_fill / 2)

    def verdicts(self, row: Row) -> list[tuple[bool, bool]]:
        """For each cell that tells anything: whether its column holds figures, and whether it fits."""
        return [
            (figures, is_figure(cell) if figures else cell.casefold() in recurring)
            for cell, figures, recurring in zip(row, self.figures, self.recurring, strict=True)
            if (figures or recurring) and match_key(cell) not in BLANK_MARKERS
        ]

    def fits(self, row: Row) -> bool:
        """Whether at least half of the row's telling cells look like data."""
        verdicts = self.verdicts(row)
        return sum(fit for _, fit in verdicts) >= len(verdicts) / 2


def find_header(sample: list[Row], profile: BodyProfile) -> tuple[int | None, int]:
    """The header's position among rows that are not blank, if there is one, and the first data row's."""
    top = sample[:_ROWS_ABOVE_THE_DATA]
    full = [i for i, row in enumerate(top) if not profile.is_sparse(row) and not _is_note(row)] or [0]
    # A title with a separator in it can pass for a short row of data, until a whole row that is none follows.
    whole = next((i for i in full if filled(top[i]) > 0.75 * profile.usual_fill), full[0])
    if not profile.fits(top[whole]):
        full = full[full.index(whole) :]
    data = next((i for i in full if profile.verdicts(top[i]) and profile.fits(top[i])), None)
    if data is None or len(sample) == 1:
        return full[0], full[0] + 1
    # Below a header, a row that fits at all is data with unreadable cells, and no second header.
    fitting = [i for i in full if any(fit for _, fit in profile.verdicts(top[i]))]
    data = fitting[0] if fitting[0] > full[0] else data
    names = {i: len({cell for cell in top[i] if cell and not is_unit(cell)}) for i in full if i < data}
    if not names or max(names.values()) < filled(top[data]) / 2:
        if _has_numbers_for_names(top[data], profile):
            return (data, data + 1)
        return (None, data)
    header = max(i for i, count in names.items() if count >= 0.6 * max(names.values()))
    start = header + 1
    while start < data and (not profile.is_sparse(top[start]) or any(map(is_unit, top[start]))):
        start += 1
    return header, start


def known_header(sample: list[Row], names: Collection[str]) -> tuple[int, int] | None:
    """As `find_header`, for a file that should have these columns; None if no row names most of them."""
    wanted = set(map(match_key, names))
    for position, row in enumerate(sample[:_ROWS_ABOVE_THE_DATA]):
        if len(wanted & set(map(match_key, row))) > len(wanted) / 2:
            below = [cell for row in sample[position + 1 : position + 2] for cell in row if cell]
            return position, position + 1 + bool(below and all(map(is_unit, below)))
    return None


def _is_note(row: Row) -> bool:
    is_comment = row[0].startswith("#") and not all(row)
    return is_comment or row[0].startswith("sep=") or (row[0].endswith(":") and filled(row) <= 2)


def _has_numbers_for_names(row: Row, profile: BodyProfile) -> bool:
    """A header such as `id,2019,2020` or `0,1,2` passes for data at first sight."""
    cells = [cell for cell in row if cell]
    if len(cells) > 2 and cells == [str(i) for i in range(len(cells))]:
        return True
    verdicts = profile.verdicts(row)
    misfit = any(not fit for _, fit in verdicts)
    known_category = any(fit for figures, fit in verdicts if not figures)
    return misfit and not known_category and len(set(cells)) == len(cells)


def is_unit(cell: str) -> bool:
    """Whether the cell names a unit, such as `(EUR)` or `months`."""
    return re.fullmatch(load_toml("vocabulary.toml")["layout"]["unit"], cell.casefold()) is not None


def column_names(header: Row, above: Row | None = None) -> list[str]:
    """Unique names. A row above lends its text to a blank name, and its group to a repeated one."""
    names = [tidy(re.sub(r"""^(['"])(.*)\1$""", r"\2", cell.lstrip("\ufeff"))) for cell in header]
    repeated = {name for name, count in Counter(names).items() if count > 1}
    group = ""
    for position, upper in enumerate(map(tidy, above or [])):
        group = upper or group
        if not names[position]:
            names[position] = upper
        elif names[position] in repeated:
            names[position] = f"{group} {names[position]}".strip()
    unique: dict[str, None] = {}
    given = set(names)
    copies: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        base = candidate = name or f"column_{position}"
        while candidate in unique or (candidate != name and candidate in given):
            copies[base] = copies.get(base, 1) + 1
            candidate = f"{base}_{copies[base]}"
        unique[candidate] = None
    return list(unique)
