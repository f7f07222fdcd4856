"""The largest file that is read. Past a limit, reading stops before memory runs out."""

from creditbench.errors import InputError

LIMITS = {
    "bytes": 2 << 30,
    "rows": 10_000_000,
    "columns": 5_000,
    "unpacked bytes": 4 << 30,
    "cells": 2 * 10**9,
}


def check_limit(what: str, amount: int) -> None:
    """Raise if the amount is above its entry in `LIMITS`."""
    if amount > LIMITS[what]:
        raise InputError(f"The file is too large: it has {amount:,} {what} or more, and the limit is {LIMITS[what]:,}.")
