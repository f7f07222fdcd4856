"""The analyst's own words about a model, which its report prints."""

import re
from pathlib import Path

from pydantic import Field

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.options import Options
from creditbench.portfolio.files.delimited import decode

LONGEST_COMMENTARY = 20_000
_MOST_BYTES = 4 * LONGEST_COMMENTARY + 4
_LIKE_A_FILE = re.compile(r"\.(txt|md|docx?|odt|rtf|pdf)\Z", re.IGNORECASE)
_OF_A_WORD_PROCESSOR = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"%PDF")


class Commentary(Options):
    """One revision. It is no part of a version's document, so it can change while the fingerprint does not."""

    text: str = Field(max_length=LONGEST_COMMENTARY)
    """Empty if the commentary was taken out."""
    person: str = Field(max_length=200)
    created: float = Field(ge=0, lt=7e9)
    """When it was written, in seconds since 1970."""


def text_or_file(given: str | Path) -> str:
    """The text of the file that it names, or else the words themselves. Raises for a file that is missing."""
    path = Path(given)
    try:
        is_file = path.is_file()
    except OSError:
        # A long text is no valid name.
        is_file = False
    if is_file:
        return _text_in(path)
    words = str(given)
    is_a_path = len(words.split()) == 1 or words.startswith(("/", "./", "~")) or "\\" in words
    if isinstance(given, Path) or (is_a_path and _LIKE_A_FILE.search(words)):
        raise InputError(str(Message("commentary-file-missing", file=words)))
    return words


def _text_in(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if data.startswith(_OF_A_WORD_PROCESSOR):
            raise InputError(str(Message("commentary-not-text", file=path.name)))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > _MOST_BYTES:
        raise InputError(str(Message("commentary-too-long", most=LONGEST_COMMENTARY)))
    try:
        return decode(data, None)[0]
    except InputError:
        raise InputError(str(Message("commentary-not-text", file=path.name))) from None
