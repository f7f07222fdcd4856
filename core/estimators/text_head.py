"""A logistic regression on a text's vector: how strongly it is shrunk, whether it finds anything, and its scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.metrics.calibration import fit_logistic
from creditbench.metrics.estimate import Floats
from creditbench.options import Options
from creditbench.portfolio.sample.sample import Fold, Sample

Vectors = NDArray[np.float32]
_FOLDS = 5
# Every scorer has the same folds here, and so learns the same score.
_SEED = 0
# Each is a prior variance of the log-odds that a text adds. The first shrinks most.
_VARIANCES = (0.03, 0.15, 0.75, 4.0)
# A head that is shrunk more leans less on the training texts' wording, so it wins unless it is clearly worse.
_NEARLY_AS_GOOD = 0.98
# Standard errors that noise reaches once or twice in a hundred books. Shuffled folds need more than folds that run
# forward, because any two of their rows each help to score the other, which counts their likeness twice.
_EVIDENCE_IF_SHUFFLED, _EVIDENCE_IF_FORWARD = 3.0, 2.4
# Keeps the scale finite where the texts give every outcome away.
_SCALE_PRECISION = 0.25
_DECIMALS = 4


class Head(Options):
    """Turns a vector into a score: the log-odds of default that the text adds to those of the average training text."""

    coefficients: tuple[float, ...]
    intercept: float

    def scores(self, vectors: Vectors) -> Floats:
        """One for each row."""
        return np.round(vectors.astype(float) @ np.array(self.coefficients) + self.intercept, _DECIMALS)


@dataclass(frozen=True)
class Learned:
    """The head for new rows, and the training rows' scores from heads that did not see them."""

    head: Head
    held_out: Floats


def learn_head(vectors: Vectors, sample: Sample, variance: float) -> Learned | None:
    """Learn from labelled rows, each with its vector. None if held-out scores do not rise with risk.

    All heads measure from one centre, and their intercepts are dropped. A fold's intercept is lower the more bad loans
    it holds out, so it would give their outcomes away even where the texts are noise.
    """
    folds = _folds_for_every_row(sample)
    if not folds or sum(len(held) for _, held in folds) < len(sample):
        return None
    standard, centre, spread = _standardised(vectors, sample)
    held_out = np.empty(len(sample))
    for fit, held in folds:
        # The penalty for each row is the same in every head, so a fold's scores are as large as the final ones.
        (own,) = _coefficients(standard[fit], sample.take(fit), [variance * len(sample) / len(fit)])
        held_out[held] = standard[held] @ own
    (coefficients,) = _coefficients(standard, sample, [variance])
    scale = _to_log_odds(held_out, sample)
    if scale <= 0:
        return None
    coefficients = coefficients * scale / spread
    head = Head(coefficients=coefficients.tolist(), intercept=-float(centre @ coefficients))
    return Learned(head, np.round(held_out * scale, _DECIMALS))


def _standardised(vectors: Vectors, sample: Sample) -> tuple[Vectors, Floats, float]:
    """The vectors at a mean square distance of 1 from their centre, then that centre and their former spread."""
    centre = np.average(vectors.astype(float), axis=0, weights=sample.weights)
    centred = vectors - centre.astype(np.float32)
    spread = float(np.linalg.norm(centred) / np.sqrt(len(sample))) or 1.0
    return centred / spread, centre, spread


def _folds_for_every_row(sample: Sample) -> list[Fold]:
    """The earliest loans need a score too, so dated rows are held out a stretch of time at once, borrowers whole."""
    if sample.periods is None:
        return sample.folds(_FOLDS, _SEED)
    borrowers = _borrowers(sample)
    first_period = pd.Series(sample.periods).groupby(borrowers).transform("min").to_numpy()
    in_order = np.lexsort((borrowers, first_period))
    place = pd.Series(np.argsort(in_order)).groupby(borrowers).transform("min").to_numpy()
    stretch = place * _FOLDS // len(sample)
    folds = [(np.flatnonzero(stretch != own), np.flatnonzero(stretch == own)) for own in np.unique(stretch)]
    return [(fit, held) for fit, held in folds if len(np.unique(sample.y[fit])) == 2]


def chosen_variance(vectors: Vectors, sample: Sample) -> float | None:
    """The one whose held-out scores go with the outcomes most surely, or None if none does so surely enough."""
    vectors, _, _ = _standardised(vectors, sample)
    agreements = np.zeros((len(sample), len(_VARIANCES)))
    for fit, held in sample.folds(_FOLDS, _SEED):
        scores = vectors[held] @ _coefficients(vectors[fit], sample.take(fit), list(_VARIANCES)).T
        weights, outcomes = sample.evidence_weights[held], sample.y[held]
        surprises = weights * (outcomes - np.average(outcomes, weights=weights))
        agreements[held] = surprises[:, None] * (scores - np.average(scores, axis=0, weights=weights))
    by_borrower = pd.DataFrame(agreements).groupby(_borrowers(sample)).sum().to_numpy()
    evidence = by_borrower.sum(axis=0) / (np.linalg.norm(by_borrower, axis=0) + 1e-6)
    needed = _EVIDENCE_IF_SHUFFLED if sample.periods is None else _EVIDENCE_IF_FORWARD
    if evidence.max() < needed:
        return None
    return _VARIANCES[int(np.argmax(evidence >= _NEARLY_AS_GOOD * evidence.max()))]


def _coefficients(vectors: Vectors, sample: Sample, variances: list[float]) -> Floats:
    """A row for each variance. Each fit starts from the one before."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(warm_start=True, max_iter=500)
    weights = sample.evidence_weights
    return np.array(
        [model.set_params(C=own).fit(vectors, sample.y, weights).coef_[0].astype(float) for own in variances]
    )


def _to_log_odds(held_out: Floats, sample: Sample) -> float:
    """The factor that makes the held-out scores log-odds."""
    spread = held_out.std() + 1e-12
    design = np.column_stack([held_out / spread, np.ones(len(sample))])
    precision = np.diag([_SCALE_PRECISION, 0])
    (slope, _), _ = fit_logistic(design, sample.y.astype(float), 0.0, precision, sample.evidence_weights)
    return float(slope / spread)


def _borrowers(sample: Sample) -> NDArray[np.int64]:
    return np.arange(len(sample)) if sample.borrowers is None else sample.borrowers
