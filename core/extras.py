"""The optional parts of an install. Any of them may be missing, and everything else must then still work."""

import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec


def is_installed(library: str) -> bool:
    """Whether the library can be found. It is not imported."""
    return find_spec(library) is not None


@dataclass(frozen=True)
class Extra:
    """One of the extras in `pyproject.toml`, with the libraries that it brings."""

    name: str
    libraries: tuple[str, ...]
    needed_for: str

    @property
    def is_installed(self) -> bool:
        """Whether all its libraries can be found."""
        return all(map(is_installed, self.libraries))

    @property
    def remedy(self) -> str:
        """How to install it. The command names this Python, because the user's environment may not be activated."""
        python = subprocess.list2cmdline([sys.executable])
        return (
            f'In the folder of Creditbench, run `{python} -m pip install ".[{self.name}]"`. If you installed from '
            f'a git address, end that command with "creditbench[{self.name}] @ git+ADDRESS" instead.'
        )


TORCH = Extra("torch", ("torch", "transformers"), "a GPU, bfloat16, or a model that is not Llama, Granite or SmolLM")
GGUF = Extra("gguf", ("xllamacpp",), "a model in a GGUF file")
STATS = Extra("stats", ("pyreadstat",), "SPSS, Stata and SAS files")
EXTRAS = (TORCH, GGUF, STATS)
