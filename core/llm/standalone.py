"""Sessions for estimators that are used on their own, outside any store."""

from collections.abc import Sequence
from functools import cache

from creditbench.llm.questions import Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.llm.settings import LLMSettings


class CallsInMemory:
    """A `CallCache` that keeps replies, and no prompt, for as long as it lives."""

    def __init__(self) -> None:
        self._replies: dict[str, Reply] = {}

    def get(self, keys: Sequence[str]) -> dict[str, Reply]:
        """The replies that it holds."""
        return {key: self._replies[key] for key in keys if key in self._replies}

    def put(self, model: dict[str, str], made: Sequence[tuple[str, Question, Reply]]) -> None:
        """Keep the successful replies."""
        self._replies |= {key: reply for key, _, reply in made if reply.error is None}


def session_for(llm: LLMSession | str, base_url: str | None) -> LLMSession:
    """A model's name gets one session that lasts as long as the process, so that folds repeat no call."""
    if isinstance(llm, LLMSession):
        return llm
    return _shared_session(LLMSettings(model=llm, base_url=base_url))


@cache
def _shared_session(settings: LLMSettings) -> LLMSession:
    return LLMSession(settings, CallsInMemory())
