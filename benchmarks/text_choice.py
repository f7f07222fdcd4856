"""The sentence encoder against character n-grams, by the AUC of a logistic regression on the text alone.

Only training rows of the Lending Club file are used. Each penalty is chosen within the rows that are fitted on.
"""

import numpy as np
import pandas as pd
from common import DATA, machine
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

import creditbench
from creditbench.assets import load_toml
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import split_and_audit
from creditbench.text.encoder import TextEncoder

COLUMNS = ["desc", "title", "emp_title"]
WAYS = ["Encoder", "N-grams", "Both"]
PENALTIES = (0.1, 1.0, 10.0)
TONES = {"good": -1.0, "ordinary": 0.0, "bad": 1.0}
SYNTHETIC_NOTES = 800
PHRASES = load_toml("samples/cooperative.notes.toml")


def fitted_scores(X, y, new) -> np.ndarray:
    def quality(C: float) -> float:
        return cross_val_score(LogisticRegression(C=C), X, y, cv=3, scoring="neg_log_loss").mean()

    model = LogisticRegression(C=max(PENALTIES, key=quality)).fit(X, y)
    return model.decision_function(new)


def scores_each_way(texts, y, new_texts) -> np.ndarray:
    """A column for each of `WAYS`. Both together is the mean of their log-odds."""
    encoder = TextEncoder()
    by_vectors = fitted_scores(encoder.encode(texts), y, encoder.encode(new_texts))
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=3, sublinear_tf=True)
    by_grams = fitted_scores(grams.fit_transform(texts), y, grams.transform(new_texts))
    return np.column_stack([by_vectors, by_grams, (by_vectors + by_grams) / 2])


def print_row(name: str, y: np.ndarray, scores: np.ndarray) -> None:
    """With a 95% bootstrap interval for the encoder's lead over the n-grams."""
    aucs = [roc_auc_score(y, column) for column in scores.T]
    draws = np.random.default_rng(0).integers(len(y), size=(200, len(y)))
    leads = [roc_auc_score(y[rows], scores[rows, 0]) - roc_auc_score(y[rows], scores[rows, 1]) for rows in draws]
    low, high = np.quantile(leads, [0.025, 0.975])
    figures = " | ".join(f"{auc:.3f}" for auc in aucs)
    print(f"| {name} | {len(y):,} | {figures} | {aucs[0] - aucs[1]:+.3f} ({low:+.3f} to {high:+.3f}) |", flush=True)


def lending_club() -> None:
    portfolio = creditbench.load(DATA / "lending_club_text.csv", target="bad_loans", bad="1", text=COLUMNS)
    loans = split_and_audit(portfolio, SplitSettings())
    for name in COLUMNS:
        cells = loans.portfolio.table[name].iloc[loans.train]
        texts, y = cells.dropna().to_numpy(object), loans.outcomes(loans.train)[cells.notna()]
        scores = np.empty((len(y), len(WAYS)))
        for fit, held in StratifiedKFold(5, shuffle=True, random_state=0).split(texts, y):
            scores[held] = scores_each_way(texts[fit], y[fit], texts[held])
        print_row(f"Lending Club, `{name}`", y, scores)


def synthetic_notes(languages: list[str], wordings: slice, random: np.random.Generator) -> pd.DataFrame:
    """Notes of two remarks from the sample's phrases. The outcome goes by the remarks' tones."""
    notes = []
    for _ in range(SYNTHETIC_NOTES):
        topics = list(PHRASES[random.choice(languages)]["topics"].values())
        tones = random.choice(list(TONES), 2)
        chosen = random.choice(len(topics), 2, replace=False)
        remarks = [random.choice(topics[topic][tone][wordings]) for topic, tone in zip(chosen, tones, strict=True)]
        risk = expit(sum(TONES[tone] for tone in tones) - 1)
        notes.append({"text": " ".join(remarks), "bad": int(random.random() < risk)})
    return pd.DataFrame(notes)


def synthetic() -> None:
    both, even, odd, every = ["en", "es"], slice(0, None, 2), slice(1, None, 2), slice(None)
    cases = {
        "Synthetic, worded as in training": [(both, every), (both, every)],
        "Synthetic, with no phrase from training": [(both, even), (both, odd)],
        "Synthetic, learned in English and tested in Spanish": [(["en"], every), (["es"], every)],
    }
    random = np.random.default_rng(0)
    for name, sides in cases.items():
        train, test = (synthetic_notes(*side, random) for side in sides)
        print_row(name, test["bad"].to_numpy(), scores_each_way(train["text"], train["bad"], test["text"]))


if __name__ == "__main__":
    print(machine())
    print(f"| Texts | Rows scored | {' | '.join(WAYS)} | Encoder less n-grams |\n|---|---|---|---|---|---|")
    lending_club()
    synthetic()
