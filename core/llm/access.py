"""One person's way to the language models of a study."""

from creditbench.llm.budget import Budget
from creditbench.llm.questions import Progress
from creditbench.llm.session import CallCache, LLMSession, Usage
from creditbench.llm.settings import LLMSettings


class LLMAccess:
    """A session for each model. They share one key, one count of calls and one cost limit in US dollars."""

    def __init__(self, cache: CallCache, progress: Progress, max_cost: float | None) -> None:
        self.usage, self.budget = Usage(), Budget(max_cost)
        self.sessions: dict[LLMSettings, LLMSession] = {}
        self._cache, self._progress = cache, progress
        self._api_key: str | None = None

    def session(self, llm: LLMSettings) -> LLMSession:
        """The same one each time for the same settings."""
        if llm not in self.sessions:
            self.sessions[llm] = LLMSession(llm, self._cache, self._progress, self.usage, self.budget, self._api_key)
        return self.sessions[llm]

    def use_key(self, api_key: str | None) -> None:
        """For all further calls, in place of the environment's."""
        if api_key != self._api_key:
            self._api_key = api_key
            for session in self.sessions.values():
                session.use_key(api_key)
