"""The model's process: one JSON request a line in, one JSON response a line out."""

import json
import os
import sys
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from creditbench.extras import TORCH
from creditbench.llm.libraries import NeedsTorchError, library_for, loading
from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.models import LocalModel, Written

_LOWEST_RANK_CORRELATION = 0.99
_FEWEST_PROMPTS_TO_RANK = 16


def open_model(path: Path, device: str, dtype: str) -> LocalModel:
    """The model at this path. Its weights are not loaded yet, and only the libraries that it needs are imported.

    A folder runs on ONNX Runtime, unless the settings or the model need torch, or torch has a GPU to run float32 on.
    """
    if path.is_file():
        with loading("xllamacpp"):
            from creditbench.llm.runtimes.local.gguf import GgufModel
        return GgufModel(path)
    may_use_torch = dtype == "float32" and TORCH.is_installed
    if library_for(dtype, device) == "onnxruntime" and not (may_use_torch and device == "auto" and _has_gpu()):
        with loading("onnxruntime"):
            from creditbench.llm.runtimes.local.on_onnx import OnnxModel
        try:
            return OnnxModel(path, is_rounded=dtype == "int8")
        except NeedsTorchError:
            if not may_use_torch:
                raise
    return open_reference(path, device, dtype)


def open_reference(folder: Path, device: str, dtype: str = "float32") -> LocalModel:
    """The model on torch, which needs no conversion. In float32, it is what bfloat16 is checked against."""
    with loading("torch"):
        from creditbench.llm.runtimes.local.on_torch import TorchModel
    return TorchModel(folder, device, dtype)


def _has_gpu() -> bool:
    with loading("torch"):
        from creditbench.llm.runtimes.local.on_torch import best_device
    return best_device() != "cpu"


class Host:
    """Answers requests. Every response but the last to a request holds the key `partial`."""

    def __init__(self, path: str, device: str, dtype: str) -> None:
        self.path, self.device, self.dtype = Path(path), device, dtype

    @cached_property
    def model(self) -> LocalModel:
        """Opened within a request, so that a failure is answered like any other."""
        return open_model(self.path, self.device, self.dtype)

    def respond(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Carry out one request from the parent process."""
        questions = [Question(**fields) for fields in request["questions"]]
        match request["action"]:
            case "prepare":
                yield from ({"partial": steps} for steps in self.model.prepare())
                yield {}
            case "count":
                tokens, limit = self.model.count_tokens(questions)
                yield {"tokens": tokens, "limit": limit}
            case "check_precision":
                yield self._check_precision(questions)
            case "score":
                self.model.load()
                started = time.monotonic()
                yield {"results": self.model.score(questions), "seconds": time.monotonic() - started}
            case action:
                written: list[Written] = []
                for written in self.model.write(questions, request["max_new_tokens"], request["penalty"]):
                    if action == "stream":
                        yield {"partial": written[0]["text"]}
                yield {"results": written}

    def _check_precision(self, questions: list[Question]) -> dict[str, Any]:
        """Applicants differ by a fraction of a logit, which rounding can drown."""
        if len(questions) < _FEWEST_PROMPTS_TO_RANK:
            return {}
        from scipy.stats import spearmanr

        exact = [result["log_odds"] for result in open_reference(self.path, self.device).score(questions)]
        rounded = [result["log_odds"] for result in self.model.score(questions)]
        agreement = float(spearmanr(exact, rounded).statistic)
        if agreement >= _LOWEST_RANK_CORRELATION:
            return {"rank_correlation": agreement}
        return {
            "error": f"on these prompts {self.dtype} keeps a rank correlation of only {agreement:.3f} with "
            f"float32, and {_LOWEST_RANK_CORRELATION} is required. Use float32."
        }


def serve(host: Host) -> None:
    """Answer until the other process closes the pipe."""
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
