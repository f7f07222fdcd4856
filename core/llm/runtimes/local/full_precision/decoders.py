"""Loading a model on the best device, behind the fastest decoder that serves its architecture."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM

from creditbench.llm.runtimes.local.full_precision.packed_model import PackedModel, can_pack
from creditbench.llm.runtimes.local.full_precision.plain_decoder import PlainDecoder
from creditbench.llm.runtimes.local.generation import Decoder
from creditbench.llm.runtimes.local.tree_decoder import TreeDecoder


def best_device() -> str:
    """CUDA or Apple's GPU if there is one, and else the processor."""
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"


def load_decoder(folder: str, device: str, dtype: str) -> Decoder:
    """The fastest decoder that suits the model's architecture."""
    model: Any = AutoModelForCausalLM.from_pretrained(
        folder, dtype=getattr(torch, dtype), use_safetensors=True, trust_remote_code=False
    )
    model.to(best_device() if device == "auto" else device).eval().requires_grad_(False)
    if can_pack(model):
        return TreeDecoder(PackedModel(model))
    return PlainDecoder(model)
