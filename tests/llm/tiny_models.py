"""Tiny models with random weights, saved as their makers would publish them."""

import torch
import transformers

from creditbench.llm.runtimes.local.quantized.checkpoint import Checkpoint
from creditbench.llm.runtimes.local.quantized.model import QuantizedModel
from creditbench.llm.runtimes.local.tree_decoder import TreeDecoder
from creditbench.weights.conversion import convert

SIZES = {"vocab_size": 50, "hidden_size": 128, "intermediate_size": 192, "num_hidden_layers": 4, "pad_token_id": 0}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.08}
GRANITE = {"embedding_multiplier": 3.0, "attention_multiplier": 0.1, "residual_multiplier": 0.5, "logits_scaling": 2.0}


def published(architecture, folder):
    torch.manual_seed(0)
    extras = GRANITE if architecture == "granite" else {}
    config = transformers.AutoConfig.for_model(architecture, **SIZES, **HEADS, **extras)
    model = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    model.bfloat16().save_pretrained(folder, max_shard_size="300KB")
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)


def quantized(folder, is_rounded=True):
    list(convert(Checkpoint(folder), folder / "int8", is_rounded))
    return TreeDecoder(QuantizedModel(Checkpoint(folder), folder / "int8", is_rounded))
