"""The libraries that run a local model, and what to tell the user when one is missing or broken."""

from collections.abc import Iterator
from contextlib import contextmanager

from creditbench.errors import StoppedError
from creditbench.extras import GGUF, TORCH, is_installed
from creditbench.llm.settings import LLMSettings

_UNAFFECTED = "ML scorers and endpoints work without it."
_REINSTALL = "Install Creditbench again with 64-bit Python on Windows, Linux or Apple silicon."
_ON_WINDOWS = "On Windows, also install Microsoft's Visual C++ Redistributable."
_REMEDIES = {
    "onnxruntime": _REINSTALL,
    "xllamacpp": GGUF.remedy,
    "torch": TORCH.remedy,
}


class NeedsTorchError(ValueError):
    """The model is of a kind that only torch and transformers can run."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. It needs float32 on torch. {TORCH.remedy}")


def library_for(precision: str, device: str) -> str:
    """The library that a model with this `LLMSettings.precision` and device cannot do without."""
    if precision not in ("int8", "float32", "bfloat16"):
        return "xllamacpp"
    if precision == "bfloat16" or device in ("cuda", "mps"):
        return "torch"
    return "onnxruntime"


def cannot_load(library: str, cause: object) -> str:
    """The message for a library that fails to load, with what to do."""
    return f"It runs on {library}, which cannot be loaded ({cause}). {_REMEDIES[library]} {_ON_WINDOWS} {_UNAFFECTED}"


@contextmanager
def loading(library: str) -> Iterator[None]:
    """Turn a failed import in the block into a message that says what to do."""
    try:
        yield
    # On Windows, a missing DLL can be an OSError.
    except (ImportError, OSError) as error:
        raise StoppedError(cannot_load(library, str(error).strip().partition("\n")[0])) from error


def require_library(settings: LLMSettings) -> None:
    """Raise if what the model runs on is not installed."""
    library = library_for(settings.precision, settings.device)
    if not is_installed(library):
        raise StoppedError(
            f"The local model {settings.name} cannot be used. It runs on {library}, which is not installed. "
            f"{_REMEDIES[library]} {_UNAFFECTED}"
        )
