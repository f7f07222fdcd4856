"""Downloading a model into the hub's cache, so that a break loses nothing that has arrived."""

import hashlib
import shutil
from collections.abc import Callable
from io import FileIO
from pathlib import Path
from typing import Any

from filelock import FileLock

from creditbench.errors import CreditbenchError, InputError, StoppedError
from creditbench.weights.files import SMALL_FILES, WEIGHT_FILES, find_model, names_gguf

_MB = 10**6
# Called with what is going on, units done and units in all. It may raise to cancel.
Progress = Callable[[str, int, int], None]


class DownloadError(StoppedError):
    """The hub could not be reached, or has no such model."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(
            f"The model {name} is no folder here and could not be downloaded ({cause}). "
            "Check its name and the internet connection, then resume."
        )
        self.cause = cause


def fetch_model(name: str, progress: Progress, commit: str | None = None) -> Path:
    """The model's folder or file, downloaded first if need be. Progress names the size before any weight arrives."""
    if path := find_model(name, commit):
        return path
    if names_gguf(name):
        raise InputError(f"There is no file {name!r}.")
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            return _download(name, progress, commit)
    except CreditbenchError:
        raise
    except Exception as failure:
        raise DownloadError(name, type(failure).__name__) from None


def _download(name: str, progress: Progress, commit: str | None) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, snapshot_download

    # The folder is named after the commit. A mirror's model page may name another commit than its files have.
    folder = Path(hf_hub_download(name, "config.json", revision=commit)).parent
    snapshot_download(name, revision=folder.name, allow_patterns=SMALL_FILES, ignore_patterns="*/*")
    listed = snapshot_download(
        name, revision=folder.name, allow_patterns=WEIGHT_FILES, ignore_patterns="*/*", dry_run=True
    )
    if not listed:
        raise StoppedError(f"The model {name} has no safetensors weights, and no other kind is loaded.")
    total, finished = sum(file.file_size or 0 for file in listed), 0

    def report(arrived: int) -> None:
        progress(f"Downloading {name}, {total / 1e9:.1f} GB (MB)", (finished + arrived) // _MB, total // _MB)

    with FileLock(folder / "download.lock"):
        for file in listed:
            if not (folder / file.filename).exists():
                url = hf_hub_url(name, file.filename, revision=folder.name)
                _fetch_file(url, get_hf_file_metadata(url), folder / file.filename, report)
            finished += file.file_size or 0
    return folder


class _WatchedFile(FileIO):
    """Opened to append, and tells its size after each write. The watcher may raise to cancel."""

    def __init__(self, path: Path, watcher: Callable[[int], None]) -> None:
        super().__init__(path, "ab")
        self._watcher = watcher

    def write(self, data: Any, /) -> int:
        written = super().write(data)
        self._watcher(self.tell())
        return written


def _fetch_file(url: str, metadata: Any, target: Path, report: Callable[[int], None]) -> None:
    """The hub's client discards an unfinished file, and these are gigabytes. So its lower layer is called."""
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    unfinished = target.with_suffix(".part")
    with _WatchedFile(unfinished, report) as file:
        report(file.tell())
        if (missing := metadata.size - file.tell()) > shutil.disk_usage(target.parent).free:
            raise StoppedError(f"The download needs {missing / 1e9:.1f} GB in {target.parent}. Make room, then resume.")
        http_get(url, file, resume_size=file.tell(), headers=build_hf_headers(), expected_size=metadata.size)
    # For a large file, the hub's tag is the SHA-256 of its contents.
    if len(metadata.etag) == 2 * hashlib.sha256().digest_size and sha256(unfinished) != metadata.etag:
        unfinished.unlink()
        raise StoppedError(f"{target.name} arrived damaged. Resume to download it again.")
    unfinished.replace(target)


def sha256(path: Path) -> str:
    """The digest of a file's contents, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
