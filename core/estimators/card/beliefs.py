"""What an LLM believes about columns, asked in several wordings and with no applicant's record."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditbench.assets import load_toml
from creditbench.errors import StoppedError
from creditbench.llm.questions import Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.calibration import log_odds
from creditbench.prompts.prompt import ANSWERS
from creditbench.prompts.serializations import plain

# In log-odds. A model that tells the anchors apart by less is not scaled up to look sure.
_SMALLEST_UNIT = 0.5
_SHARPNESS = 1.5


@dataclass(frozen=True)
class Beliefs:
    """An LLM's view of the columns, on scales that general facts of lending have fixed."""

    directions: dict[str, float]
    """By label, from -1 (more is surely safer) to 1 (more is surely riskier)."""
    levels: dict[tuple[str, str], float]
    """By label and level. A difference of 1 is that between a plainly bad and a plainly good value."""


@dataclass(frozen=True)
class _Probe:
    label: str
    level: str | None
    wording: int
    sign: int
    question: Question


def _question(settings: LLMSettings, wording: Any, label: str, level: str) -> Question:
    texts = load_toml("prompts/columns.toml")
    words = {"label": plain(label), "level": plain(level)}
    system = {"role": "system", "content": texts["system"]}
    if settings.abilities.continues_replies:
        messages = [system, {"role": "user", "content": wording["ask"].format(**words)}]
        return Question(messages, "likelihood", tuple(wording["answers"]), wording["lead"].format(**words))
    ask = f"{wording['ask'].format(**words)} {texts['questions'][f'{settings.task}_format']}"
    answers = ANSWERS if settings.task == "likelihood" else None
    return Question([system, {"role": "user", "content": ask}], settings.task, answers)


def _probes(settings: LLMSettings, labels: Sequence[str], levels: Sequence[tuple[str, str]]) -> list[_Probe]:
    texts = load_toml("prompts/columns.toml")
    anchors = texts["anchors"]
    asked = [{"ask": ask, "levels": texts["questions"]["levels"]} for ask in texts["questions"]["wordings"]]
    if settings.abilities.continues_replies:
        wordings = texts["sentences"]
    else:
        wordings = {"numbers": asked, "categories": asked}
    labels = [*labels, *anchors["riskier"], *anchors["safer"]] if labels else []
    levels = [*levels, *((label, level) for label, *pair in anchors["categories"] for level in pair)] if levels else []
    return [
        _Probe(label, None, index, sign, _question(settings, wording, label, level))
        for label in dict.fromkeys(labels)
        for index, wording in enumerate(wordings["numbers"])
        for sign, level in zip((1, -1), wording.get("levels", [""]), strict=False)
    ] + [
        _Probe(label, level, index, 1, _question(settings, wording, label, level))
        for label, level in dict.fromkeys(levels)
        for index, wording in enumerate(wordings["categories"])
    ]


def belief_questions(settings: LLMSettings, labels: Sequence[str], levels: Sequence[tuple[str, str]]) -> list[Question]:
    """The calls that `ask_beliefs` makes for these labels and levels."""
    return [probe.question for probe in _probes(settings, labels, levels)]


def ask_all(session: LLMSession, questions: list[Question], stage: str) -> list[Reply]:
    """Ask the questions, and raise if any call fails: a prior with silent gaps would look as sure as a whole one."""
    replies = session.ask(questions, stage)
    if failed := [reply.error for reply in replies if reply.error]:
        raise StoppedError(
            f"{len(failed)} of {len(replies)} questions about the columns failed ({failed[0]}). Resume to ask again."
        )
    return replies


def ask_beliefs(session: LLMSession, labels: Sequence[str], levels: Sequence[tuple[str, str]]) -> Beliefs:
    """Ask which way each label points, and how risky each level is."""
    probes = _probes(session.settings, labels, levels)
    replies = ask_all(session, [probe.question for probe in probes], "Asking the LLM about the columns")
    answers = pd.DataFrame([vars(probe) for probe in probes], columns=["label", "level", "wording", "sign"])
    answers["value"] = answers["sign"] * log_odds(np.array([reply.pd for reply in replies], dtype=float))
    about_numbers = answers["level"].isna()
    return Beliefs(
        _directions(answers[about_numbers]) if labels else {},
        _level_risks(answers[~about_numbers]) if levels else {},
    )


def _directions(answers: pd.DataFrame) -> dict[str, float]:
    anchors = load_toml("prompts/columns.toml")["anchors"]
    contrasts = answers.pivot_table("value", "label", "wording", aggfunc="sum")
    known = contrasts.loc[anchors["riskier"] + anchors["safer"]]
    scaled = (contrasts - known.mean()) / known.std().clip(lower=_SMALLEST_UNIT)
    return np.tanh(_SHARPNESS * scaled.mean(axis=1)).to_dict()


def _level_risks(answers: pd.DataFrame) -> dict[tuple[str, str], float]:
    anchors = load_toml("prompts/columns.toml")["anchors"]["categories"]
    risks = answers.pivot_table("value", ["label", "level"], "wording")
    gaps = pd.DataFrame([risks.loc[(label, bad)] - risks.loc[(label, good)] for label, bad, good in anchors])
    return (risks / gaps.mean().clip(lower=_SMALLEST_UNIT)).mean(axis=1).to_dict()
