"""Finding a model's files: in a folder, in the hub's cache, or by download."""

import hashlib
import io
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from creditbench.errors import CancelledError, StoppedError
from creditbench.llm.questions import Progress

# Weights as safetensors only: the other formats are pickles, which run code when loaded.
_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]


def find_model(name: str) -> Path | None:
    """The model's folder, if it is whole on this machine."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder.resolve()
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(name, local_files_only=True, **_patterns()))
    except (OSError, ValueError):
        return None
    return folder if any(folder.glob("*.safetensors")) else None


def fetch_model(name: str, progress: Progress) -> Path:
    if folder := find_model(name):
        return folder
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    bars: list[Any] = []
    cancelled: list[CancelledError] = []

    class WatchedBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})  # type: ignore[no-untyped-call]
            if options.get("unit") == "B":
                bars.append(self)

        def update(self, n: float | None = 1) -> None:
            if cancelled:
                raise cancelled[0]
            super().update(n)

    with ThreadPoolExecutor(1) as pool:
        download = pool.submit(lambda: snapshot_download(name, tqdm_class=WatchedBar, **_patterns()))
        while wait([download], timeout=0.5).not_done:
            done = max((int(bar.n) for bar in bars), default=0)
            total = max((int(bar.total or 0) for bar in bars), default=0)
            try:
                progress(f"Downloading {name} (MB)", done >> 20, total >> 20)
            except CancelledError as error:
                cancelled.append(error)
                raise
    if failure := download.exception():
        raise StoppedError(
            f"The model {name} is no folder here and could not be downloaded ({type(failure).__name__}). "
            "Check its name and the internet connection, then resume."
        )
    return Path(str(download.result()))


def _patterns() -> dict[str, Any]:
    return {"allow_patterns": _FILES, "ignore_patterns": ["*/*"]}


def revision(folder: Path) -> str:
    """The hub's commit, or for a plain folder a fingerprint of its files."""
    if folder.parent.name == "snapshots":
        return folder.name
    files = sorted(path for pattern in _FILES for path in folder.glob(pattern))
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:40]
