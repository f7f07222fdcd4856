"""When two pieces of typed text mean the same."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from creditbench.errors import InputError
from creditbench.messages import listing

_YES = {"yes", "y", "true", "t", "si", "sí", "s", "sim", "oui", "ja", "j", "verdadero", "verdadeiro", "vrai"}
_NO = {"no", "n", "false", "f", "não", "nao", "non", "nein", "falso", "faux", "falsch"}
_YES_NO = dict.fromkeys(_YES | {"wahr", "1"}, "yes") | dict.fromkeys(_NO | {"0"}, "no")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")

# "NA" and "None" can be real categories, such as a region or the kind of collateral.
BLANK_IN_ANY_COLUMN = {"", "?", "n/a", "nan", "null", "<na>", "nat", "\\n", "#n/a", "#n/d", "#nv", "#value!"}
BLANK_MARKERS = BLANK_IN_ANY_COLUMN | {"na", "n.a", "n/d", "nd", "s/d", "k.a", "none", "nil", "missing"}
BLANK_MARKERS |= {"-", "--", "---", "–", "—", ".", "unknown", "not provided"}


def tidy(text: str) -> str:
    """The text on one line, with single spaces and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").replace("\u200b", "").split())


def folded(text: str) -> str:
    """Equal for spellings that differ only in letter case or spacing. Accents count."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def match_key(text: str) -> str:
    """Equal for spellings that differ in letter case, padding, a final full stop or a needless `.0`."""
    key = folded(text)
    if whole := _WHOLE_NUMBER.fullmatch(key):
        return whole[1]
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    return key


def spellings_of(key: str) -> list[str]:
    """Every `folded` text that has this `match_key`.

    >>> spellings_of("written off"), spellings_of("7")
    (['written off', 'written off.'], ['7', '7.0', '7.00', '7,0', '7,00'])
    """
    return [key + end for end in ("", ".", ".0", ".00", ",0", ",00") if not end or match_key(key + end) == key]


def yes_no_keys(keys: Iterable[str]) -> dict[str, str]:
    """Each spelling's meaning, if the keys are nothing but yes and no; otherwise nothing."""
    present = set(keys) - BLANK_MARKERS
    # Three or more bare letters or digits are more likely codes.
    if present <= _YES_NO.keys() and (len(present) <= 2 or any(len(key) > 1 for key in present)):
        meanings = {_YES_NO[key] for key in present}
        if len(meanings) == 2 or len(present) == 1:
            return _YES_NO
    return {}


def words(name: str) -> str:
    """A name as plain lower-case words.

    >>> words("FechaNacimiento"), words("Días_de_mora2")
    ('fecha nacimiento', 'dias de mora 2')
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The one name that `wanted` stands for, whatever its letter case, spaces or underscores."""
    names = list(names)
    for simplify in (str, match_key, lambda name: words(name).replace(" ", "") or name):
        found = [name for name in names if simplify(name) == simplify(wanted)]
        if len(found) == 1:
            return found[0]
    return None


def require_name(wanted: str, names: Iterable[str], what: str = "column") -> str:
    """As `find_name`, but raises with the closest name."""
    names = list(names)
    if (found := find_name(wanted, names)) is not None:
        return found
    close = difflib.get_close_matches(wanted, names, n=1)
    if close:
        hint = f"Did you mean {close[0]!r}?"
    else:
        hint = f"The file has {listing(names, 15)}."
    raise InputError(f"There is no {what} {wanted!r}. {hint}")
