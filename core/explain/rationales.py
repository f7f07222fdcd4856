"""Checking an LLM's prose against the record and the score. The checks go by words, and read English."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.numbers import spell
from creditbench.portfolio.values.text import words

_NUMBER = re.compile(r"(?<![^\W\d])\d+(?:[.,]\d+)*")
_MAGNITUDE = re.compile(r"\s?(?:(?P<thousand>k|thousand)|(?P<million>m|million)|(?P<percent>%))(?![a-z])", re.I)
_MAGNITUDES = {"thousand": 1e3, "million": 1e6, "percent": 0.01}
_GENERAL_WORDS = re.compile(
    r"applicant|borrower|credit|loan|default|number|other|status|value|year|month|time|current|total|record|risk"
    r"|bank|payment|type|share|good|none|known|existing|present|recent|major|member"
)
_PROTECTED = re.compile(
    r"\b((?<!credit )(?<!account )age(?! (of|for|on) (the |their |his |her )?(oldest|credit|account|loan))"
    r"|aged|years?.old|young\w*|elderly|sex|gender|(fe)?male|(wo)?m[ae]n|(un)?married|marital|divorced|widow\w*|pregnan\w+"
    r"|single (parent|mother|father)|race|ethnic\w*|religio\w+|nationality|foreign\w*|immigra\w+|disab\w+)\b",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"(?P<negated>\b(not|no|never)\b(?: \w+){0,2} |n't(?: \w+){0,2} )?\b(?:"
    r"(?P<safe>low(?:er)?[ -](?:\w+ )?risk|risk(?: of default)? is low|(?:unlikely|less likely) to default"
    r"|likely to repay|creditworthy|safer than average)"
    r"|(?P<risky>high(?:er)?[ -](?:\w+ )?risk|risk(?: of default)? is high|likely to default|unlikely to repay"
    r"|will default|riskier than average))",
    re.IGNORECASE,
)
_MUCH = "high|higher|large|long|many|substantial"
_LITTLE = "low|lower|small|short|few|no|minimal"
_OPPOSITE_WORDS = {"high": _LITTLE, "low": _MUCH, "none": _MUCH}
# Between these PDs, words such as "high risk" contradict nothing.
_CLEARLY_LOW = 0.2
_CLEARLY_HIGH = 0.5


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s") if len(word) > 3 else word for word in words(text).split()]


def _phrase(text: str) -> str:
    return " ".join(_stems(text))


class RationaleAudit:
    """Checks texts about applicants who have these columns."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        stems = {column.name: set(_stems(f"{column.label} {column.name}")) for column in columns}
        uses = Counter(stem for own in stems.values() for stem in own)
        self._phrases = {
            column.name: [_phrase(column.label), _phrase(column.name)]
            + [s for s in stems[column.name] if uses[s] == 1 and len(s) > 3 and not _GENERAL_WORDS.fullmatch(s)]
            for column in columns
        }

    def mentions(self, text: str) -> list[str]:
        """The columns named by their label, their name, or a word that no other column has."""
        padded = f" {_phrase(text)} "
        return [name for name, phrases in self._phrases.items() if any(f" {p} " in padded for p in phrases if p)]

    def flags(self, text: str, record: pd.Series, pd_value: float, is_risky: bool | None = None) -> list[Message]:
        """List what the text gets wrong. `is_risky` is given where it was to argue one side of the average."""
        found = []
        if foreign := self._foreign_numbers(text, record, pd_value):
            found.append(Message("foreign-number", numbers=foreign))
        if cited := _PROTECTED.search(text):
            found.append(Message("cites-protected", word=cited[0]))
        verdicts = {bool(match["risky"]) != bool(match["negated"]) for match in _VERDICT.finditer(text)}
        if is_risky is not None:
            contradicts = (not is_risky) in verdicts
        elif verdicts == {True}:
            contradicts = pd_value < _CLEARLY_LOW
        else:
            contradicts = verdicts == {False} and pd_value >= _CLEARLY_HIGH
        if contradicts:
            found.append(Message("contradicts-score"))
        return found

    def grounding_flags(self, text: str, record: pd.Series, standings: Mapping[str, str]) -> list[Message]:
        """Flag a text that cites nothing in the record, or calls a low value high. `standings` are by column name."""
        padded = f" {_phrase(text)} "
        levels = [_phrase(str(record[c.name])) for c in self.columns if c.kind != "number"]
        if not self.mentions(text) and not any(f" {level} " in padded for level in levels if len(level) > 3):
            return [Message("cites-nothing")]
        found = []
        for column in self.columns:
            side = standings.get(column.name, "").removeprefix("very ")
            if side in _OPPOSITE_WORDS and self._describes(padded, column, _OPPOSITE_WORDS[side]):
                found.append(Message("misstates-value", label=column.label, standing=standings[column.name]))
        return found

    def _describes(self, padded_stems: str, column: Column, adjectives: str) -> bool:
        label = re.escape(self._phrases[column.name][0])
        before = re.search(rf" ({adjectives}) (number of )?{label} ", padded_stems)
        after = re.search(rf" {label} (is|are) (\w+ )?({adjectives}) ", padded_stems)
        return bool(before or after)

    def _foreign_numbers(self, text: str, record: pd.Series, pd_value: float) -> list[str]:
        """List the numbers in the text that are neither in the record nor the applicant's own PD."""
        scores = [pd_value, 1 - pd_value]
        known = []
        for column in self.columns:
            value = record[column.name]
            if column.kind == "number":
                known.append(abs(value))
            shown = f"{column.label} {column.description} {'' if column.kind == 'number' else value}"
            known += [number for match in _NUMBER.findall(shown) for number in _readings(match)]
        foreign = []
        for match in _NUMBER.finditer(text):
            suffix = _MAGNITUDE.match(text, match.end())
            scales = {1, _MAGNITUDES[suffix.lastgroup or ""] if suffix else 1}
            # A quoted number may be rounded to the digits that it shows.
            slack = 0.5 * 10 ** -len(match[0].partition(".")[2])
            quoted = [(number * scale, slack * scale) for number in _readings(match[0]) for scale in scales]
            if quoted and not any(abs(number - fact) <= within for number, within in quoted for fact in known):
                is_own_score = any(abs(n - fact) <= min(within, 0.05) for n, within in quoted for fact in scores)
                if not is_own_score:
                    foreign.append(match[0])
        return list(dict.fromkeys(foreign))


def _readings(digits: str) -> list[float]:
    spelled = spell(digits)
    if not spelled:
        return []
    return [number for number in (spelled.point, spelled.comma) if not math.isnan(number)]


def shap_agreement(mentioned: list[str], contributions: pd.Series, top: int = 3) -> float:
    """The share of an applicant's largest contributions that the rationale mentions."""
    return float(contributions.abs().nlargest(top).index.isin(mentioned).mean())


def consistency(mentions_by_repeat: Sequence[list[str]]) -> float:
    """The mean overlap (Jaccard) of the columns mentioned in any two repeats; NaN if none mentions any."""
    pairs = [(set(a), set(b)) for a, b in combinations(mentions_by_repeat, 2) if a or b]
    if pairs:
        return float(np.mean([len(a & b) / len(a | b) for a, b in pairs]))
    return math.nan
