"""Any OpenAI-compatible chat endpoint."""

import os
import re
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import openai
import tenacity

from creditbench.errors import InputError, StoppedError
from creditbench.llm.budget import Budget
from creditbench.llm.questions import Question, Reply
from creditbench.llm.runtimes.endpoint.faults import PassingFaultError, RejectedError, classify
from creditbench.llm.runtimes.endpoint.replies import NO_LOGPROBS, read_completion
from creditbench.llm.settings import LLMSettings
from creditbench.llm.tokens import MAX_REPLY_TOKENS, estimated_tokens, most_tokens

# What to send in place of a parameter that a server rejects; None means to go without.
_FALLBACKS = {
    "max_tokens": "max_completion_tokens",
    "max_completion_tokens": None,
    "temperature": None,
    "response_format": None,
    "store": None,
}
_FAILURES_THAT_MEAN_AN_OUTAGE = 25
_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=20) + tenacity.wait_random(0, 0.25)


def _is_openai(settings: LLMSettings) -> bool:
    address = urlsplit(settings.url)
    return (address.scheme, address.hostname) == ("https", "api.openai.com")


def key_from_environment(settings: LLMSettings) -> str | None:
    """OPENAI_API_KEY goes to OpenAI alone, unless the user names that variable for another host."""
    if settings.api_key_env:
        return os.environ.get(settings.api_key_env)
    own_key = os.environ.get("CREDITBENCH_API_KEY")
    return own_key or (os.environ.get("OPENAI_API_KEY") if _is_openai(settings) else None)


class EndpointRuntime:
    def __init__(self, settings: LLMSettings, budget: Budget, api_key: str | None = None) -> None:
        self.settings = settings
        self.adjustments: list[str] = []
        self._budget = budget
        self._key = (api_key or key_from_environment(settings) or "").strip()
        self._replaced: dict[str, str | None] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._failures_in_a_row = 0
        self._has_answered = False
        account: dict[str, Any] = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._client = openai.OpenAI(
            base_url=settings.url,
            # Given no key, the client would send OPENAI_API_KEY to whatever host it is pointed at.
            api_key=self._key or "none",
            default_headers=None if _is_openai(settings) else account,
            timeout=settings.timeout,
            # The client's own retries would also repeat calls on an exhausted quota.
            max_retries=0,
        )

    def pending_download(self) -> None:
        """A server holds its own model."""

    def identity(self) -> dict[str, str]:
        return {"model": self.settings.model, "base_url": self.settings.url}

    def check(self, questions: Sequence[Question]) -> None:
        if not self._key and _is_openai(self.settings):
            raise StoppedError("OpenAI needs an API key. Set OPENAI_API_KEY, then resume.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise StoppedError("The API key holds characters that no key has. Paste it again, then resume.")
        longest = max(map(estimated_tokens, questions))
        if self.settings.context_tokens and longest > self.settings.context_tokens:
            raise InputError(
                f"The prompt is too long: about {longest:,} tokens, and {self.settings.name} takes "
                f"{self.settings.context_tokens:,}. Use fewer examples or columns."
            )

    def answer(self, questions: Sequence[Question]) -> Generator[dict[int, Reply]]:
        """After a fault that stops the run, calls already under way are still collected."""
        waiting = iter(enumerate(questions))
        running: dict[Future[Reply], int] = {}
        fatal: BaseException | None = None
        self._stopping.clear()
        pool = ThreadPoolExecutor(self.settings.concurrency)
        try:
            while True:
                free = 0 if fatal else self.settings.concurrency - len(running)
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
        while True:
            parameters = self._parameters(question)
            try:
                return self._post(question, parameters)
            except RejectedError as rejection:
                if question.answers and "logprobs" in str(rejection):
                    raise StoppedError(NO_LOGPROBS) from None
                if not self._adjust(parameters, str(rejection)):
                    raise

    def _post(self, question: Question, parameters: dict[str, Any]) -> Reply:
        most = self.settings.cost(most_tokens(question), MAX_REPLY_TOKENS[question.task]) or 0.0
        with self._budget.reserve(most):
            try:
                response = self._client.chat.completions.with_raw_response.create(**parameters)
            except openai.APIError as error:
                detail = self._redact(str(error.body or error.message))[:300]
                raise classify(error, self.settings.url, detail) from None
            self._has_answered = True
            reply = read_completion(self._redact(response.http_response.text), question)
            self._budget.charge(self.settings.cost(reply.prompt_tokens, reply.completion_tokens) or 0.0)
        return reply

    def _parameters(self, question: Question) -> dict[str, Any]:
        parameters: dict[str, Any] = {
            "model": self.settings.name,
            "messages": question.messages,
            "temperature": 0,
            "max_tokens": MAX_REPLY_TOKENS[question.task],
        }
        if question.task == "json":
            parameters["response_format"] = {"type": "json_object"}
        if question.answers:
            parameters |= {"logprobs": True, "top_logprobs": 20}
        if _is_openai(self.settings):
            parameters["store"] = False
        with self._lock:
            for name, replacement in self._replaced.items():
                if name in parameters:
                    value = parameters.pop(name)
                    parameters |= {replacement: value} if replacement else {}
        return parameters

    def _adjust(self, sent: dict[str, Any], complaint: str) -> bool:
        """Drop or rename the parameter that the complaint names. False if it names none."""
        named = [name for name in _FALLBACKS if name in sent and re.search(rf"\b{name}\b", complaint)]
        if not named:
            return False
        name, replacement = named[0], _FALLBACKS[named[0]]
        if name == "max_completion_tokens" and self.settings.max_cost is not None:
            raise StoppedError("The server takes no limit on a reply's length, so a cost limit cannot hold.")
        with self._lock:
            if name not in self._replaced:
                self._replaced[name] = replacement
                self.adjustments.append(f"{name} sent as {replacement}" if replacement else f"{name} dropped")
        return True

    def _redact(self, text: str) -> str:
        # A placeholder such as "1" or "none" is no secret, and removing it would corrupt replies.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _pause(state: tenacity.RetryCallState) -> float:
    if state.outcome is None or not state.outcome.failed:
        return 0.0
    asked = getattr(state.outcome.exception(), "wait", None)
    return _BACKOFF(state) if asked is None else asked
