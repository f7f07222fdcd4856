"""Creditbench: LLM and ML credit scorers, side by side.

The names in `__all__` are the public surface, with those of `creditbench.estimators`. Every other submodule is
private. See `docs/reference.md`.
"""

import os
from typing import TYPE_CHECKING, Any

from creditbench.errors import CreditbenchError, InputError, StoppedError

if TYPE_CHECKING:
    from creditbench.api import Run, ablate, archive, curve, evaluate, inspect, load, prompt, restore, run, runs
    from creditbench.workbench.model import Model

__all__ = [
    "CreditbenchError",
    "InputError",
    "Model",
    "Run",
    "StoppedError",
    "ablate",
    "archive",
    "curve",
    "evaluate",
    "inspect",
    "load",
    "prompt",
    "restore",
    "run",
    "runs",
]

# These libraries report on their use unless told not to before they are imported. Child processes inherit this.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `creditbench --help` imports no numerical library.
    if name not in __all__:
        raise AttributeError(f"module 'creditbench' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("creditbench.api"), name)
