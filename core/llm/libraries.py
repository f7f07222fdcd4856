"""The libraries that run a local model. Any of them may be missing, and everything else must then still work."""

from importlib.util import find_spec

from creditbench.errors import StoppedError

_UNAFFECTED = "ML scorers and endpoints work without it."
_REINSTALL = (
    "Install Creditbench again with 64-bit Python on Windows, Linux or Apple silicon. On Windows, also install "
    "Microsoft's Visual C++ Redistributable."
)
REMEDIES = {
    "onnxruntime": _REINSTALL,
    "xllamacpp": _REINSTALL,
    "torch": 'Install it with `pip install ".[torch]"` in the project\'s folder, or choose int8 (--dtype int8).',
}


def library_for(precision: str) -> str:
    """By `LLMSettings.precision`."""
    return {"int8": "onnxruntime", "float32": "torch", "bfloat16": "torch"}.get(precision, "xllamacpp")


def is_installed(library: str) -> bool:
    """Without importing it."""
    return find_spec(library) is not None


def cannot_load(library: str, cause: object) -> str:
    """The one message that says what to do."""
    return f"It runs on {library}, which cannot be loaded ({cause}). {REMEDIES[library]} {_UNAFFECTED}"


def require_library(model: str, precision: str) -> None:
    """Raise if what the model runs on is not installed."""
    if not is_installed(library := library_for(precision)):
        raise StoppedError(f"The local model {model} cannot be used. {cannot_load(library, 'it is not installed')}")
