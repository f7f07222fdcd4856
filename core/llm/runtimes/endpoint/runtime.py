"""Any OpenAI-compatible chat endpoint, as a `Runtime`: concurrent calls, tried again where that can help."""

import os
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import tenacity

from creditbench.errors import InputError, StoppedError
from creditbench.llm.budget import Budget
from creditbench.llm.questions import Question, Reply, Runtime
from creditbench.llm.runtimes.endpoint.client import Client
from creditbench.llm.runtimes.endpoint.faults import PassingFaultError, RejectedError, how_to_give_a_key
from creditbench.llm.runtimes.endpoint.parameters import Parameters, reply_limit
from creditbench.llm.runtimes.endpoint.replies import NO_LOGPROBS, StillThinking, read_completion
from creditbench.llm.runtimes.endpoint.server import Server, describe_server, is_hosted_elsewhere
from creditbench.llm.settings import LLMSettings, key_variable
from creditbench.llm.tokens import USUAL_REPLY_TOKENS, estimated_tokens, likely_most_tokens, most_tokens

_FAILURES_THAT_MEAN_AN_OUTAGE = 25
_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=20) + tenacity.wait_random(0, 0.25)


class EndpointRuntime(Runtime):
    """`api_key` comes before any key in the environment."""

    def __init__(self, settings: LLMSettings, budget: Budget, api_key: str | None = None) -> None:
        self.settings = settings
        self._parameters = Parameters(settings)
        self.adjustments = self._parameters.adjustments
        self._budget = budget
        self._key = (api_key or os.environ.get(key_variable(settings), "")).strip()
        self._is_key_sendable = self._key.isascii() and self._key.isprintable()
        self._client = Client(settings, self._key if self._is_key_sendable else "")
        self._stopping = threading.Event()
        self._failures_in_a_row = 0
        self._has_answered = False

    @cached_property
    def _server(self) -> Server:
        # OpenAI has none of the habits that a description would tell of.
        if self.settings.is_openai:
            return Server()
        return self.describe_server()

    def describe_server(self) -> Server:
        """What the server says about itself now."""
        return describe_server(self._client, self.settings)

    def passes_prompts_on(self) -> bool:
        """Asked each time, because a name can be given to another model at any moment."""
        return is_hosted_elsewhere(self._client, self.settings)

    def identity(self, may_connect: bool = True) -> dict[str, str]:
        """The model's name and address, and the loaded model where the server tells it."""
        identity = {"model": self.settings.model, "base_url": self.settings.url}
        if may_connect and self._server.loaded_model:
            identity["revision"] = self._server.loaded_model
        return identity

    def calls_at_once(self, may_connect: bool = True) -> int:
        """As stated, or else as many as suit the server."""
        return self.settings.concurrency or (self._server if may_connect else Server()).calls_at_once

    def check(self, questions: Sequence[Question]) -> None:
        """Refuse prompts that are longer than the stated limit or the server's."""
        if not self._key and self.settings.is_openai:
            raise StoppedError(f"OpenAI needs an API key. {how_to_give_a_key(self.settings)}")
        if not self._is_key_sendable:
            raise StoppedError("The API key holds characters that no key has. Paste it again, then resume.")
        # Replies are stored under the model that the server named at first.
        named = self._server.loaded_model
        if not self.settings.is_openai and self.describe_server().loaded_model not in (None, named):
            raise StoppedError("The server has loaded another model since this work began. Check it, then resume.")
        self._check_length(questions)

    def _check_length(self, questions: Sequence[Question]) -> None:
        if limit := self.settings.context_tokens:
            longest, remedy = max(map(estimated_tokens, questions)), ""
        elif limit := self._server.context_tokens:
            longest = max(likely_most_tokens(q) + USUAL_REPLY_TOKENS[q.task] for q in questions)
            remedy = " Or give the server a larger context, and state it (--context-tokens)."
        else:
            return
        if longest > limit:
            raise InputError(
                f"The prompt is too long: about {longest:,} tokens, and {self.settings.name} takes {limit:,}. "
                f"Use fewer examples or columns.{remedy}"
            )

    def answer(self, questions: Sequence[Question]) -> Generator[dict[int, Reply]]:
        """After a fault that stops the run, calls already under way are still collected."""
        waiting = iter(enumerate(questions))
        running: dict[Future[Reply], int] = {}
        fatal: BaseException | None = None
        self._stopping.clear()
        at_once = self.calls_at_once()
        pool = ThreadPoolExecutor(at_once)
        try:
            while True:
                free = 0 if fatal else at_once - len(running)
                running |= {pool.submit(self._ask, question): i for i, question in islice(waiting, free)}
                if not running:
                    break
                replies = {}
                for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    position = running.pop(future)
                    if future.exception() is None:
                        replies[position] = future.result()
                    elif fatal is None:
                        fatal = future.exception()
                        self._stopping.set()
                yield replies
        finally:
            self._stopping.set()
            pool.shutdown(wait=False)
        if fatal:
            raise fatal

    def _ask(self, question: Question) -> Reply:
        started = time.monotonic()
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingFaultError)
            | tenacity.retry_if_result(lambda reply: reply.error is not None),
            stop=self._should_give_up,
            wait=_pause,
            sleep=self._sleep,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            reply = retrying(self._send, question)
            self._failures_in_a_row = 0
        except (PassingFaultError, RejectedError) as fault:
            self._failures_in_a_row += 1
            never_reached = getattr(fault, "unreachable", False) and not self._has_answered
            if never_reached or self._failures_in_a_row >= _FAILURES_THAT_MEAN_AN_OUTAGE:
                raise StoppedError(f"The endpoint is failing ({fault}). Check it, then resume.") from None
            reply = Reply(error=str(fault))
        return replace(reply, seconds=time.monotonic() - started)

    def _should_give_up(self, state: tenacity.RetryCallState) -> bool:
        # A reply that arrived but is unusable was paid for, and tends to come back the same.
        faulted = state.outcome is not None and state.outcome.failed
        return state.attempt_number > (self.settings.retries if faulted else min(self.settings.retries, 2))

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise StoppedError("The run has stopped.")

    def _send(self, question: Question) -> Reply:
        """One try. It is made again at once for as long as a change of parameters may mend it."""
        while True:
            sent = self._parameters.for_question(question)
            try:
                reply = self._post(question, sent)
            except RejectedError as rejection:
                if self._parameters.suit_complaint(sent, question, str(rejection)):
                    continue
                if question.answers and "logprobs" in str(rejection):
                    raise StoppedError(NO_LOGPROBS) from None
                raise
            if not isinstance(reply, StillThinking):
                return reply
            self._parameters.suit_thinking(sent, question)

    def _post(self, question: Question, parameters: dict[str, Any]) -> Reply:
        prompt_tokens = most_tokens(question)
        most = self.settings.cost(prompt_tokens, reply_limit(parameters), cache_write_tokens=prompt_tokens) or 0.0
        with self._budget.reserve(most):
            body = self._client.complete(parameters)
            self._has_answered = True
            reply = read_completion(body, question)
            cost = self.settings.cost(reply.prompt_tokens, reply.completion_tokens, reply.cache_write_tokens)
            self._budget.charge(cost or 0.0)
        return reply


def _pause(state: tenacity.RetryCallState) -> float:
    if state.outcome is None or not state.outcome.failed:
        return 0.0
    asked = getattr(state.outcome.exception(), "wait", None)
    return _BACKOFF(state) if asked is None else asked
