"""What the benchmarks share: the public files, a scratch store, and a clock."""

import os
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import creditbench
from creditbench.portfolio.portfolio import Portfolio

DATA = Path(os.environ.get("CREDITBENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
TARGETS = {
    "gmsc_cs-training.csv": ("SeriousDlqin2yrs", "1"),
    "spanish_CreditScoring.csv": ("Status", "2"),
    "hmeq.csv": ("BAD", "1"),
    "credit-g.csv": ("class", "bad"),
}
SCRATCH = tempfile.TemporaryDirectory()
os.environ.setdefault("CREDITBENCH_HOME", SCRATCH.name)


def load(name: str) -> Portfolio:
    """With the dictionary beside the file, if there is one."""
    dictionary = DATA / name.replace(".csv", ".dictionary.csv")
    target, bad = TARGETS[name]
    return creditbench.load(DATA / name, target=target, bad=bad, dictionary=dictionary if dictionary.exists() else None)


def seconds(work: Callable[[], object], best_of: int = 1) -> float:
    times = []
    for _ in range(best_of):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def machine() -> str:
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
