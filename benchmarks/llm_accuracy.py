"""How well a local model ranks applicants with default settings and no examples.

python benchmarks/llm_accuracy.py                    each variant, on test rows
python benchmarks/llm_accuracy.py --training         each variant, on training rows that its prompt did not learn from
python benchmarks/llm_accuracy.py --readings         reading by fact against reading the whole prompt, on those rows
python benchmarks/llm_accuracy.py --choose MODEL...  candidates in int8, on those rows
"""

import sys

import numpy as np
import pandas as pd
from common import TARGETS, balanced_rows, llm_bench, machine

from creditbench.estimators.llm import LLMScorer
from creditbench.estimators.trees.boosters import LightGBM
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.paired import delong
from creditbench.metrics.ranking import auc
from creditbench.studies.centring import centring_map, centring_rows
from creditbench.studies.fitting import fit_llm, new_llm, training_sample
from creditbench.studies.study import PlannedStudy

VARIANTS = ("neutral", "expert", "shap")
TEST_ROWS_AN_OUTCOME = 200
TRAINING_ROWS_AN_OUTCOME = 80


def on_test_rows(file: str) -> dict[str, float]:
    """Only the expert prompt is given directions."""
    pds = {}
    for variant in VARIANTS:
        bench = llm_bench(file, with_directions=variant == "expert")
        rows = balanced_rows(bench, bench.loans.test, TEST_ROWS_AN_OUTCOME)
        X, y = bench.loans.features(rows), bench.loans.outcomes(rows)
        scorer = fit_llm(bench, bench.settings.prompt.replace(variant=variant))
        answers = scorer.answers(X)
        pds[variant] = answers.pds
        against_neutral = delong(y, pds[variant], pds["neutral"])
        print(f"{file}, {variant}: {y.sum()} bad of {len(y)}; AUC {auc(y, answers.pds)}", end="; ")
        print(f"p against neutral {against_neutral.p}; {answers.totals.seconds:.0f} s", flush=True)
        if variant == "neutral":
            print_mean_pds(bench, scorer, y, answers.pds)
    pds["lightgbm"] = (
        LightGBM().fit(bench.loans.features(bench.loans.train), bench.loans.outcomes(bench.loans.train)).predict_pd(X)
    )
    return {name: auc(y, own).value for name, own in pds.items()}


def print_mean_pds(bench: PlannedStudy, scorer: LLMScorer, y: np.ndarray, raw: np.ndarray) -> None:
    """Both outcomes are weighted back to the book's default rate."""
    prompt = bench.settings.prompt
    rows = centring_rows(bench, prompt)
    centring = centring_map(bench, prompt, rows, scorer.predict_pd(bench.loans.features(rows)))
    weights = np.where(y, bench.default_rate, 1 - bench.default_rate)
    centred, uncentred = (np.average(pds, weights=weights) for pds in (centring.apply(raw), raw))
    print(f"  default rate {bench.default_rate:.3f}, mean PD {centred:.3f}, raw {uncentred:.3f}", flush=True)


def on_training_rows(file: str, variant: str, llm: LLMSettings | None = None, by_fact: bool = True) -> float:
    """The German file has few training rows, so no more than half of the bad ones are set aside."""
    bench = llm_bench(file, llm, with_directions=variant == "expert")
    book = bench.loans
    each = min(TRAINING_ROWS_AN_OUTCOME, book.outcomes(book.train).sum() // 2)
    rows = balanced_rows(bench, book.train, each)
    scorer = new_llm(bench).set_params(prompt=bench.settings.prompt.replace(variant=variant))
    scorer.fit_sample(training_sample(bench, np.setdiff1d(book.train, rows)))
    scorer.prompts_ = [scorer.prompt_.replace(by_fact=by_fact)]
    answers = scorer.answers(book.features(rows))
    area = auc(book.outcomes(rows), answers.pds)
    print(f"{file}, {variant}: AUC {area}; {answers.totals.seconds:.0f} s", flush=True)
    return area.value


def measure(choice: str, models: list[str]) -> list[dict[str, float]]:
    """A row of AUCs for each file."""
    if choice == "--training":
        return [{variant: on_training_rows(file, variant) for variant in VARIANTS} for file in TARGETS]
    if choice == "--readings":
        readings = {"by fact": True, "whole": False}
        return [
            {name: on_training_rows(file, "neutral", by_fact=by_fact) for name, by_fact in readings.items()}
            for file in TARGETS
        ]
    if choice == "--choose":
        candidates = {name: LLMSettings(model=f"local:{name}", dtype="int8") for name in models}
        return [{name: on_training_rows(file, "neutral", llm) for name, llm in candidates.items()} for file in TARGETS]
    return [on_test_rows(file) for file in TARGETS]


if __name__ == "__main__":
    choice, *models = sys.argv[1:] or [""]
    table = pd.DataFrame(measure(choice, models), index=list(TARGETS))
    table.loc["Mean"] = table.mean()
    print(machine(), table.round(3), sep="\n")
