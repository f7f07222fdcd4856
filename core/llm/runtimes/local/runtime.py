"""A model on this machine, as a `Runtime`: questions go to its process in batches."""

import json
import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from creditbench.errors import InputError, StoppedError
from creditbench.llm.libraries import require_library
from creditbench.llm.questions import Progress, Question, Reply, Runtime
from creditbench.llm.replies import BadReplyError, first_line, parse_json_reply, without_thinking
from creditbench.llm.runtimes.local.process import HostProcess
from creditbench.llm.settings import DEFAULT_MODEL, DEFAULT_MODEL_SIZE, LLMSettings
from creditbench.weights.download import fetch_model
from creditbench.weights.files import find_model, names_gguf, revision

_BATCH_SIZES = {"likelihood": 16, "json": 8, "text": 8, "line": 16}
# Such a question costs one token, so it takes this many to fill a pass.
_BATCH_SIZE_BY_FACT = 128
_REPLY_TOKENS = {"likelihood": 0, "json": 160, "text": 80, "line": 24}
# Small models loop in prose without it. It would bend the digits of a PD, so nothing else gets it.
_PROSE_PENALTY = 1.15
_JSON_LEAD = '{"default_probability":'
_PRECISION_CHECK_PROMPTS = 48


class LocalRuntime(Runtime):
    """Downloads and converts the model when it is first needed, and reports that to `progress`."""

    def __init__(self, settings: LLMSettings, progress: Progress) -> None:
        self.settings = settings
        self.adjustments: list[str] = []
        self._progress = progress

    @cached_property
    def path(self) -> Path:
        """The model's folder or file, downloaded if need be."""
        if self.pending_download():
            require_library(self.settings)
        return fetch_model(self.settings.name, self._progress)

    def pending_download(self) -> str | None:
        """The model's name and any known size, if it is not on this machine yet."""
        name = self.settings.name
        if find_model(name) or names_gguf(name):
            return None
        if self.settings.model == DEFAULT_MODEL:
            return f"{name} ({DEFAULT_MODEL_SIZE})"
        return name

    def identity(self, may_connect: bool = True) -> dict[str, str]:
        return {"model": self.settings.model, "revision": revision(self.path), "dtype": self.settings.precision}

    def calls_at_once(self, may_connect: bool = True) -> int:
        """One: a batch's seconds are shared out among its replies."""
        return 1

    def count_tokens(self, questions: Sequence[Question]) -> tuple[list[int], int]:
        """Each prompt's tokens, and the most that the model takes."""
        response = self._call("count", questions)
        return response["tokens"], self.settings.context_tokens or response["limit"]

    def check(self, questions: Sequence[Question]) -> None:
        counts, limit = self.count_tokens(questions)
        longest = max(n + _REPLY_TOKENS[q.task] for n, q in zip(counts, questions, strict=True))
        if longest > limit:
            raise InputError(
                f"The prompt is too long: {longest:,} tokens, and {self.settings.name} takes {limit:,}. "
                "Use fewer examples or columns."
            )
        scored = [question for question in questions if question.answers]
        if self.settings.precision == "bfloat16" and scored:
            self._call("check_precision", scored[:_PRECISION_CHECK_PROMPTS])

    def answer(self, questions: Sequence[Question]) -> Generator[dict[int, Reply]]:
        self._prepare()
        # In sorted order, neighbours share their longest prefixes.
        kinds = [(question.task, question.by_fact) for question in questions]
        order = sorted(range(len(questions)), key=lambda i: (kinds[i], repr(questions[i].messages), questions[i].lead))
        for (task, by_fact), same_kind in groupby(order, key=kinds.__getitem__):
            positions = list(same_kind)
            size = _BATCH_SIZE_BY_FACT if by_fact else _BATCH_SIZES[task]
            for start in range(0, len(positions), size):
                batch = positions[start : start + size]
                asked = [questions[i] for i in batch]
                response = self._call("score" if task == "likelihood" else "generate", asked)
                yield dict(zip(batch, _replies(asked, response), strict=True))

    def stream(self, question: Question) -> Iterator[str | Reply]:
        """Yield the text so far each time that it grows, and then the whole reply."""
        self._prepare()
        for response in self._responses("stream", [question]):
            if "partial" in response:
                yield question.lead + response["partial"] if question.task == "text" else ""
            else:
                yield _replies([question], response)[0]

    def _prepare(self) -> None:
        for response in self._responses("prepare", []):
            if "partial" in response:
                self._progress(f"Converting {self.settings.name} for this machine, once", *response["partial"])

    def _call(self, action: str, questions: Sequence[Question]) -> dict[str, Any]:
        return list(self._responses(action, questions))[-1]

    def _responses(self, action: str, questions: Sequence[Question]) -> Iterator[dict[str, Any]]:
        require_library(self.settings)
        task = questions[0].task if questions else "likelihood"
        message = {
            "action": action,
            "questions": [vars(replace(q, lead=_JSON_LEAD) if q.task == "json" else q) for q in questions],
            "max_new_tokens": _REPLY_TOKENS[task],
            "penalty": _PROSE_PENALTY if task == "text" else 1.0,
        }
        arguments = [str(self.path), self.settings.device, self.settings.precision]
        started, failure = time.monotonic(), None
        for response in HostProcess.request(arguments, message):
            if not (failure := response.get("error")):
                yield {"seconds": time.monotonic() - started, **response}
        if failure:
            raise StoppedError(f"The local model {self.settings.name} cannot be used: {failure}")


def _replies(questions: Sequence[Question], response: dict[str, Any]) -> list[Reply]:
    seconds = response["seconds"] / len(questions)
    replies = []
    for question, result in zip(questions, response["results"], strict=True):
        reply = Reply(
            raw=json.dumps(result),
            prompt_tokens=result["prompt_tokens"],
            completion_tokens=result["completion_tokens"],
            seconds=seconds,
        )
        try:
            replies.append(_with_result(reply, question, result))
        except BadReplyError as error:
            replies.append(replace(reply, error=str(error)))
    return replies


def _with_result(reply: Reply, question: Question, result: dict[str, Any]) -> Reply:
    if question.task == "likelihood":
        if not math.isfinite(result["log_odds"]):
            raise BadReplyError("the model's logits are not finite")
        return replace(reply, pd=0.5 * (1 + math.tanh(result["log_odds"] / 2)))
    if question.task == "json":
        pd, label, reasoning = parse_json_reply(_JSON_LEAD + result["text"])
        return replace(reply, pd=pd, label=label, text=reasoning)
    if question.task == "line":
        return replace(reply, text=first_line(result["text"]))
    if not (text := without_thinking(result["text"])):
        raise BadReplyError("the reply is empty")
    return replace(reply, text=f"{question.lead} {text}".strip() + ("" if result["ended"] else " …"))
