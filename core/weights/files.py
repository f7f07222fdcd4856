"""Where a model's files are on this machine, and which version they are."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

# Weights as safetensors only: the other formats are pickles, which run code when loaded.
WEIGHT_FILES = "*.safetensors"
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
# Raised whenever the conversion changes what it writes.
_CONVERSION_FORMAT = 1


def find_model(name: str, commit: str | None = None) -> Path | None:
    """The model's folder or GGUF file, if it is whole on this machine. Without a `commit`, the hub's main one."""
    path = Path(name).expanduser()
    if path.is_dir() or (path.is_file() and names_gguf(name)):
        return path.resolve()
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=commit)
    except ValueError:
        return None
    if not isinstance(config, str) or not _has_all_weights(Path(config).parent):
        return None
    return Path(config).parent


def names_gguf(name: str) -> bool:
    """Whether the name is that of a file for llama.cpp."""
    return name.lower().endswith(".gguf")


def _has_all_weights(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    if not index.exists():
        return any(folder.glob(WEIGHT_FILES))
    return all((folder / name).exists() for name in set(json.loads(index.read_bytes())["weight_map"].values()))


def read_json(file: Path) -> dict[str, Any]:
    """The entries of one of a model's JSON files, or none if the model lacks that file."""
    if not file.exists():
        return {}
    try:
        entries = json.loads(file.read_bytes())
    except ValueError as error:
        raise ValueError(f"its {file.name} cannot be read: {error}") from error
    if not isinstance(entries, dict):
        raise ValueError(f"its {file.name} cannot be read: it holds no JSON object")
    return entries


def end_of_reply_ids(folder: Path) -> set[int]:
    """The tokens that end a reply, by the model's settings for generation."""
    ends = read_json(folder / "generation_config.json").get("eos_token_id")
    return {ends} if isinstance(ends, int) else set(ends or ())


def revision(path: Path) -> str:
    """The hub's commit, or for any other folder or file a fingerprint of its names, sizes and times."""
    if path.parent.name == "snapshots":
        return path.name
    files = [path]
    if path.is_dir():
        files = sorted(file for pattern in [WEIGHT_FILES, *SMALL_FILES] for file in path.glob(pattern))
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:40]


def converted_folder(model_folder: Path) -> Path:
    """Where the model's converted weights are kept. They can be deleted at any time, and are then made again."""
    cache = os.environ.get("CREDITBENCH_CACHE") or user_cache_path("creditbench", appauthor=False)
    return Path(cache) / f"int8-{_CONVERSION_FORMAT}-{revision(model_folder)[:16]}"
