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
from creditbench.assets import FOLDER
from creditbench.llm.settings import LLMSettings
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.split import SplitSettings, stratified_order
from creditbench.portfolio.split_portfolio import split_and_audit
from creditbench.store.store import Store
from creditbench.studies.settings import FIRST_RUN, RunSettings
from creditbench.studies.study import PlannedStudy

DATA = Path(os.environ.get("CREDITBENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
LARGE_FILE = "gmsc_cs-training.csv"
GERMAN_FILE = "south_german.csv"
TARGETS = {
    LARGE_FILE: ("SeriousDlqin2yrs", "1"),
    "spanish_CreditScoring.csv": ("Status", "2"),
    "hmeq.csv": ("BAD", "1"),
    GERMAN_FILE: ("credit_risk", "bad"),
}
MORE_TARGETS = {"taiwan_two_header_rows.csv": ("DEFAULT", "1"), "loan_prediction_train.csv": ("Loan_Status", "N")}
NAMELESS_TARGETS = {"german.data": ("column_21", "2"), "crx.data": ("column_16", "-")}
# Which way each number points, as a credit officer would state it without seeing the outcomes.
RISKIER = {
    LARGE_FILE: [
        "RevolvingUtilizationOfUnsecuredLines",
        "NumberOfTime30-59DaysPastDueNotWorse",
        "NumberOfTime60-89DaysPastDueNotWorse",
        "NumberOfTimes90DaysLate",
        "DebtRatio",
        "NumberOfDependents",
    ],
    "spanish_CreditScoring.csv": ["Time", "Expenses", "Debt", "Amount"],
    "hmeq.csv": ["DEROG", "DELINQ", "NINQ", "DEBTINC"],
}
SAFER = {
    LARGE_FILE: ["MonthlyIncome"],
    "spanish_CreditScoring.csv": ["Seniority", "Income", "Assets"],
    "hmeq.csv": ["VALUE", "YOJ", "CLAGE"],
}
SCRATCH = tempfile.TemporaryDirectory()
os.environ.setdefault("CREDITBENCH_HOME", SCRATCH.name)


def load(name: str, with_labels: bool = True, with_directions: bool = False) -> Portfolio:
    """With the dictionary beside the file, if there is one. The German file gets the sample's.

    Directions are left out unless they are asked for.
    """
    target, bad = (TARGETS | MORE_TARGETS | NAMELESS_TARGETS)[name]
    file = (DATA / name).with_suffix(".dictionary.csv")
    if name == GERMAN_FILE:
        file = FOLDER / "samples" / "german.dictionary.csv"
    dictionary = None
    if with_labels and file.exists():
        dictionary = pd.read_csv(file, dtype=str, keep_default_na=False)
        if not with_directions:
            dictionary = dictionary.drop(columns="direction", errors="ignore")
        elif name in RISKIER:
            directions = dict.fromkeys(RISKIER[name], "+") | dict.fromkeys(SAFER[name], "-")
            dictionary["direction"] = dictionary["column"].map(directions).fillna("")
    return creditbench.load(DATA / name, target=target, bad=bad, dictionary=dictionary)


def llm_bench(name: str, llm: LLMSettings | None = None, with_directions: bool = False) -> PlannedStudy:
    """Default settings for a local model. The German file tests on two thirds of its rows, to have 200 bad loans."""
    split = SplitSettings(test_size=0.67 if name == GERMAN_FILE else 0.2)
    settings = RunSettings(split=split, llm=llm or LLMSettings(), prompt=FIRST_RUN.prompt)
    return PlannedStudy(Store(), split_and_audit(load(name, with_directions=with_directions), split), settings)


def balanced_rows(bench: PlannedStudy, rows: np.ndarray, each: int) -> np.ndarray:
    """So many of each outcome, drawn in the order in which a run caps its rows."""
    drawn = rows[stratified_order(bench.loans.outcomes(rows), bench.settings.split.seed, each_first=True)]
    return np.concatenate([drawn[bench.loans.outcomes(drawn) == outcome][:each] for outcome in (0, 1)])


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
