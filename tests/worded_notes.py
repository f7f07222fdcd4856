"""Synthetic notes whose very words tell the outcome, so that the stand-in for the encoder can learn from them."""

import numpy as np

from tests.books import loans

SAFE, RISKY = ["steady salary", "regular savings"], ["lost job", "gambling debts"]
FILLERS = [f"word{number}" for number in range(200)]


def worded_notes(outcomes, random, truthful=0.9):
    """With `truthful` at 0.5, they are noise."""
    sounds_bad = np.asarray(outcomes, bool) == (random.random(len(outcomes)) < truthful)
    return [" ".join([random.choice(RISKY if bad else SAFE), *random.choice(FILLERS, 3)]) for bad in sounds_bad]


def noted_loans(rows=400, seed=0, truthful=0.9):
    table = loans(rows, seed).drop(columns="sex")
    return table.assign(note=worded_notes(table["default"], np.random.default_rng([seed, 1]), truthful))
