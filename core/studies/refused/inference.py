"""Reject inference: outcomes for refused applicants, from like loans and an assumption of how much worse they are."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from creditbench.estimators.base import Scorer
from creditbench.estimators.logistic import Logistic
from creditbench.estimators.text_scores import TextScores
from creditbench.estimators.tuning import FOLDS, training_folds
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.calibrators import Calibrator, Method
from creditbench.metrics.estimate import Floats, each_weight
from creditbench.metrics.weighted import as_counts
from creditbench.portfolio.refused import Refused
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import BAD, GOOD
from creditbench.portfolio.split import Rows
from creditbench.studies.labels import Labels

RejectMethod = Literal["fuzzy", "parcel"]
USUAL_ODDS = 2.0
_MOST_PARCELS, _LOANS_FOR_A_PARCEL = 20, 50
# A parcel's bad rate is drawn towards its applicants' mean PD as if by this many loans, so an empty one has a rate too.
_LOANS_OF_THE_PRIOR = 10


def worsened(pds: Floats, odds: float) -> Floats:
    """The PDs with their odds multiplied.

    >>> worsened(np.array([0.2]), 4).round(6).tolist()
    [0.5]
    """
    return expit(log_odds(pds) + np.log(odds))


@dataclass(frozen=True, eq=False)
class Likeness:
    """What loans say about refused applicants, before any assumption."""

    loan_pds: Floats
    refused_pds: Floats
    """Both come from one logistic regression on the loans."""
    like_rates: Floats
    """For each refused applicant, the bad rate of like loans: their own PD, or that of their parcel."""


@dataclass(frozen=True, eq=False)
class ScoredRefused:
    """For each refused applicant, a scorer's PD or NaN, and their inferred chance of going bad."""

    refused: Refused
    pds: Floats
    inferred: Floats

    def calibrator(self, method: Method, loans: Labels, loan_pds: Floats) -> Calibrator:
        """Fit it on all who applied. One that was fitted on the loans alone would undo the inference."""
        rows = self.refused.train[~np.isnan(self.pds[self.refused.train])]
        counts = as_counts(each_weight(loans.weights, len(loans)))
        weights, inferred = self.refused.weights(rows, counts.sum()), self.inferred[rows]
        outcomes = np.concatenate([loans.outcomes, np.repeat([BAD, GOOD], len(rows))])
        pds = np.concatenate([loan_pds, np.tile(self.pds[rows], 2)])
        counts = np.concatenate([counts, weights * inferred, weights * (1 - inferred)])
        return Calibrator.fit(method, outcomes, pds, counts, are_counts=True).replace(n=len(loans))


