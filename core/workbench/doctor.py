"""Checks of this machine: the store, the libraries, memory, disk, the text encoder and an endpoint."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HUB_CACHE

from creditbench.errors import CreditbenchError
from creditbench.extras import EXTRAS, Extra
from creditbench.llm.libraries import cannot_load
from creditbench.llm.runtimes.endpoint.connection import try_connection
from creditbench.llm.settings import LLMSettings
from creditbench.store.database import FORMATS, Database, default_home
from creditbench.text.encoder import NAME
from creditbench.text.loading import DOWNLOAD_SIZE, check_files, find_encoder
from creditbench.weights.files import converted_folder, find_model

_GB = 1e9
# What the default model takes: in memory, to download, and once converted.
_MEMORY, _DOWNLOAD, _CONVERTED = 4 * _GB, 5.1 * _GB, 2.5 * _GB
_ROOM_FOR_THE_STORE = 0.5 * _GB


@dataclass(frozen=True)
class Diagnosis:
    """One check's result. If it is not `ok`, the message says what to do."""

    name: str
    ok: bool
    message: str


def run_checks(llm: LLMSettings) -> list[Diagnosis]:
    """Check this machine. Nothing is downloaded, and an endpoint is sent one short question with nobody's data."""
    checks = [_store(), _boosters(), _runtime(), *map(_extra, EXTRAS), _memory(), _disk(), _text_encoder()]
    if llm.destination:
        checks.append(_endpoint(llm))
    return checks


def _store() -> Diagnosis:
    try:
        database = Database()
        damage = database.damage()
    except CreditbenchError as problem:
        return Diagnosis("store", False, str(problem))
    if damage:
        return Diagnosis("store", False, f"{database.file} is damaged ({damage}). Restore it from a backup.")
    return Diagnosis("store", True, f"{database.file} is whole, and has the format {FORMATS[-1]}.")


def _import_error(*libraries: str) -> str | None:
    """Import them in another process, because one that is built for another processor ends its importer."""
    command = [sys.executable, "-P", "-c", f"import {', '.join(libraries)}"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        return None
    return (done.stderr.strip().splitlines() or [f"exit code {done.returncode}"])[-1]


def _boosters() -> Diagnosis:
    if error := _import_error("lightgbm", "xgboost"):
        remedy = "On macOS, run `brew install libomp`. On Windows, install Microsoft's Visual C++ Redistributable."
        return Diagnosis("ml", False, f"LightGBM or XGBoost cannot be loaded ({error}). {remedy}")
    return Diagnosis("ml", True, "LightGBM and XGBoost load.")


def _runtime() -> Diagnosis:
    if error := _import_error("onnxruntime", "onnx", "tokenizers"):
        return Diagnosis("runtime", False, f"The default model cannot be used. {cannot_load('onnxruntime', error)}")
    return Diagnosis("runtime", True, "ONNX Runtime, which runs the default model, loads.")


def _extra(extra: Extra) -> Diagnosis:
    """An extra that is missing is no fault. One that is installed must load."""
    if not extra.is_installed:
        missing = f"This extra is not installed, and is needed only for {extra.needed_for}."
        return Diagnosis(extra.name, True, f"{missing} {extra.remedy}")
    if error := _import_error(*extra.libraries):
        broken = f"This extra is needed for {extra.needed_for}, and cannot be loaded ({error})."
        return Diagnosis(extra.name, False, f"{broken} {extra.remedy}")
    return Diagnosis(extra.name, True, "This extra loads.")


def _memory() -> Diagnosis:
    free = psutil.virtual_memory().available
    found = f"{free / _GB:.1f} GB are free, and the default model needs {_MEMORY / _GB:.0f}."
    if free < _MEMORY:
        return Diagnosis("memory", False, f"{found} Close other programs, or use an endpoint. ML needs far less.")
    return Diagnosis("memory", True, found)


def _disk() -> Diagnosis:
    model, needed = find_model(LLMSettings().name), _ROOM_FOR_THE_STORE
    if model is None:
        needed += _DOWNLOAD
    if model is None or not converted_folder(model).exists():
        needed += _CONVERTED
    free = min(_free_space(default_home()), _free_space(Path(HF_HUB_CACHE)))
    state = "is not downloaded yet" if model is None else "is downloaded"
    found = f"{free / _GB:.1f} GB are free, and {needed / _GB:.1f} are needed. The default model {state}."
    if free < needed:
        return Diagnosis(
            "disk", False, f"{found} Free some space, or set HF_HOME and CREDITBENCH_CACHE to another disk."
        )
    return Diagnosis("disk", True, found)


def _free_space(folder: Path) -> int:
    return shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free


def _text_encoder() -> Diagnosis:
    """One that has not been downloaded is no fault. One that is here must be the right one, and whole."""
    if (folder := find_encoder()) is None:
        return Diagnosis("text", True, f"The text encoder {NAME} ({DOWNLOAD_SIZE}) is downloaded when first needed.")
    try:
        check_files(folder)
    except CreditbenchError as problem:
        return Diagnosis("text", False, str(problem))
    return Diagnosis("text", True, f"The text encoder in {folder} is whole.")


def _endpoint(llm: LLMSettings) -> Diagnosis:
    try:
        return Diagnosis("endpoint", True, try_connection(llm, None))
    except CreditbenchError as problem:
        return Diagnosis("endpoint", False, str(problem))
