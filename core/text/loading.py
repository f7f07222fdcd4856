"""Getting the encoder ready: its files found or downloaded, checked and converted."""

import os
from pathlib import Path
from threading import Lock

from creditbench.errors import StoppedError
from creditbench.llm.questions import Progress
from creditbench.text.encoder import NAME, REVISION, Network
from creditbench.weights.download import DownloadError, fetch_model, sha256
from creditbench.weights.files import converted_folder, find_model

FOLDER_VARIABLE = "CREDITBENCH_TEXT_ENCODER"
DOWNLOAD_SIZE = "0.5 GB"
# The SHA-256 of each file that is read, at `REVISION`.
_FILES = {
    "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
}
_OWN_FOLDER = f"set {FOLDER_VARIABLE} to a folder with the {' and the '.join(_FILES)} of {NAME} at revision {REVISION}"
_loaded: list[Network] = []
_lock = Lock()


def find_encoder() -> Path | None:
    """The folder that the user has named, or else the hub's if the encoder has been downloaded."""
    if named := os.environ.get(FOLDER_VARIABLE):
        return Path(named).expanduser().resolve()
    return find_model(NAME, REVISION)


def check_files(folder: Path) -> None:
    """Raise unless the folder has the very files of `REVISION`. Others would give a stored model wrong vectors."""
    remedy = f"Delete {folder}, and it will be downloaded again."
    if os.environ.get(FOLDER_VARIABLE):
        remedy = f"Unset {FOLDER_VARIABLE} to have it downloaded, or {_OWN_FOLDER}."
    for name, digest in _FILES.items():
        if not (folder / name).is_file():
            raise StoppedError(f"The text encoder's {name} is missing from {folder}. {remedy}")
        if sha256(folder / name) != digest:
            raise StoppedError(f"The text encoder's {name} in {folder} is damaged or of another model. {remedy}")


def loaded_network(progress: Progress) -> Network:
    """The encoder, which is loaded once in a process."""
    with _lock:
        if not _loaded:
            _loaded.append(_load(progress))
        return _loaded[0]


def _download(progress: Progress) -> Path:
    try:
        return fetch_model(NAME, progress, REVISION)
    except DownloadError as failure:
        raise StoppedError(
            f"Text columns need the encoder {NAME} ({DOWNLOAD_SIZE}), which could not be downloaded "
            f"({failure.cause}). Connect to the internet and try again, or {_OWN_FOLDER}."
        ) from None


def _load(progress: Progress) -> Network:
    try:
        from creditbench.text.bert import BertTensors
        from creditbench.text.network import OnnxNetwork
        from creditbench.weights.conversion import convert
    # On Windows, a missing DLL can be an OSError.
    except (ImportError, OSError) as error:
        raise StoppedError(
            f"Text columns need ONNX Runtime, which cannot be loaded ({error}). `creditbench doctor` says what to do."
        ) from error

    folder = find_encoder() or _download(progress)
    check_files(folder)
    tensors, converted = BertTensors(folder), converted_folder(folder)
    for done, total in convert(tensors, converted):
        progress("Converting the text encoder", done, total)
    return OnnxNetwork(tensors, converted)
