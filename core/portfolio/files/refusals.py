"""Refusing a file that is damaged or too large. Past a limit, reading stops before memory runs out."""

from collections.abc import Iterator
from contextlib import contextmanager

from creditbench.errors import InputError

LIMITS = {
    "bytes": 2 << 30,
    "rows": 10_000_000,
    "columns": 5_000,
    "unpacked bytes": 4 << 30,
    "cells": 2 * 10**9,
    "cells in a sheet": 60_000_000,
}
_ALWAYS_UNPACKED, _MOST_EXPANSION = 200 << 20, 500


def check_limit(what: str, amount: int) -> None:
    """Raise if the amount is above its entry in `LIMITS`."""
    if amount > LIMITS[what]:
        raise InputError(f"The file is too large: it has {amount:,} {what} or more, and the limit is {LIMITS[what]:,}.")


def check_unpacked(unpacked: int, packed: int) -> None:
    """Before anything is unpacked: raise if it would take more bytes than any real file of that size does."""
    check_limit("unpacked bytes", unpacked)
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_EXPANSION * packed):
        raise InputError(f"The file is too large: its {packed:,} bytes would unpack to {unpacked:,} or more.")


@contextmanager
def refused_if_damaged(message: str) -> Iterator[None]:
    """Turn the block's failure into an `InputError` with this message, in which `{}` stands for the cause.

    On damaged bytes the libraries raise nearly any kind of error, and not only their own.
    """
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(message.format(error)) from error
