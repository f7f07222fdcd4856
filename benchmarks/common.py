"""What the benchmarks share: the public files, a scratch store, and a clock."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import creditbench
from creditbench.portfolio.portfolio import Portfolio

DATA = Path(os.environ.get("CREDITBENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
LARGE_FILE = "gmsc_cs-training.csv"
TARGETS = {
    LARGE_FILE: ("SeriousDlqin2yrs", "1"),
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


def in_new_process(*arguments: object) -> tuple[float, float, str]:
    """The seconds, the peak memory in GB and the output of a Python process. Needs Linux."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1e6, output


def ten_times_the_rows() -> Path:
    """A synthetic enlargement of the large file. Its ratios are jittered, so that the copies are no duplicates."""
    source, path = pd.read_csv(DATA / LARGE_FILE, index_col=0), Path(SCRATCH.name) / "large.csv"
    ratios, random = ["DebtRatio", "RevolvingUtilizationOfUnsecuredLines"], np.random.default_rng(0)
    for copy in range(10):
        table = source.set_axis(source.index + copy * len(source))
        table[ratios] = (table[ratios] * random.uniform(0.99, 1.01, (len(table), 2))).round(9)
        table.to_csv(path, mode="a", header=not copy, na_rep="NA", float_format="%.10g")
    return path
