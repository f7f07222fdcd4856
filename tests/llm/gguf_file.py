"""Writing a Llama or Granite checkpoint as a GGUF file, to test against llama.cpp with the very same weights."""

import json

import gguf
import numpy as np

from creditbench.llm.runtimes.local.quantized.checkpoint import Checkpoint
from creditbench.llm.runtimes.local.quantized.shape import EMBEDDING

LAYER_WEIGHTS = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}
SPLITTERS = {"llama": "smollm", "granite": "refact"}


def write_gguf(folder, path, kind="F16"):
    """For a model whose output weights are its embeddings. `kind` is a type such as F16, Q8_0 or Q4_0."""
    checkpoint, config = Checkpoint(folder), json.loads((folder / "config.json").read_bytes())
    shape, writer = checkpoint.shape, gguf.GGUFWriter(path, config["model_type"])
    describe_shape(writer, shape, config)
    describe_tokenizer(writer, folder, config)

    def add(name, weight, kind):
        kind = gguf.GGMLQuantizationType[kind if weight.ndim == 2 else "F32"]
        writer.add_tensor(f"{name}.weight", gguf.quants.quantize(weight, kind), raw_dtype=kind)

    add("token_embd", checkpoint.tensor(EMBEDDING), "F16" if kind == "F16" else "Q8_0")
    add("output_norm", checkpoint.tensor("model.norm.weight"), kind)
    # llama.cpp turns neighbouring channels together, where transformers pairs the two halves of a head.
    paired = np.arange(shape.head_size).reshape(2, -1).T.ravel()
    for layer in range(shape.layers):
        for name, source in LAYER_WEIGHTS.items():
            weight = checkpoint.tensor(f"model.layers.{layer}.{source}.weight")
            if name in ("attn_q", "attn_k"):
                weight = weight.reshape(-1, shape.head_size, weight.shape[1])[:, paired].reshape(weight.shape)
            add(f"blk.{layer}.{name}", weight, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def describe_shape(writer, shape, config):
    writer.add_block_count(shape.layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(shape.mlp_width)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.key_heads)
    writer.add_layer_norm_rms_eps(shape.norm_epsilon)
    writer.add_rope_freq_base(shape.rope["rope_theta"])
    if config["model_type"] == "granite":
        writer.add_embedding_scale(shape.embedding_multiplier)
        writer.add_attention_scale(shape.query_multiplier)
        writer.add_residual_scale(shape.residual_multiplier)
        writer.add_logit_scale(shape.logits_scaling)


def describe_tokenizer(writer, folder, config):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(SPLITTERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((folder / "tokenizer_config.json").read_bytes())["chat_template"])
