"""How well a local model ranks applicants with default settings and no examples.

python benchmarks/llm_accuracy.py                    the default model, on test rows
python benchmarks/llm_accuracy.py --choose MODEL...  candidates in int8, on training rows
"""

import sys

import numpy as np
from common import TARGETS, balanced_rows, llm_bench, machine
from scipy.stats import spearmanr

from creditbench.estimators.trees.boosters import LightGBM
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.ranking import auc
from creditbench.studies.centring import centring_map, centring_rows
from creditbench.studies.fitting import fit_llm

TEST_ROWS_AN_OUTCOME, TRAINING_ROWS_AN_OUTCOME = 100, 15


def on_test_rows(file: str) -> float:
    """The mean PD weighs both outcomes back to the book's default rate."""
    bench = llm_bench(file)
    book, scorer, prompt = bench.book, fit_llm(bench), bench.settings.prompt
    for_centring = centring_rows(bench, prompt)
    centring = centring_map(bench, prompt, for_centring, scorer.predict_pd(book.features(for_centring)))
    rows = balanced_rows(bench, book.test, TEST_ROWS_AN_OUTCOME)
    y, raw = book.outcomes(rows), scorer.predict_pd(book.features(rows))
    weights = np.where(y, bench.default_rate, 1 - bench.default_rate)
    ml = LightGBM().fit(book.features(book.train), book.outcomes(book.train))
    print(
        f"{file}: {y.sum()} bad and {len(y) - y.sum()} good; AUC {auc(y, raw)}; "
        f"LightGBM {auc(y, ml.predict_pd(book.features(rows)))}; default rate {bench.default_rate:.3f}, "
        f"mean PD {np.average(centring.apply(raw), weights=weights):.3f}, raw {np.average(raw, weights=weights):.3f}",
        flush=True,
    )
    return auc(y, raw).value


def on_training_rows(file: str, model: str) -> tuple[float, float, float]:
    """On so few rows an AUC is noisy, so the agreement with a LightGBM that did not see them is given too."""
    bench = llm_bench(file, LLMSettings(model=f"local:{model}", dtype="int8"))
    book = bench.book
    rows = balanced_rows(bench, book.train, TRAINING_ROWS_AN_OUTCOME)
    others = np.setdiff1d(book.train, rows)
    ml = LightGBM().fit(book.features(others), book.outcomes(others)).predict_pd(book.features(rows))
    answers = fit_llm(bench).answers(book.features(rows))
    area, agreement = auc(book.outcomes(rows), answers.pds).value, spearmanr(ml, answers.pds).statistic
    return area, agreement, answers.totals.seconds / len(rows)


if __name__ == "__main__":
    print(machine())
    if len(sys.argv) == 1:
        print(f"Mean AUC {np.mean([on_test_rows(file) for file in TARGETS]):.3f}")
    for name in sys.argv[2:]:
        figures = np.array([on_training_rows(file, name) for file in TARGETS])
        print(
            name, "AUC, agreement and seconds an applicant:", figures.mean(axis=0).round(2), figures[:, 0], flush=True
        )
