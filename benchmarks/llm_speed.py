"""The default model reading by fact, beside the whole reading and llama.cpp's own server, on the same cores.

Run it from the project's root as `PYTHONPATH=. python benchmarks/llm_speed.py`. Each model is timed warm.
"""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from common import SCRATCH, llm_bench, machine, seconds

from creditbench.llm.questions import Question, no_progress
from creditbench.llm.runtimes.local.gguf import GgufModel
from creditbench.llm.runtimes.local.host import open_model
from creditbench.llm.runtimes.local.models import LocalModel
from creditbench.llm.settings import LLMSettings
from creditbench.studies.fitting import fit_llm
from creditbench.weights.download import fetch_model
from tests.llm.gguf_file import write_gguf

FILE = "spanish_CreditScoring.csv"
SIZES = (400, 1_000, 4_000)
QUESTIONS_A_BATCH = 16


def peak_memory() -> float:
    """Of the process that holds the model, in GB. Needs Linux."""
    statuses = [Path(f"/proc/{child.pid}/status").read_text() for child in psutil.Process().children()]
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1e6


def seconds_an_applicant(model: LocalModel, questions: list[Question], applicants: int) -> float:
    """A thousand would take too long, so this times neighbours from the middle of their sorted order.

    Neighbours share their longest starts, which is the best case for a prompt cache.
    """
    ordered = sorted((replace(each, by_fact=False) for each in questions), key=lambda each: repr(each.messages))
    leads, middle = len({each.lead for each in ordered}), len(ordered) // 2
    model.score(ordered[middle - leads : middle])
    timed = ordered[middle : middle + leads * applicants]
    started = time.perf_counter()
    for start in range(0, len(timed), QUESTIONS_A_BATCH):
        model.score(timed[start : start + QUESTIONS_A_BATCH])
    return (time.perf_counter() - started) / applicants


def time_each_side(folder: Path) -> None:
    bench = llm_bench(FILE)
    scorer = fit_llm(bench)
    X = bench.loans.features(np.concatenate([bench.loans.test, bench.loans.train]))
    scorer.session.ask([Question([{"role": "user", "content": "Hello"}], "likelihood", ("Yes", "No"))], "Loading")
    total, done = 0.0, 0
    for size in SIZES:
        total += seconds(lambda more=X.iloc[done:size]: scorer.predict_pd(more))
        done = size
        print(f"By fact, {size:,} applicants: {total:.0f} s, in {peak_memory():.1f} GB", flush=True)
    questions = scorer.questions(X.iloc[:1_000])
    print(f"Whole: {seconds_an_applicant(open_model(folder, 'cpu', 'int8'), questions, 48):.2f} s", flush=True)
    server = GgufModel(write_gguf(folder, Path(SCRATCH.name) / "model.gguf", os.environ.get("GGUF_TYPE", "Q4_0")))
    print(f"llama.cpp: {seconds_an_applicant(server, questions, 12):.2f} s", flush=True)


if __name__ == "__main__":
    print(machine())
    time_each_side(fetch_model(LLMSettings().name, no_progress))
