"""The model's process: one JSON request a line in, one JSON response a line out."""

import json
import os
import sys
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from scipy.stats import spearmanr

from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.full_precision.decoders import load_decoder
from creditbench.llm.runtimes.local.generation import Decoder, generate
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer

_LOWEST_RANK_CORRELATION = 0.99
_FEWEST_PROMPTS_TO_RANK = 16


class Host:
    def __init__(self, folder: str, device: str, dtype: str) -> None:
        self.folder, self.device, self.dtype = folder, device, dtype

    @cached_property
    def tokenizer(self) -> ChatTokenizer:
        return ChatTokenizer(self.folder)

    @cached_property
    def decoder(self) -> Decoder:
        return load_decoder(self.folder, self.device, self.dtype)

    def respond(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        questions = [Question(**fields) for fields in request["questions"]]
        prompts = self.tokenizer.encode(questions)
        action = request["action"]
        if action == "count":
            yield {"tokens": [len(prompt) for prompt in prompts], "limit": self.tokenizer.context_tokens}
        elif action == "check_precision":
            yield self._check_precision(questions, prompts)
        elif action == "score":
            decoder, started = self.decoder, time.monotonic()
            log_odds = decoder.log_odds(prompts, [self.tokenizer.answer_ids(q) for q in questions])
            results = [
                {"log_odds": value, "prompt_tokens": len(prompt), "completion_tokens": 1}
                for value, prompt in zip(log_odds, prompts, strict=True)
            ]
            yield {"results": results, "seconds": time.monotonic() - started}
        else:
            yield from self._generate(prompts, request["max_new_tokens"], stream=action == "stream")

    def _generate(self, prompts: list[list[int]], most: int, stream: bool) -> Iterator[dict[str, Any]]:
        written: list[list[int]] = []
        for written in generate(self.decoder, prompts, self.tokenizer.stop_ids, most):
            if stream:
                yield {"partial": self.tokenizer.decode(written[0])}
        yield {
            "results": [
                {
                    "text": self.tokenizer.decode(tokens),
                    "ended": tokens[-1] in self.tokenizer.stop_ids,
                    "prompt_tokens": len(prompt),
                    "completion_tokens": len(tokens),
                }
                for prompt, tokens in zip(prompts, written, strict=True)
            ]
        }

    def _check_precision(self, questions: list[Question], prompts: list[list[int]]) -> dict[str, Any]:
        """Applicants differ by a fraction of a logit, which rounding can drown."""
        if len(prompts) < _FEWEST_PROMPTS_TO_RANK:
            return {}
        answers = [self.tokenizer.answer_ids(question) for question in questions]
        exact = load_decoder(self.folder, self.device, "float32").log_odds(prompts, answers)
        agreement = float(spearmanr(exact, self.decoder.log_odds(prompts, answers)).statistic)
        if agreement >= _LOWEST_RANK_CORRELATION:
            return {"rank_correlation": agreement}
        return {
            "error": f"on these prompts {self.dtype} keeps a rank correlation of only {agreement:.3f} with "
            f"float32, and {_LOWEST_RANK_CORRELATION} is required. Use float32."
        }


def serve(host: Host) -> None:
    # Libraries print; keep the pipe for responses alone.
    responses = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        try:
            for response in host.respond(json.loads(line)):
                print(json.dumps(response), file=responses, flush=True)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            print(json.dumps({"error": cause}), file=responses, flush=True)


if __name__ == "__main__":
    serve(Host(*sys.argv[1:]))
