"""Categories that are bands of numbers, such as `<100` and `10+ years`."""

import re

_BAND = re.compile(r"(?P<sign>[<>≤≥]=?)?\s*(?P<start>-?\d+(?:\.\d+)?)\s*(?P<rest>\+|[-–<]|to\b)?", re.IGNORECASE)
_FEWEST_BANDS = 3


def band_starts(levels: list[str]) -> dict[str, float]:
    """For levels that are bands of numbers, a number that puts them in order. Empty if the levels are not.

    >>> sorted(starts := band_starts(["10+ years", "< 1 year", "1-9 years", "unknown"]), key=starts.get)
    ['< 1 year', '1-9 years', '10+ years']
    """
    matches = {level: match for level in levels if (match := _BAND.match(level))}
    # Codes such as 10-A also open with a number, but only bands have an open end.
    has_open_end = any(match["sign"] or match["rest"] == "+" for match in matches.values())
    if len(matches) < _FEWEST_BANDS or not has_open_end:
        return {}
    starts = {}
    for level, match in matches.items():
        is_below = (match["sign"] or "").startswith(("<", "≤"))
        starts[level] = float(match["start"]) - (1e-6 if is_below else 0)
    return starts
