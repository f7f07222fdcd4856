"""HTTP to one server. Every reply has a deadline and a size limit as a whole."""

import asyncio
import ssl
import threading
from collections.abc import AsyncIterator, Awaitable
from functools import cache
from typing import Any

import httpx2
import openai

from creditbench.errors import StoppedError
from creditbench.llm.runtimes.endpoint.faults import PassingFaultError, RejectedError, classify
from creditbench.llm.settings import LLMSettings

_LARGEST_REPLY = 4_000_000
_SECONDS_FOR_A_LOOKUP = 5.0


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """A blocking read cannot be ended from outside, but a task can. So all requests run as tasks on this loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class _LimitedBody(httpx2.AsyncByteStream):
    def __init__(self, body: Any) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            size += len(chunk)
            if size > _LARGEST_REPLY:
                raise RejectedError(f"the reply is larger than {_LARGEST_REPLY // 10**6} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()


async def _limit_body(response: httpx2.Response) -> None:
    response.stream = _LimitedBody(response.stream)


def _certificates(settings: LLMSettings) -> ssl.SSLContext | bool:
    """Loading the system's certificates is slow, and plain HTTP to this machine needs none."""
    if settings.is_loopback and settings.url.startswith("http://"):
        # It trusts nobody.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return True


class Client:
    """Its methods raise the errors of `faults.py`, and may be called from any thread."""

    def __init__(self, settings: LLMSettings, key: str) -> None:
        self._settings, self._key = settings, key
        # The limit counts bytes as they arrive, so the server is asked not to compress them.
        headers: dict[str, Any] = {"Accept-Encoding": "identity"}
        if not settings.is_openai:
            headers |= {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._openai = openai.AsyncOpenAI(
            base_url=settings.url,
            # Given no key, the client would send OPENAI_API_KEY to whatever host it is pointed at.
            api_key=key or "none",
            default_headers=headers,
            timeout=None,
            # The client's own retries would also repeat calls on an exhausted quota.
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(
                # A proxy or a redirect would carry the prompt to a host that nobody agreed to.
                trust_env=not settings.is_loopback,
                follow_redirects=False,
                verify=_certificates(settings),
                event_hooks={"response": [_limit_body]},
            ),
        )

    def complete(self, parameters: dict[str, Any]) -> str:
        """The body of a chat completion, unparsed."""
        response = self._run(
            self._openai.chat.completions.with_raw_response.create(**parameters), self._settings.timeout
        )
        return self._redact(response.http_response.text)

    def look_up(self, url: str) -> Any:
        """The JSON at one of the server's addresses, or None if there is none. It sends nobody's data."""
        try:
            seconds = min(self._settings.timeout, _SECONDS_FOR_A_LOOKUP)
            return self._run(self._openai.get(url, cast_to=httpx2.Response), seconds).json()
        except (PassingFaultError, RejectedError, StoppedError, ValueError):
            return None

    def _run(self, request: Awaitable[Any], seconds: float) -> Any:
        try:
            return asyncio.run_coroutine_threadsafe(asyncio.wait_for(request, seconds), _event_loop()).result()
        except TimeoutError:
            raise PassingFaultError("the server did not answer in time") from None
        except openai.APIError as error:
            if isinstance(error.__cause__, RejectedError):
                raise error.__cause__ from None
            raise classify(error, self._settings, self._redact(str(error.body or error.message))[:300]) from None

    def _redact(self, text: str) -> str:
        # A placeholder such as "1" or "none" is no secret, and removing it would corrupt replies.
        if len(self._key) >= 8:
            return text.replace(self._key, "[key]")
        return text
