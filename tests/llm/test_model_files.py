"""A model's settings, tokenizer and chat template, read without transformers and checked against it."""

import json
from pathlib import Path

import pytest
import transformers
from huggingface_hub import snapshot_download
from jinja2 import TemplateError
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers.utils.chat_template_utils import render_jinja_template

from creditbench.llm.libraries import NeedsTorchError
from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.chat_template import render_chat
from creditbench.llm.runtimes.local.host import open_model
from creditbench.llm.runtimes.local.on_onnx import OnnxModel
from creditbench.llm.runtimes.local.on_torch import TorchModel
from creditbench.llm.runtimes.local.quantized.shape import ARCHITECTURES, EMBEDDING, read_shape
from creditbench.weights.files import SMALL_FILES

TEXTS = [
    "Age: 35\nIncome:  1,200.50\n\n12 months , late ?",
    " Città di Perù, 借款人 ñ e\u0301 🙂\t\r\n",
    "</s><s> <|im_end|><|end_of_text|><|start_of_role|><|eot_id|><extra><late>",
    "",
]
TEMPLATE = "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}\n{% endfor %}reply:"
NAMED = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}


def write(folder, **files):
    for name, entries in files.items():
        (folder / f"{name}.json").write_text(json.dumps(entries))


def write_tokenizer(folder, by_byte):
    """With steps of its own, which transformers replaces for some classes, and a limit that it ignores."""
    tokenizer = Tokenizer(models.BPE())
    if by_byte:
        by_digit = pre_tokenizers.Digits(individual_digits=True)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([by_digit, pre_tokenizers.ByteLevel(add_prefix_space=False)])
        tokenizer.decoder = decoders.ByteLevel()
    else:
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.Fuse(), decoders.Strip(" ", 1)])
    trainer = trainers.BpeTrainer(vocab_size=150, special_tokens=["<unk>", "<s>", "</s>"], show_progress=False)
    tokenizer.train_from_iterator([*TEXTS[:2], "system user assistant reply Answer Yes No"], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    tokenizer.enable_truncation(5)
    tokenizer.save(str(folder / "tokenizer.json"))


def assert_read_as_by_transformers(folder):
    ours = OnnxModel(folder, is_rounded=True)
    on_torch = TorchModel(folder, "cpu", "float32")
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    assert ours.tokenizer.format.named_tokens == theirs.special_tokens_map
    assert ours.context_tokens == on_torch.context_tokens
    assert theirs.eos_token_id in ours.stop_ids
    assert ours.tokenizer.line_end_ids == {n for n in range(len(theirs)) if "\n" in theirs.decode([n])}
    control_tokens = [token.content for token in theirs.added_tokens_decoder.values() if token.special]
    for text in TEXTS:
        harmless = text
        for token in control_tokens:
            harmless = harmless.replace(token, f"{token[0]} {token[1:]}")
        for roles in (["user"], ["system", "user"], ["system", "user", "assistant", "user"]):
            question = Question([{"role": role, "content": text} for role in roles], "text", lead="So")
            expected = expected_ids(theirs, [{"role": role, "content": harmless} for role in roles])
            assert ours.tokenizer.encode([question]) == [expected]
            assert on_torch.tokenizer.encode([question]) == [expected]
            assert ours.tokenizer.decode(expected) == theirs.decode(expected, skip_special_tokens=True)


def expected_ids(tokenizer, messages):
    if tokenizer.chat_template is None:
        turns = [f"Answer: {m['content']}" if m["role"] == "assistant" else m["content"] for m in messages]
        return tokenizer.encode("\n".join([*turns, "Answer: So"]))
    # The two ways in which the published templates write today's date.
    template = tokenizer.get_chat_template().replace("strftime_now('%B %d, %Y')", "'July 01, 2025'")
    template = template.replace('strftime_now("%d %B %Y")', "'01 July 2025'")
    text = tokenizer.apply_chat_template(
        messages, chat_template=template, tokenize=False, add_generation_prompt=True, enable_thinking=False
    )
    return tokenizer.encode(text + "So", add_special_tokens=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["ibm-granite/granite-3.3-2b-instruct", "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM3-3B"]
)
def test_a_published_model_gets_the_tokens_that_transformers_gives(name):
    folder = Path(snapshot_download(name, allow_patterns=SMALL_FILES, ignore_patterns="*/*"))
    assert_read_as_by_transformers(folder)
    assert_shape_as_by_transformers(folder)


@pytest.mark.parametrize(
    ("model_type", "by_byte", "settings"),
    [
        ("llama", True, {"tokenizer_class": "GPT2Tokenizer", "chat_template": TEMPLATE}),
        ("granite", True, {"tokenizer_class": "GPT2Tokenizer", "chat_template": TEMPLATE} | NAMED),
        ("llama", True, {"tokenizer_class": "LlamaTokenizerFast", "chat_template": TEMPLATE} | NAMED),
        ("llama", False, {"tokenizer_class": "LlamaTokenizer", "chat_template": TEMPLATE}),
        ("llama", False, {"tokenizer_class": "LlamaTokenizer", "chat_template": TEMPLATE, "legacy": True}),
        ("llama", False, {"tokenizer_class": "LlamaTokenizer", "add_bos_token": False}),
        ("llama", False, {"tokenizer_class": "LlamaTokenizer", "add_prefix_space": False}),
        (
            "smollm3",
            True,
            {
                "tokenizer_class": "PreTrainedTokenizerFast",
                "chat_template": [{"name": "tool_use", "template": "no"}, {"name": "default", "template": TEMPLATE}],
                "eos_token": {"__type": "AddedToken", "content": "</s>"},
                "additional_special_tokens": ["<extra>"],
                "added_tokens_decoder": {"900": {"content": "<late>", "special": True}},
            },
        ),
    ],
)
def test_each_way_to_save_a_tokenizer_gives_the_tokens_that_transformers_gives(model_type, by_byte, settings, tmp_path):
    write_tokenizer(tmp_path, by_byte)
    write(tmp_path, config={"model_type": model_type}, tokenizer_config=settings)
    assert_read_as_by_transformers(tmp_path)


def assert_shape_as_by_transformers(folder):
    config = transformers.AutoConfig.from_pretrained(folder)
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    shape = read_shape(folder)
    assert shape.rope["rope_theta"] == config.rope_parameters["rope_theta"]
    expected = {
        "layers": config.num_hidden_layers,
        "mlp_width": config.intermediate_size,
        "heads": config.num_attention_heads,
        "key_heads": config.num_key_value_heads,
        "head_size": head_size,
        "context_tokens": config.max_position_embeddings,
        "norm_epsilon": config.rms_norm_eps,
        "layers_with_rope": tuple(map(bool, getattr(config, "no_rope_layers", [1] * config.num_hidden_layers))),
        "output_weight": EMBEDDING if config.tie_word_embeddings else "lm_head.weight",
        "embedding_multiplier": getattr(config, "embedding_multiplier", 1),
        "query_multiplier": getattr(config, "attention_multiplier", head_size**-0.5),
        "residual_multiplier": getattr(config, "residual_multiplier", 1),
        "logits_scaling": getattr(config, "logits_scaling", 1),
    }
    assert {name: getattr(shape, name) for name in expected} == expected


@pytest.mark.parametrize("model_type", ARCHITECTURES)
@pytest.mark.parametrize(
    "stated",
    [
        {},
        {"rope_theta": 500, "rope_scaling": None, "num_key_value_heads": None, "head_dim": 16},
        {"rope_parameters": {"rope_type": "default", "rope_theta": 70.0}, "tie_word_embeddings": True},
    ],
)
def test_what_a_config_leaves_out_is_filled_in_as_by_transformers(model_type, stated, tmp_path):
    write(tmp_path, config={"model_type": model_type} | stated)
    assert_shape_as_by_transformers(tmp_path)


def test_a_template_has_what_transformers_gives_it():
    template = """
    {% set seen = namespace(count=0) %}
    {% for message in messages %}
        {% if loop.index > 2 %}{% break %}{% endif %}
        {% set seen.count = seen.count + 1 %}
        {% generation %}{{ message | tojson }}{% endgeneration %}
    {% endfor %}
    {{ dict(b=seen.count, a=tools) | tojson(indent=1) }} {{ documents is none }} {{ strftime_now is defined }}
    """
    messages = [{"role": "user", "content": "<é> & {{ 1 }}"}] * 3
    assert render_chat(template, messages, {}) == render_jinja_template([messages], chat_template=template)[0][0]


@pytest.mark.parametrize(
    "template", ["{{ messages.__class__.__mro__ }}", "{{ messages.pop() }}", "{{ namespace(_hidden=1) }}"]
)
def test_a_template_stays_in_the_sandbox(template):
    with pytest.raises(TemplateError):
        render_chat(template, [{"role": "user", "content": "Hello"}], {})


@pytest.mark.parametrize(
    ("files", "error", "cause"),
    [
        ({"config": {}}, ValueError, "no config.json that names a model_type"),
        ({"config": {"model_type": "llama", "hidden_size": "wide"}}, ValueError, "bad hidden_size"),
        ({"config": {"model_type": "llama", "rope_scaling": {"type": "linear"}}}, NeedsTorchError, r"\[torch\]"),
        ({"tokenizer": {}}, NeedsTorchError, "no tokenizer.json"),
        ({"tokenizer": {"model": 1}}, ValueError, "tokenizer.json cannot be read"),
        ({"tokenizer_config": []}, ValueError, "tokenizer_config.json cannot be read"),
        ({"tokenizer_config": {"tokenizer_class": "Qwen2Tokenizer"}}, NeedsTorchError, "Qwen2Tokenizer"),
        ({"tokenizer_config": {"chat_template": "{% if %}"}}, ValueError, "chat template cannot be read"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused_with_the_cause(files, error, cause, tmp_path):
    write_tokenizer(tmp_path, by_byte=True)
    write(tmp_path, **{"config": {"model_type": "llama"}} | files)
    with pytest.raises(error, match=cause):
        open_model(tmp_path, "cpu", "int8").count_tokens([Question([{"role": "user", "content": "Age"}], "text")])


@pytest.mark.parametrize(
    ("model_type", "device", "dtype", "has_gpu", "backend"),
    [
        ("llama", "auto", "float32", False, OnnxModel),
        ("llama", "auto", "float32", True, TorchModel),
        ("llama", "cpu", "float32", True, OnnxModel),
        ("llama", "auto", "int8", True, OnnxModel),
        ("llama", "cpu", "bfloat16", False, TorchModel),
        ("gpt2", "cpu", "float32", False, TorchModel),
    ],
)
def test_torch_runs_only_what_onnx_runtime_cannot(model_type, device, dtype, has_gpu, backend, tmp_path, monkeypatch):
    monkeypatch.setattr("creditbench.llm.runtimes.local.on_torch.best_device", lambda: "cuda" if has_gpu else "cpu")
    write_tokenizer(tmp_path, by_byte=True)
    write(tmp_path, config={"model_type": model_type}, tokenizer_config={"tokenizer_class": "GPT2Tokenizer"})
    assert type(open_model(tmp_path, device, dtype)) is backend
