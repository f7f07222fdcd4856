"""Reading a published model's tokenizer and chat template, with the same result as transformers gives."""

import json
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer

from creditbench.llm.libraries import NeedsTorchError
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer
from creditbench.weights.files import read_json

_READ_AS_SAVED = ("", "PreTrainedTokenizer", "TokenizersBackend")
# The named tokens that each of the other tokenizer classes has, unless its files say otherwise.
_DEFAULT_TOKENS = {
    "GPT2Tokenizer": dict.fromkeys(["bos_token", "eos_token", "unk_token"], "<|endoftext|>"),
    "LlamaTokenizer": {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"},
}


def read_vocabulary(folder: Path) -> ChatTokenizer:
    """Raises ValueError for damaged files, and NeedsTorchError for a tokenizer that only transformers can build."""
    saved = read_json(folder / "tokenizer.json")
    if not saved:
        raise NeedsTorchError("its folder has no tokenizer.json")
    settings = read_json(folder / "tokenizer_config.json")
    if "added_tokens_decoder" not in settings:
        settings |= read_json(folder / "special_tokens_map.json")
    kind = _tokenizer_class(read_json(folder / "config.json"), settings, saved)
    named_tokens = _named_tokens(_DEFAULT_TOKENS.get(kind, {}) | settings)
    try:
        tokenizer = Tokenizer.from_str(json.dumps(saved | _steps_of_class(kind, settings)))
    # The library raises no narrower kind.
    except Exception as error:
        raise ValueError(f"its tokenizer.json cannot be read: {error}") from error
    _add_tokens(tokenizer, settings, named_tokens)
    return ChatTokenizer(tokenizer, _chat_template(folder, settings), named_tokens)


def _tokenizer_class(config: dict[str, Any], settings: dict[str, Any], saved: dict[str, Any]) -> str:
    """The class that transformers would build, or "" where it takes tokenizer.json as it is."""
    kind = (settings.get("tokenizer_class") or config.get("tokenizer_class") or "").removesuffix("Fast")
    is_mislabelled = kind == "LlamaTokenizer" and "ByteLevel" in json.dumps(saved.get("pre_tokenizer"))
    if config.get("model_type") == "granite" or kind in _READ_AS_SAVED or is_mislabelled:
        return ""
    if kind not in _DEFAULT_TOKENS:
        raise NeedsTorchError(f"its tokenizer is a {kind}, which only transformers can build")
    return kind


def _steps_of_class(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The steps that a tokenizer class puts in place of those in tokenizer.json.

    They cut some texts differently. A prompt must have the same tokens on ONNX Runtime as on torch, because
    both store their replies under one key.
    """
    if kind == "GPT2Tokenizer":
        add_space = bool(settings.get("add_prefix_space"))
        by_byte = {"type": "ByteLevel", "add_prefix_space": add_space, "trim_offsets": True}
        return {"normalizer": None, "pre_tokenizer": by_byte, "decoder": by_byte}
    if kind == "LlamaTokenizer":
        return _steps_of_llama(settings)
    return {}


def _steps_of_llama(settings: dict[str, Any]) -> dict[str, Any]:
    """It writes a space as "▁", and as a rule puts one before the text, which decoding takes off again."""
    decoders: list[dict[str, Any]] = [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
    ]
    where = "never"
    if settings.get("add_prefix_space") is not False:
        where = "always" if settings.get("legacy") else "first"
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {
        "normalizer": None,
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": where, "split": False},
        "decoder": {"type": "Sequence", "decoders": decoders},
    }


def _named_tokens(settings: dict[str, Any]) -> dict[str, str]:
    """A token is saved as its text, or as a record that holds the text."""
    named = {}
    for name, token in settings.items():
        text = token.get("content") if isinstance(token, dict) else token
        if name.endswith("_token") and isinstance(text, str):
            named[name] = text
    return named


def _add_tokens(tokenizer: Tokenizer, settings: dict[str, Any], named_tokens: dict[str, str]) -> None:
    """The settings may list control tokens that tokenizer.json lacks."""
    listed = settings.get("added_tokens_decoder", {})
    tokenizer.add_tokens([AddedToken(**listed[number]) for number in sorted(listed, key=int)])
    known = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
    unnamed = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    special = [*named_tokens.values(), *(unnamed.values() if isinstance(unnamed, dict) else unnamed)]
    tokenizer.add_special_tokens([token for token in special if isinstance(token, str) and token not in known])


def _chat_template(folder: Path, settings: dict[str, Any]) -> str | None:
    """A template has a file of its own, or stands in the settings, alone or among others by name."""
    file = folder / "chat_template.jinja"
    if file.exists():
        return file.read_text(encoding="utf-8") or None
    template = settings.get("chat_template")
    if not isinstance(template, list):
        return template or None
    by_name = {each["name"]: each["template"] for each in template}
    if "default" not in by_name:
        raise ValueError("it has several chat templates, and none is named default")
    return by_name["default"]
