"""Encoding distinct notes of 50 words in a run, the same run again in another process, and one applicant.

Usage: python benchmarks/text_encoder.py [NOTES]. The notes are stretches of the Lending Club borrowers' own words.
"""

import sys
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, SCRATCH, in_new_process, machine, seconds

import creditbench
from creditbench.portfolio.values.free_text import clean_text
from creditbench.store.store import Store
from creditbench.studies.jobs import checked_split, create_study, execute
from creditbench.studies.settings import RunSettings
from creditbench.text.encoder import STAGE, TextEncoder

WORDS = 50
APPLICANTS = 50


def distinct_notes(count: int) -> list[str]:
    descriptions = pd.read_csv(DATA / "lending_club_text.csv")["desc"].dropna().map(clean_text)
    words = " ".join(descriptions).split()
    starts = np.random.default_rng(0).permutation(len(words) - WORDS)[: 2 * count]
    return list(dict.fromkeys(" ".join(words[start : start + WORDS]) for start in starts))[:count]


def write_book(notes: list[str], file: Path) -> None:
    """The outcomes are synthetic, and go by the notes enough for a model to use them."""
    random = np.random.default_rng(1)
    risk = np.where(["card" in note for note in notes], 0.1, 0.6)
    book = {"note": notes, "income": random.lognormal(8, 0.5, len(notes)), "bad": random.binomial(1, risk)}
    pd.DataFrame(book).to_csv(file, index=False)


def timed_run(file: str) -> None:
    settings = RunSettings(scorers=("logistic",))
    loans = checked_split(creditbench.load(file, target="bad", bad="1", text="note"), settings)
    reports = []
    execute(create_study(Store(), loans, settings), lambda stage, *_: reports.append((stage, time.perf_counter())))
    spent = Counter()
    for (stage, started), (_, ended) in pairwise(reports):
        spent[stage] += ended - started
    loading = sum(taken for stage, taken in spent.items() if "text encoder" in stage)
    print(f"{loading:.1f} s to load the encoder, {spent[STAGE]:.1f} s to encode")


def one_applicant(notes: list[str]) -> None:
    run = creditbench.Run(creditbench.runs()[0]["run"])
    run.choose_cutoff("logistic", cutoff=0.3)
    model = run.freeze("logistic", "noted")
    if not model.credit_model.inputs.encoder:
        raise SystemExit("The model found nothing in so few notes, and left them out. Ask for more.")
    model.decide({"note": "warming up", "income": 3000})
    half = len(notes) // 2
    alone = [seconds(lambda note=note: TextEncoder().encode([note])) for note in notes[:half]]
    decided = [seconds(lambda note=note: model.decide({"note": note, "income": 3000})) for note in notes[half:]]
    print(f"One new note: {np.median(alone) * 1e3:.0f} ms to encode, {np.median(decided) * 1e3:.0f} ms in Model.decide")


def main(count: int) -> None:
    notes, file = distinct_notes(count + APPLICANTS), Path(SCRATCH.name) / "notes.csv"
    write_book(notes[:count], file)
    print(f"{machine()}; {count:,} notes of {WORDS} words")
    for name in ("First run", "Second run"):
        taken, memory, output = in_new_process(__file__, "run", file)
        print(f"{name}: {output.strip()}, {taken:.1f} s in all, {memory:.1f} GB", flush=True)
    one_applicant(notes[count:])


if __name__ == "__main__":
    if sys.argv[1:2] == ["run"]:
        timed_run(sys.argv[2])
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
