"""Any causal model on torch, through transformers: for a GPU, or an architecture that the ONNX graph lacks."""

import copy
import inspect
from collections.abc import Generator
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from creditbench.llm.runtimes.local.generation import Decoder, Logits
from creditbench.llm.runtimes.local.prefix_tree import shared_length
from creditbench.llm.runtimes.local.published import PublishedModel
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer

_TRIAL = list(range(10, 18))
# As a share of the logits' spread. Each leaves room for its own rounding.
_TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 0.05}
_MOST_TOKENS_IF_UNSTATED = 2048


def best_device() -> str:
    """CUDA or Apple's GPU if there is one, and else the processor."""
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"


class TorchModel(PublishedModel):
    """It reads the published weights as they are. No code from the model's folder is run."""

    def __init__(self, folder: Path, device: str, dtype: str) -> None:
        self._folder = folder
        self._device = best_device() if device == "auto" else device
        self._dtype = getattr(torch, dtype)
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        template = tokenizer.get_chat_template() if tokenizer.chat_template else None
        chat_tokenizer = ChatTokenizer(tokenizer.backend_tokenizer, template, tokenizer.special_tokens_map)
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False).get_text_config()
        stated = getattr(config, "max_position_embeddings", None)
        super().__init__(folder, chat_tokenizer, stated or min(tokenizer.model_max_length, _MOST_TOKENS_IF_UNSTATED))

    @cached_property
    def decoder(self) -> Decoder:
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            self._folder, dtype=self._dtype, use_safetensors=True, trust_remote_code=False
        )
        return PlainDecoder(model.to(self._device).eval().requires_grad_(False))


class PlainDecoder(Decoder):
    """It uses transformers' own forward pass. The prefix that all prompts share is computed once."""

    def __init__(self, model: Any) -> None:
        self.model = model
        # transformers 5 is renaming this argument, one architecture at a time.
        self._cache_name = "past_key_values"
        if "cache" in inspect.signature(model.forward).parameters:
            self._cache_name = "cache"
        self._prefix: list[int] = []
        self._prefix_cache: Any = None

    @torch.no_grad()
    def log_odds(self, prompts: list[list[int]], answers: list[tuple[int, int]]) -> list[float]:
        self._share_prefix(prompts)
        logits = (self._start(prompt)[0] for prompt in prompts)
        return [float(row[bad] - row[good]) for row, (bad, good) in zip(logits, answers, strict=True)]

    @torch.no_grad()
    def continuations(self, prompts: list[list[int]]) -> Generator[Logits, list[int], None]:
        self._share_prefix(prompts)
        steps = [self._start(prompt) for prompt in prompts]
        while True:
            tokens = yield torch.stack([logits for logits, _ in steps]).cpu().numpy()
            steps = [self._forward([token], cache) for token, (_, cache) in zip(tokens, steps, strict=True)]

    @cached_property
    def _can_share(self) -> bool:
        """Not where a token's state depends on the whole length, or where a copied state gives other logits."""
        positions = getattr(self.model.config, "rope_parameters", None) or {}
        if positions.get("rope_type") in ("dynamic", "longrope"):
            return False
        try:
            resumed = self._forward(_TRIAL[4:], copy.deepcopy(self._forward(_TRIAL[:4], None)[1]))[0]
        except (RuntimeError, TypeError, ValueError):
            return False
        whole = self._forward(_TRIAL, None)[0]
        return bool((resumed - whole).abs().mean() <= _TOLERANCES[self.model.dtype] * whole.std())

    def _share_prefix(self, prompts: list[list[int]]) -> None:
        if not self._can_share:
            return
        shared = shared_length([prompt[:-1] for prompt in prompts])
        prefix = prompts[0][:shared]
        still_fits = bool(self._prefix) and prefix[: len(self._prefix)] == self._prefix
        if not still_fits or len(prefix) > 2 * len(self._prefix):
            self._prefix_cache = self._forward(prefix, None)[1] if prefix else None
            self._prefix = prefix if self._prefix_cache is not None else []

    def _start(self, prompt: list[int]) -> tuple[Tensor, Any]:
        return self._forward(prompt[len(self._prefix) :], copy.deepcopy(self._prefix_cache))

    def _forward(self, tokens: list[int], cache: Any) -> tuple[Tensor, Any]:
        ids = torch.tensor([tokens], device=self.model.device)
        output = self.model(input_ids=ids, use_cache=True, logits_to_keep=1, **{self._cache_name: cache})
        return output.logits[0, -1].float(), output.get("cache", output.get("past_key_values"))
