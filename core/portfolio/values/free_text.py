"""A note as every reader of it gets it: the encoder, an LLM and the audit, in training and for a new applicant."""

import re
import unicodedata
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from creditbench.portfolio.values.text import BLANK_MARKERS

MOST_CHARACTERS = 5_000
"""What a cell holds beyond these is not read."""

# As in "debt<income", which a parser would take for the start of a tag.
_OPENS_NO_TAG = re.compile(r"<(?!/?[A-Za-z][\w:]*+(?:\s[^<>=]*+=[^<>]*+)?\s*+/?>)")
_TAGS_WITHIN_A_LINE = {"a", "b", "em", "font", "i", "span", "strong", "sub", "sup", "u"}
# Text that has passed through several web forms is escaped as many times, as in "&amp;quot;".
_MOST_ESCAPINGS = 4


def clean_text(cell: str) -> str:
    """The start of a cell, without HTML or invisible characters, on one line and in Unicode's form NFKC.

    A cell that only says that it is blank gives an empty text.

    >>> clean_text("Pays<br/>on <b>time</b> &amp;amp; saves;  debt<income"), clean_text("<p>N/A</p>")
    ('Pays on time & saves; debt<income', '')
    """
    text = _visible(cell[:MOST_CHARACTERS])
    for _ in range(_MOST_ESCAPINGS):
        if ("<" not in text and "&" not in text) or (plainer := _visible(_without_html(text))) == text:
            break
        text = plainer
    return "" if text.casefold().removesuffix(".") in BLANK_MARKERS else text


def cleaned_texts(values: pd.Series) -> np.ndarray:
    """Each value as `clean_text` gives it, with an empty one for a blank."""
    positions, distinct = pd.factorize(values.array)
    return np.array([*(clean_text(str(text)) for text in distinct), ""], dtype=object)[positions]


def _visible(text: str) -> str:
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    # One character can stand for several, so the form may lengthen a text.
    return " ".join(unicodedata.normalize("NFKC", text)[:MOST_CHARACTERS].split())


def _without_html(text: str) -> str:
    reader = _Words()
    reader.feed(_OPENS_NO_TAG.sub("&lt;", text))
    reader.close()
    return "".join(reader.parts)


class _Words(HTMLParser):
    """Collects what stands between the tags."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _TAGS_WITHIN_A_LINE:
            self.parts.append(" ")

    def set_cdata_mode(self, *args: object, **options: object) -> None:
        """A tag such as <script> that is never closed must not swallow the rest of the note."""
