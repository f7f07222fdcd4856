"""The near side of the model's process.

torch and the boosters each bring an OpenMP runtime, which can crash one process, so the model lives in
another. It stays loaded between requests, and ends when this process does.
"""

import atexit
import json
import math
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar

from creditbench.errors import InputError, StoppedError
from creditbench.llm.questions import Progress, Question, Reply
from creditbench.llm.replies import BadReplyError, parse_json_reply, without_thinking
from creditbench.llm.runtimes.local.download import fetch_model, find_model, revision
from creditbench.llm.settings import LLMSettings

_BATCH_SIZES = {"likelihood": 16, "json": 8, "text": 8}
_REPLY_TOKENS = {"likelihood": 0, "json": 160, "text": 80}
_JSON_LEAD = '{"default_probability":'
_PRECISION_CHECK_PROMPTS = 48


class _HostProcess:
    _current: ClassVar["_HostProcess | None"] = None
    _lock = threading.Lock()

    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "creditbench.llm.runtimes.local.host", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        atexit.register(self.close)

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.log.close()
        atexit.unregister(self.close)

    @classmethod
    def request(cls, arguments: list[str], message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """One model is kept loaded at a time: a laptop has no room for more."""
        with cls._lock:
            host = cls._current
            if host is None or host.arguments != arguments or host.process.poll() is not None:
                if host is not None:
                    host.close()
                host = cls._current = cls(arguments)
            finished = False
            try:
                for response in host._exchange(message):
                    finished = "partial" not in response
                    yield response
            finally:
                if not finished:
                    # An abandoned answer would be taken for the next request's.
                    host.close()
                    cls._current = None

    def _exchange(self, message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()
        except OSError:
            raise self._died() from None
        for line in self.process.stdout:
            yield (response := json.loads(line))
            if "partial" not in response:
                return
        raise self._died()

    def _died(self) -> StoppedError:
        self.log.seek(0)
        last_words = self.log.read().decode(errors="replace").strip().splitlines()[-1:]
        return StoppedError(" ".join(["The local model's process ended; is memory short?", *last_words]))


class LocalRuntime:
    def __init__(self, settings: LLMSettings, progress: Progress) -> None:
        self.settings = settings
        self.adjustments: list[str] = []
        self._progress = progress

    @cached_property
    def folder(self) -> Path:
        return fetch_model(self.settings.name, self._progress)

    def pending_download(self) -> str | None:
        return None if find_model(self.settings.name) else self.settings.name

    def identity(self) -> dict[str, str]:
        return {"model": self.settings.model, "revision": revision(self.folder), "dtype": self.settings.dtype}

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
        if self.settings.dtype != "float32" and scored:
            self._call("check_precision", scored[:_PRECISION_CHECK_PROMPTS])

    def answer(self, questions: Sequence[Question]) -> Generator[dict[int, Reply]]:
        # In sorted order, neighbours share their longest prefixes.
        order = sorted(range(len(questions)), key=lambda i: (questions[i].task, repr(questions[i].messages)))
        for task, same_task in groupby(order, key=lambda i: questions[i].task):
            positions, size = list(same_task), _BATCH_SIZES[task]
            for start in range(0, len(positions), size):
                batch = positions[start : start + size]
                asked = [questions[i] for i in batch]
                response = self._call("score" if task == "likelihood" else "generate", asked)
                yield dict(zip(batch, _replies(asked, response), strict=True))

    def stream(self, question: Question) -> Iterator[str | Reply]:
        for response in self._responses("stream", [question]):
            yield response["partial"] if "partial" in response else _replies([question], response)[0]

    def _call(self, action: str, questions: Sequence[Question]) -> dict[str, Any]:
        return list(self._responses(action, questions))[-1]

    def _responses(self, action: str, questions: Sequence[Question]) -> Iterator[dict[str, Any]]:
        message = {
            "action": action,
            "questions": [vars(replace(q, lead=_JSON_LEAD) if q.task == "json" else q) for q in questions],
            "max_new_tokens": _REPLY_TOKENS[questions[0].task],
        }
        arguments = [str(self.folder), self.settings.device, self.settings.dtype]
        started, failure = time.monotonic(), None
        for response in _HostProcess.request(arguments, message):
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
    if not (text := without_thinking(result["text"])):
        raise BadReplyError("the reply is empty")
    return replace(reply, text=f"{question.lead} {text}".strip() + ("" if result["ended"] else " …"))
