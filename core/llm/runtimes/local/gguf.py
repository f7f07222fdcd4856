"""A GGUF file, run by llama.cpp's own server inside the model's process."""

import json
import math
import os
import secrets
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import xllamacpp

from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.chat_text import ChatFormat, first_answer_tokens
from creditbench.llm.runtimes.local.models import LocalModel, Scored, Written

# llama.cpp sets the whole context aside at the start, and a model's own limit can need many gigabytes.
_CONTEXT_TOKENS = 8192
# Added to both answers' logits. It leaves their difference as it is, and lifts them above every other token.
_LIFT = 60.0


class GgufModel(LocalModel):
    """Its server listens on the loopback address, behind a key that only this process has."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._key = secrets.token_hex(16)

    @cached_property
    def _server(self) -> Any:
        with self.file.open("rb") as opened:
            if opened.read(4) != b"GGUF":
                raise ValueError(f"{self.file.name} is no GGUF file")
        settings = xllamacpp.CommonParams()
        settings.model.path = str(self.file)
        settings.hostnames, settings.api_keys, settings.ui = ["127.0.0.1"], [self._key], False
        settings.n_ctx, settings.n_parallel, settings.cache_ram_mib = _CONTEXT_TOKENS, 1, 0
        if threads := int(os.environ.get("OMP_NUM_THREADS", 0)):
            settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = threads
        return xllamacpp.Server(settings)

    def _ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self._server.listening_address}/{path}", data, {"Authorization": f"Bearer {self._key}"})
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)

    @cached_property
    def _properties(self) -> dict[str, Any]:
        return self._ask("props")

    @cached_property
    def _format(self) -> ChatFormat:
        template = self._properties["chat_template"]
        named = {name: self._properties.get(name, "") for name in ("bos_token", "eos_token")}
        return ChatFormat(template, named, ChatFormat.control_tokens_in(" ".join([template, *named.values()])))

    def _tokens(self, text: str) -> list[int]:
        return self._ask("tokenize", {"content": text, "add_special": False, "parse_special": True})["tokens"]

    def _complete(self, question: Question, **options: Any) -> Any:
        prompt = self._tokens(self._format.text(question))
        return self._ask("completion", {"prompt": prompt, "cache_prompt": True, **options})

    def load(self) -> None:
        _ = self._server

    def count_tokens(self, questions: Sequence[Question]) -> tuple[list[int], int]:
        counts = [len(self._tokens(self._format.text(question))) for question in questions]
        return counts, self._properties["default_generation_settings"]["n_ctx"]

    def score(self, questions: Sequence[Question]) -> list[Scored]:
        return [self._score(question) for question in questions]

    def _score(self, question: Question) -> Scored:
        bad, good = first_answer_tokens(question, map(self._tokens, self._format.answer_texts(question)))
        result = self._complete(
            question,
            n_predict=1,
            n_probs=2,
            logit_bias=[[bad, _LIFT], [good, _LIFT]],
            post_sampling_probs=True,
            samplers=["temperature"],
            temperature=1,
        )
        shares = {each["id"]: each["prob"] for each in result["completion_probabilities"][0]["top_probs"]}
        # A model that all but rules an answer out leaves it no share, and the call then counts as failed.
        if shares.get(bad) and shares.get(good):
            log_odds = math.log(shares[bad] / shares[good])
        else:
            log_odds = math.nan
        return Scored(log_odds=log_odds, prompt_tokens=result["tokens_evaluated"], completion_tokens=1)

    def write(self, questions: Sequence[Question], most: int, penalty: float) -> Iterator[list[Written]]:
        yield [self._write(question, most, penalty) for question in questions]

    def _write(self, question: Question, most: int, penalty: float) -> Written:
        stop = ["\n"] if question.task == "line" else []
        result = self._complete(question, n_predict=most, temperature=0, repeat_penalty=penalty, stop=stop)
        return Written(
            text=result["content"],
            ended=result["stop_type"] != "limit",
            prompt_tokens=result["tokens_evaluated"],
            completion_tokens=result["tokens_predicted"],
        )
