"""Which model is asked, where, and how."""

import ipaddress
import os
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from creditbench.errors import InputError
from creditbench.llm.abilities import IN_PROCESS, OVER_HTTP, Abilities
from creditbench.options import Options

DEFAULT_MODEL = "local:ibm-granite/granite-3.3-2b-instruct"
DEFAULT_MODEL_SIZE = "5.1 GB, and 2.5 GB more once it is converted"
# The models whose 8-bit scores were measured against float32. Stored runs rely on this, so none is ever removed.
_INT8_UNLESS_TOLD = ("local:ibm-granite/granite-3.3-2b-instruct",)
OPENAI_URL = "https://api.openai.com/v1"
OPENAI_MODEL = "gpt-6-luna"
ENDPOINT_PRESETS = {
    "OpenAI": OPENAI_URL,
    "Ollama": "http://127.0.0.1:11434/v1",
    "llama.cpp": "http://127.0.0.1:8080/v1",
    "vLLM": "http://127.0.0.1:8000/v1",
}
# US dollars per million input and output tokens: starting values that the user can overwrite.
LIST_PRICES = {OPENAI_MODEL: (0.10, 0.50), "gpt-4o-mini": (0.15, 0.60), "gpt-4o-mini-2024-07-18": (0.15, 0.60)}
# From GPT-5.6 on, OpenAI bills a prompt token that it writes to its cache at 1.25 times the input price.
_CACHE_WRITE_SURCHARGE = 0.25


