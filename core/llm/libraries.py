"""The libraries that run a local model. Any of them may be missing, and everything else must then still work."""

from importlib.util import find_spec

from creditbench.errors import StoppedError

_UNAFFECTED = "ML scorers and endpoints work without it."
_REINSTALL = (
    "Install Creditbench again with 64-bit Python on Windows, Linux or Apple silicon. On Windows, also install "
    "Microsoft's Visual C++ Redistributable."
)
TORCH_REMEDY = 'Install torch with `pip install ".[torch]"` in the folder of Creditbench.'
_REMEDIES = {
    "onnxruntime": _REINSTALL,
    "xllamacpp": _REINSTALL,
    "torch": TORCH_REMEDY,
}


def library_for(precision: str, device: str) -> str:
    """By `LLMSettings.precision`. Without torch, ONNX Runtime also runs the models that it knows in float32."""
    if precision == "int8" or (precision == "float32" and device in ("auto", "cpu") and not is_installed("torch")):
        return "onnxruntime"
    return "torch" if precision in ("float32", "bfloat16") else "xllamacpp"


def is_installed(library: str) -> bool:
    """Without importing it."""
    return find_spec(library) is not None


def cannot_load(library: str, cause: object) -> str:
    """The one message that says what to do."""
    return f"It runs on {library}, which cannot be loaded ({cause}). {_REMEDIES[library]} {_UNAFFECTED}"


def require_library(model: str, library: str) -> None:
    """Raise if what the model runs on is not installed."""
    if not is_installed(library):
        raise StoppedError(f"The local model {model} cannot be used. {cannot_load(library, 'it is not installed')}")