@dataclass(frozen=True, eq=False)
class Inference:
    """Infers that the `refused` have `odds` times the odds of default of like loans."""

    refused: Refused
    method: RejectMethod
    odds: float
    seed: int

    def likeness(self, loans: Sample, rows: Rows) -> Likeness:
        """Compare these refused applicants with the labelled loans."""
        # The loans keep their held-out text scores. A head that has seen them would sort them too well into parcels.
        texts = TextScores()
        loans = texts.learn(loans.labelled())
        model = Logistic().fit_sample(loans)
        own, theirs = model.predict_pd(loans.X), model.predict_pd(texts.transform(self.refused.table.iloc[rows]))
        if self.method == "fuzzy":
            return Likeness(own, theirs, theirs)
        return Likeness(own, theirs, _parcel_rates(loans, own, theirs))

    def added_to(self, loans: Sample, rows: Rows | None = None) -> Sample:
        """The loans, followed by refused applicants with outcomes that are inferred from these loans alone.

        They are `rows`, or else all of the training side, less any who came after the last of the loans.
        """
        rows = self.refused.train if rows is None else rows
        if loans.periods is not None:
            rows = rows[self.refused.periods[rows] <= loans.periods.max()]
        if not len(rows):
            return loans
        own_weights = each_weight(loans.weights, len(loans))
        weights = self.refused.weights(rows, own_weights[loans.y >= 0].sum())
        likeness = self.likeness(loans, rows)
        pds = worsened(likeness.like_rates, self.odds)
        if self.method == "fuzzy":
            y = np.repeat([BAD, GOOD], len(rows))
            rows, weights = np.tile(rows, 2), np.concatenate([weights * pds, weights * (1 - pds)])
        else:
            y = self._drawn_outcomes(pds, likeness.refused_pds)
        borrowers = np.arange(len(loans)) if loans.borrowers is None else loans.borrowers
        return replace(
            loans,
            X=self.refused.below(loans.X, rows),
            y=np.concatenate([loans.y, y]).astype(np.int8),
            weights=np.concatenate([own_weights, weights]),
            # An applicant's bad half and good half stay in one fold.
            borrowers=np.concatenate([borrowers, borrowers.max() + 1 + rows]),
            periods=None if loans.periods is None else np.concatenate([loans.periods, self.refused.periods[rows]]),
            inferred=np.arange(len(loans) + len(rows)) >= len(loans),
        )

    def _drawn_outcomes(self, pds: Floats, scores: Floats) -> Rows:
        """Along the scores, an applicant is bad whenever the PDs add up to one more. So each parcel gets its share."""
        order = np.argsort(scores, kind="stable")
        start = np.random.default_rng(self.seed).random()
        outcomes = np.empty(len(pds), dtype=np.int64)
        outcomes[order] = np.diff(np.floor(start + np.cumsum(pds[order])), prepend=0)
        return outcomes

    def folds(self, loans: Sample) -> list[tuple[Sample, Rows, Rows]]:
        """For each fold: what to fit on, and the positions of the loans and of the refused that it holds out.

        Each infers afresh, because outcomes inferred from all the loans would give the held-out ones away.
        """
        folds, rows = [], self.refused.train
        for number, (fit, held) in enumerate(training_folds(loans, self.seed)):
            is_held = np.arange(len(rows)) % FOLDS == number
            folds.append((self.added_to(loans.take(fit), rows[~is_held]), held, rows[is_held]))
        return folds

    def out_of_fold(self, fitted: Scorer, loans: Sample) -> tuple[Floats, Floats]:
        """The PDs of the loans and of the refused, from fits that did not see the row. NaN for a row in no fold."""
        own, theirs = np.full(len(loans), np.nan), np.full(len(self.refused), np.nan)
        for training, held, held_refused in self.folds(loans):
            X = self.refused.below(loans.X.iloc[held], held_refused)
            pds = fitted.copy_to_refit().fit_sample(training, only_for=X).predict_pd(X)
            own[held], theirs[held_refused] = np.split(pds, [len(held)])
        if len(self.refused.test):
            theirs[self.refused.test] = fitted.predict_pd(self.refused.table.iloc[self.refused.test])
        return own, theirs


def score_bands(loan_pds: Floats, refused_pds: Floats, count: int) -> tuple[Floats, Rows, Rows]:
    """Bands with equal numbers of applicants: their upper ends, and the band of each loan and of each refused one."""
    ends = np.unique(np.quantile(np.concatenate([loan_pds, refused_pds]), np.arange(1, count + 1) / count))
    return ends, np.searchsorted(ends, loan_pds), np.searchsorted(ends, refused_pds)


def _parcel_rates(loans: Sample, loan_pds: Floats, refused_pds: Floats) -> Floats:
    """For each refused applicant, the bad rate of the loans in the same band of PDs."""
    count = int(np.clip(len(loans) // _LOANS_FOR_A_PARCEL, 2, _MOST_PARCELS))
    ends, own, theirs = score_bands(loan_pds, refused_pds, count)
    weights = loans.evidence_weights
    bad, total = (np.bincount(own, counted, len(ends))[theirs] for counted in (weights * loans.y, weights))
    expected = pd.Series(refused_pds).groupby(theirs).transform("mean").to_numpy()
    return (bad + _LOANS_OF_THE_PRIOR * expected) / (total + _LOANS_OF_THE_PRIOR)