class LLMSettings(Options):
    """`model` is `local:HUB_ID_OR_FOLDER`, `local:FILE.gguf` or `openai:MODEL`. A key is never part of the settings."""

    model: str = DEFAULT_MODEL
    base_url: str | None = None
    mode: Literal["likelihood", "json"] | None = None
    api_key_env: str | None = None
    concurrency: int | None = Field(default=None, ge=1, le=256)
    """None means as many calls at once as suit the server."""
    timeout: float = Field(default=60, gt=0)
    retries: int = Field(default=4, ge=0, le=20)
    context_tokens: int | None = Field(default=None, ge=1)
    price_in: float | None = Field(default=None, ge=0)
    price_out: float | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    dtype: Literal["auto", "int8", "float32", "bfloat16"] = "auto"

    @model_validator(mode="after")
    def _check(self) -> Self:
        kind, _, name = self.model.partition(":")
        if kind not in ("local", "openai") or not name.strip():
            raise InputError(f"The LLM {self.model!r} must be local:HUB_ID_OR_FOLDER, local:FILE.gguf or openai:MODEL.")
        if self.dtype == "int8" and self.device not in ("auto", "cpu"):
            raise InputError(f"int8 runs on the processor, not on {self.device}. Choose another dtype (--dtype).")
        address = urlsplit(self.url)
        if address.username or address.password or address.query:
            raise InputError(
                "The base URL is stored with the run, so it may hold no password or query. "
                "Put a key in the variable CREDITBENCH_API_KEY."
            )
        if address.scheme not in ("http", "https") or not address.hostname:
            raise InputError(f"The base URL {self.url!r} must start with http:// or https://.")
        if self.max_cost is not None and self.prices is None:
            raise InputError(
                f"A cost limit needs the prices of {self.name}: give both the input and the output price "
                "(--price-in, --price-out)."
            )
        return self

    @property
    def destination(self) -> str | None:
        """The address that prompts are sent to, or None where they stay inside Creditbench."""
        if not self.model.startswith("openai:"):
            return None
        return self.url

    @property
    def abilities(self) -> Abilities:
        """What the model's runtime can do."""
        if self.destination:
            return OVER_HTTP
        # Only int8 runs on the same library wherever it runs, so only there can a stored prompt count on this.
        return replace(IN_PROCESS, reads_by_fact=self.precision == "int8")

    @property
    def name(self) -> str:
        """The model without `local:` or `openai:`."""
        return self.model.partition(":")[2]

    @property
    def shown_name(self) -> str:
        """The `name` for a report, which must not tell of this machine's folders."""
        return without_folder(self.model).partition(":")[2]

    @property
    def precision(self) -> str:
        """The arithmetic that a local model runs in. A GGUF file fixes its own."""
        if self.name.lower().endswith(".gguf"):
            return "as in the file"
        if self.dtype != "auto":
            return self.dtype
        if self.model in _INT8_UNLESS_TOLD and self.device in ("auto", "cpu"):
            return "int8"
        return "float32"

    @property
    def task(self) -> Literal["likelihood", "json"]:
        """How an applicant is scored: as stated, or else in the way that suits the runtime."""
        return self.mode or ("likelihood" if self.abilities.continues_replies else "json")

    @property
    def takes_leads(self) -> bool:
        """Whether a score can be read from how the model goes on from given words."""
        return self.abilities.continues_replies and self.task == "likelihood"

    @property
    def url(self) -> str:
        """The endpoint's base URL, which is OpenAI's unless another is given."""
        return (self.base_url or OPENAI_URL).rstrip("/")

    @property
    def is_openai(self) -> bool:
        """Whether the endpoint is OpenAI's own."""
        address = urlsplit(self.url)
        return (address.scheme, address.hostname) == ("https", "api.openai.com")

    @property
    def is_loopback(self) -> bool:
        """Whether the endpoint's address is this machine's."""
        host = urlsplit(self.url).hostname or ""
        try:
            return host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False

    @property
    def is_cloud_model(self) -> bool:
        """Ollama passes such a model's prompts on to its maker's servers."""
        name = self.name.strip().lower()
        return ":" in name and name.endswith((":cloud", "-cloud"))

    @property
    def is_remote(self) -> bool:
        """Whether the address or the name shows another machine. For consent, ask `LLMSession.leaves_machine`."""
        return self.destination is not None and (self.is_cloud_model or not self.is_loopback)

    @property
    def prices(self) -> tuple[float, float] | None:
        """US dollars for a million input tokens and a million output tokens; None if either is unknown."""
        if not self.abilities.is_metered:
            return 0.0, 0.0
        price_in, price_out = LIST_PRICES.get(self.name, (None, None))
        if self.price_in is not None:
            price_in = self.price_in
        if self.price_out is not None:
            price_out = self.price_out
        if price_in is None or price_out is None:
            return None
        return (price_in, price_out)

    def cost(self, prompt_tokens: float, completion_tokens: float, cache_write_tokens: float = 0) -> float | None:
        """US dollars, or None where the prices are not known. The tokens written to a cache are among the prompt's."""
        if self.prices is None:
            return None
        billed_as_input = prompt_tokens + _CACHE_WRITE_SURCHARGE * cache_write_tokens
        return (billed_as_input * self.prices[0] + completion_tokens * self.prices[1]) / 1e6


def without_folder(model: str) -> str:
    """Cut a local model's whole path to its last part, for what leaves this machine. Other names stay as they are.

    >>> without_folder("local:/home/risk/granite"), without_folder("local:maker/granite")
    ('local:./granite', 'local:maker/granite')
    """
    kind, _, name = model.partition(":")
    # A Windows path takes either kind of slash.
    path = PureWindowsPath(name)
    if kind == "local" and path.name and (path.anchor or name.startswith("~")):
        return f"local:./{path.name}"
    return model


def key_variable(settings: LLMSettings) -> str:
    """The environment variable that the key is read from.

    OPENAI_API_KEY goes to OpenAI alone, unless the user names that variable for another host.
    """
    if settings.api_key_env:
        return settings.api_key_env
    if settings.is_openai and not os.environ.get("CREDITBENCH_API_KEY"):
        return "OPENAI_API_KEY"
    return "CREDITBENCH_API_KEY"


def check_key_variable(name: str | None) -> None:
    """A key looks like a variable's name, and the name is stored. So it must be set, and a refusal never repeats it."""
    if name is not None and not os.environ.get(name):
        raise InputError(
            "The key's variable (--api-key-env) is not set. Give the name of an environment variable that holds "
            "the key, never the key itself."
        )
