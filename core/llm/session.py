"""A model behind the call cache: nothing is asked twice, and every call is counted."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, Self, cast

from creditbench.errors import StoppedError
from creditbench.llm.budget import Budget
from creditbench.llm.questions import Progress, Question, Reply, Runtime, Streaming, no_progress
from creditbench.llm.runtimes.local.runtime import LocalRuntime
from creditbench.llm.settings import LLMSettings


class CallCache(Protocol):
    """Where calls are kept, by key."""

    def get(self, keys: Sequence[str]) -> dict[str, Reply]:
        """Successful replies only."""

    def put(self, model: dict[str, str], made: Sequence[tuple[str, Question, Reply]]) -> None:
        """Keep each key's question and reply, failed ones included."""


@dataclass
class Usage:
    """The calls of one attempt at a study. `errors` counts the failed ones by cause."""

    calls: int = 0
    cached: int = 0
    failed: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    errors: dict[str, int] = field(default_factory=dict)

    def count_call(self, reply: Reply) -> None:
        """Add a call that was really made."""
        self.calls += 1
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        if reply.error:
            self.failed += 1
            self.errors[reply.error] = self.errors.get(reply.error, 0) + 1


def _key(identity: dict[str, str], question: Question) -> str:
    fields = dict(vars(question))
    if not question.by_fact:
        # Stored calls are found by this key, so the field counts only where it is set.
        del fields["by_fact"]
    determinants = json.dumps([identity, fields], sort_keys=True)
    return hashlib.sha256(determinants.encode()).hexdigest()


def _text_of(reply: Reply) -> str:
    if not reply.text:
        raise StoppedError(f"The LLM wrote no text: {reply.error or 'its reply held none'}. Try again.")
    return reply.text


class LLMSession:
    """One model. It answers from the cache where it can, and stores what it has to ask."""

    def __init__(
        self,
        settings: LLMSettings,
        cache: CallCache,
        progress: Progress = no_progress,
        usage: Usage | None = None,
        budget: Budget | None = None,
        api_key: str | None = None,
    ) -> None:
        self.settings = settings
        self.cache = cache
        self.progress = progress
        self.usage = usage or Usage()
        self.budget = budget or Budget(settings.max_cost)
        self._api_key = api_key

    def __sklearn_clone__(self) -> Self:
        """scikit-learn copies an estimator's parameters, and all copies must share one cache and one count."""
        return self

    @cached_property
    def runtime(self) -> Runtime:
        """Made on first use. Nothing is loaded or sent until it is asked something."""
        if self.settings.destination is None:
            return LocalRuntime(self.settings, self.progress)
        from creditbench.llm.runtimes.endpoint.runtime import EndpointRuntime

        return EndpointRuntime(self.settings, self.budget, self._api_key)

    @cached_property
    def identity(self) -> dict[str, str]:
        """Everything about the model that determines a reply."""
        return self.runtime.identity()

    def leaves_machine(self) -> bool:
        """Whether prompts reach another machine, which needs consent. Only a server on this one is asked."""
        return self.settings.is_remote or self.runtime.passes_prompts_on()

    def place(self) -> str:
        """An endpoint's address, and in words whether prompts leave this machine by it."""
        url = self.settings.url
        if not self.leaves_machine():
            return f"{url} (on this machine)"
        if self.settings.is_loopback:
            return f"{url}, which passes it on to a cloud service (outside this machine)"
        return f"{url} (outside this machine)"

    def use_key(self, api_key: str | None) -> None:
        """For all further calls."""
        self._api_key = api_key
        vars(self).pop("runtime", None)

    @property
    def has_been_used(self) -> bool:
        """Whether anything has been asked or looked up."""
        return "identity" in vars(self)

    @property
    def adjustments(self) -> list[str]:
        """Request parameters that were dropped or renamed to suit the server."""
        if not self.has_been_used:
            return []
        return self.runtime.adjustments

    def key(self, question: Question) -> str:
        """The hash that the question's reply is stored under."""
        return _key(self.identity, question)

    def stored(self, questions: Sequence[Question], may_connect: bool = True) -> list[Reply | None]:
        """The replies that the cache holds. With `may_connect`, a server may be asked which model it has loaded."""
        if may_connect:
            identity = self.identity
        else:
            identity = self.runtime.identity(may_connect=False)
        keys = [_key(identity, question) for question in questions]
        found = self.cache.get(keys)
        return [found.get(key) for key in keys]

    def check_unasked(self, questions: Sequence[Question]) -> None:
        """Before any call, refuse questions that are not stored and that the model cannot take whole."""
        if unasked := [q for q, reply in zip(questions, self.stored(questions), strict=True) if reply is None]:
            self.runtime.check(unasked)

    def ask(self, questions: Sequence[Question], stage: str = "Asking the LLM") -> list[Reply]:
        """A reply for each question. A failed call has an error in its reply, and does not raise."""
        keys = [self.key(question) for question in questions]
        replies = self.cache.get(keys)
        missing = list({key: q for key, q in zip(keys, questions, strict=True) if key not in replies}.items())
        self.usage.cached += len(keys) - len(missing)
        if missing:
            total = len(replies) + len(missing)
            self.progress(stage, len(replies), total)
            unasked = [question for _, question in missing]
            self.runtime.check(unasked)
            with closing(self.runtime.answer(unasked)) as batches:
                for batch in batches:
                    calls = [(*missing[position], reply) for position, reply in batch.items()]
                    self._record(calls)
                    replies |= {key: reply for key, _, reply in calls}
                    self.progress(stage, len(replies), total)
        return [replies[key] for key in keys]

    def stream(self, question: Question) -> Iterator[str]:
        """The text written so far, again each time that it grows. A failed call raises."""
        if self.settings.abilities.streams and self.stored([question])[0] is None:
            self.runtime.check([question])
            for piece in cast(Streaming, self.runtime).stream(question):
                if isinstance(piece, Reply):
                    self._record([(self.key(question), question, piece)])
                    yield _text_of(piece)
                else:
                    yield piece
        else:
            yield _text_of(self.ask([question])[0])

    def _record(self, calls: list[tuple[str, Question, Reply]]) -> None:
        if calls:
            self.cache.put(self.identity, calls)
        for _, _, reply in calls:
            self.usage.count_call(reply)
