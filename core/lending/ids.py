"""Finding an applicant in the log by an id that has been through other hands and other programs."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from creditbench.portfolio.values.text import BLANK_IN_ANY_COLUMN, match_key, tidy

_WHOLE_NUMBER = re.compile(r"([0-9]+)\.0")
_IN_THOUSANDS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+")


def plain_id(cell: str) -> str:
    """Return the id without padding or a needless `.0`. It is empty if the cell holds none.

    >>> plain_id(" 123.0"), plain_id("0042"), plain_id("n/a")
    ('123', '0042', '')
    """
    text = tidy(cell)
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return "" if text.lower() in BLANK_IN_ANY_COLUMN else text


def candidates(given: Collection[str], logged: Collection[str]) -> dict[str, list[str]]:
    """For each of a file's distinct plain ids, the logged ones that it may mean. Only a single one is a match.

    The same spelling comes first. Then letter case and spaces are passed over, and last leading zeros.
    """
    exact = set(logged)
    alike = _grouped(logged, _spelling)
    by_value: dict[str, list[str]] = defaultdict(list)
    for spelling, ids in alike.items():
        by_value[_value(spelling)] += ids
    spellings = {id: _spelling(id) for id in given}
    in_the_file = _grouped(set(spellings.values()), _value)
    has_kept_its_zeros = any(_value(spelling) != spelling for spelling in spellings.values())

    found = {}
    for id, spelling in spellings.items():
        same = [id] if id in exact else alike.get(spelling, [])
        same_value = by_value.get(_value(spelling), [])
        if same and (has_kept_its_zeros or len(same_value) == len(alike[spelling])):
            found[id] = same
        elif same or len(in_the_file[_value(spelling)]) == 1:
            found[id] = same_value
        else:
            # The file tells 007 from 7, so one cannot stand for the other.
            found[id] = []
    return found


def _grouped(ids: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for id in ids:
        groups[key(id)].append(id)
    return groups


def _spelling(id: str) -> str:
    # A spreadsheet marks a text with an apostrophe, and may group a number's digits.
    text = match_key(id.removeprefix("'")).replace(" ", "")
    return text.replace(",", "") if _IN_THOUSANDS.fullmatch(text) else text


def _value(spelling: str) -> str:
    return (spelling.lstrip("0") or "0") if spelling.isdecimal() else spelling
