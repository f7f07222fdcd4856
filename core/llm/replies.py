"""Reading a probability out of what a model wrote. Nothing is guessed: a bad reply raises."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from creditbench.llm.questions import CHOICES

_THINKING = re.compile(r"\A.*</think>", re.DOTALL | re.IGNORECASE)
_BARE_PERCENT = re.compile(r"""("default_probability"\s*:\s*)([\d.]+\s*%)""")
_OBJECT_START = re.compile(r'\{\s*"')
_LONE_FIRST_WORD = re.compile(r"\W*+(\w++)\s*+(?!\w|/)")
# Trying one may take a reading of the whole reply.
_MOST_OBJECTS = 100
_NOT_IN_THE_LIST = -9999


class BadReplyError(Exception):
    """The reply holds no usable result."""


def without_thinking(text: str) -> str:
    """What follows a model's thinking. Raises if the thinking never ends."""
    visible = _THINKING.sub("", text).strip()
    if visible.lower().startswith("<think>"):
        raise BadReplyError("the reply was cut off while the model was thinking")
    return visible


def first_line(text: str) -> str:
    """The reply to a request for a phrase. It may be empty: having nothing to say is an answer, not a fault."""
    return _THINKING.sub("", text).strip().partition("\n")[0].strip()


def parse_choice(text: str) -> str:
    """The one of `CHOICES` that a reply opens with. It must stand alone, because "No information" is not No.

    >>> parse_choice("**yes**, she has a salary.")
    'Yes'
    """
    opening = _LONE_FIRST_WORD.match(first_line(without_thinking(text)))
    if not opening or opening[1].capitalize() not in CHOICES:
        raise BadReplyError("the reply is not Yes, No or Unknown")
    return opening[1].capitalize()


def parse_json_reply(text: str) -> tuple[float, int | None, str | None]:
    """Return the PD, the model's own label and its reasoning.

    >>> parse_json_reply('```json\\n{"default_probability": "15%", "prediction": 0}\\n```')
    (0.15, 0, None)
    """
    fields = _find_object(_BARE_PERCENT.sub(r'\1"\2"', without_thinking(text)))
    label = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}.get(str(fields.get("prediction")).lower())
    reasoning = fields.get("reasoning")
    # JSON can spell half a surrogate pair, which cannot be stored as UTF-8.
    reasoning = None if reasoning is None else str(reasoning).encode(errors="replace").decode()
    return _probability(fields["default_probability"]), label, reasoning


def _find_object(text: str) -> dict[str, Any]:
    decoder = json.JSONDecoder(strict=False)
    found: list[dict[str, Any]] = []
    starts = [match.start() for match in _OBJECT_START.finditer(text)]
    if len(starts) > _MOST_OBJECTS:
        raise BadReplyError(f"the reply holds more than {_MOST_OBJECTS} JSON objects")
    for start in starts:
        try:
            candidate = decoder.raw_decode(text, start)[0]
        except (ValueError, RecursionError):
            continue
        if "default_probability" in candidate:
            found.append(candidate)
    if not found:
        raise BadReplyError("the reply holds no JSON object with a default_probability")
    if any(other["default_probability"] != found[0]["default_probability"] for other in found[1:]):
        raise BadReplyError("the reply gives several different probabilities")
    return found[0]


def _probability(value: Any) -> float:
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise BadReplyError("the default_probability is not a number") from None
    if not 0 <= number <= 1:
        raise BadReplyError("the default_probability is outside 0 to 1")
    return number


def pd_from_logprobs(alternatives: Sequence[tuple[str, float]], answers: tuple[str, str]) -> float:
    """The bad answer's share of the two answers' probability, over all their spellings.

    An answer that is missing from the list is given the most that it could have: the probability of
    the last listed token, or all that the list leaves over. That bound is used only where it is small.
    """
    listed = [
        (token.strip().lower(), math.exp(min(logprob, 0)))
        for token, logprob in alternatives
        if logprob > _NOT_IN_THE_LIST
    ]
    bad, good = (sum(p for token, p in listed if token == answer.strip().lower()) for answer in answers)
    if not bad and not good:
        raise BadReplyError("neither answer is among the likeliest first tokens")
    if not bad or not good:
        ceiling = min(min(p for _, p in listed), max(1 - sum(p for _, p in listed), 1e-9))
        if ceiling > 0.05 * (bad + good):
            raise BadReplyError("only one of the two answers is among the likeliest first tokens")
        bad, good = bad or ceiling, good or ceiling
    return bad / (bad + good)
