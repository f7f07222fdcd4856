"""A run's refused applicants beside its loans: what is stored about them, and the figures that follow."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.registry import tags_of
from creditbench.lending.drift import Spread
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats, each_weight
from creditbench.metrics.weighted import Weighted
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.groups import BLANK
from creditbench.portfolio.rare_values import coarse, shared_texts
from creditbench.portfolio.values.numbers import format_number
from creditbench.studies.fitting import training_sample
from creditbench.studies.payloads import Payload
from creditbench.studies.refused.gaps import Gap, find_gaps
from creditbench.studies.refused.inference import Inference, ScoredRefused, score_bands, worsened
from creditbench.studies.refused.reading import refused_findings
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task

_KEY = "refused"
_BANDS = 10


class _Stored(Payload):
    """The `Likeness` of the training rows and of the refused beside them, and the gaps between the two."""

    loan_pds: np.ndarray
    refused_pds: np.ndarray
    like_rates: np.ndarray
    gaps: tuple[Gap, ...]


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """The task that compares the refused with the loans, if the run has any. It must come before the fits."""
    if study.inference is None or _KEY in study.results:
        return []
    return [Task("Comparing the refused with the loans", _compare)]


def _compare(study: StoredStudy[RunSettings]) -> None:
    inference, loans = study.inference, training_sample(study, study.loans.train)
    assert inference is not None
    rows = inference.refused.train
    gaps = find_gaps(study.described_columns, loans.X, inference.refused.table.iloc[rows])
    study.save(_KEY, _Stored(**vars(inference.likeness(loans, rows)), gaps=gaps))


class Comparison:
    """A run's refused applicants against its loans. All of it rests on the training side alone."""

    def __init__(self, study: StoredStudy, inference: Inference, stored: _Stored) -> None:
        self.study, self.inference, self._stored = study, inference, stored
        self.refused, loans = inference.refused, study.loans
        self._loan_weights = each_weight(loans.weights(loans.train), len(loans.train))
        self._weights = self.refused.weights(self.refused.train, self._loan_weights.sum())

    @classmethod
    def of(cls, study: StoredStudy) -> "Comparison | None":
        """None for a study without refused applicants, or one that has not got to them yet."""
        stored = study.read(_KEY, _Stored)
        return cls(study, study.inference, stored) if study.inference and stored else None

    @classmethod
    def required(cls, study: StoredStudy) -> "Comparison":
        """For a run that has scored refused applicants, and so has compared them."""
        comparison = cls.of(study)
        assert comparison is not None
        return comparison

    def scored(self, pds: Floats) -> ScoredRefused:
        """The refused with one scorer's PDs."""
        return ScoredRefused(self.refused, pds, self.inferred_pds())

    def inferred_pds(self, odds: float | None = None) -> Floats:
        """Each refused applicant's chance of going bad, by the run's odds or by others. NaN on the test side."""
        pds = np.full(len(self.refused), np.nan)
        pds[self.refused.train] = worsened(self._stored.like_rates, odds or self.inference.odds)
        return pds

    def bad_rate(self, odds: float | None = None) -> float:
        """The bad rate that is inferred for the refused."""
        return float(np.average(self.inferred_pds(odds)[self.refused.train], weights=self._weights))

    @property
    def figures(self) -> dict[str, Any]:
        """What `run` prints under `reject_inference`, but for the tables."""
        share = self._weights.sum() / (self._weights.sum() + self._loan_weights.sum())
        observed = self.study.loans.training_rate or 0.0
        return {
            "method": self.inference.method,
            "odds": self.inference.odds,
            "rejects": len(self.refused),
            "refused_share": share,
            "approved_bad_rate": observed,
            "inferred_bad_rate": self.bad_rate(),
            "all_applicants_bad_rate": share * self.bad_rate() + (1 - share) * observed,
            "unlike_share": sum(gap.share_of_refused for gap in self._stored.gaps),
        }

    @property
    def assumption(self) -> Message:
        """What the run's PDs rest on."""
        method = Message("by-fuzzy") if self.inference.method == "fuzzy" else Message("by-parcel")
        is_stated = self.study.of_kind(RunSettings).settings.reject_odds is not None
        whose = Message("odds-stated") if is_stated else Message("odds-by-default")
        return Message(
            "refused-assumption", rejects=len(self.refused), method=method, odds=self.inference.odds, whose=whose
        )

    @property
    def verdict(self) -> Message:
        """The assumption, and the bad rates that follow from it."""
        rates = {name: value for name, value in self.figures.items() if name.endswith("bad_rate")}
        return Message("refused-verdict", assumption=self.assumption, **rates)

    @property
    def extrapolation(self) -> list[Message]:
        """Says where no loan resembles the refused, if anywhere."""
        if not (gaps := self._stored.gaps):
            return []
        return [Message("refused-unlike", share=self.figures["unlike_share"], where=[gap.where for gap in gaps])]

    @property
    def warnings(self) -> list[Message]:
        """What qualifies the inference."""
        read = [Message("paragraph", sentences=[finding.message]) for finding in refused_findings(self.study.loans)]
        return read + self.extrapolation + [Message("refused-not-for-llm")] * self.study.has_llm_scores

    def cautions(self, scorer: str) -> list[Message]:
        """What anyone who lends by one of the run's scorers must know."""
        if tags_of(scorer).asks_about_applicants:
            return [Message("refused-not-for-llm")]
        return [] if tags_of(scorer).is_yardstick else [self.assumption, *self.extrapolation]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The refused against the loans: `by_score`, `by_column` with the widest difference first, and the `gaps`."""
        by_column = pd.DataFrame(map(self._compared, self.study.described_columns))
        return {
            "by_score": self._by_score(),
            "by_column": by_column.sort_values("psi", ascending=False, ignore_index=True),
            "gaps": pd.DataFrame(map(dict, self._stored.gaps)),
        }

    def _by_score(self) -> pd.DataFrame:
        loans = self.study.loans
        ends, own, theirs = score_bands(self._stored.loan_pds, self._stored.refused_pds, _BANDS)
        bad = self._loan_weights * loans.outcomes(loans.train)
        inferred = self._weights * self.inferred_pds()[self.refused.train]
        granted, bad = (pd.Series(np.bincount(own, each, len(ends))) for each in (self._loan_weights, bad))
        refused, inferred = (pd.Series(np.bincount(theirs, each, len(ends))) for each in (self._weights, inferred))
        return pd.DataFrame(
            {
                "like_pd_up_to": ends,
                "training_loans": np.bincount(own, minlength=len(ends)),
                "share_of_loans": granted / granted.sum(),
                "share_of_refused": refused / refused.sum(),
                "observed_bad_rate": bad / granted,
                "inferred_bad_rate": inferred / refused,
            }
        )

    def _compared(self, column: Column) -> dict[str, Any]:
        loans = self.study.loans
        own = loans.portfolio.quantities(column.name).iloc[loans.train]
        theirs = column.quantities(self.refused.table[column.name]).iloc[self.refused.train]
        if column.kind == "text":
            # Texts are nearly all distinct, and may be no one else's to read, so only having one is compared.
            own, theirs = (values.where(values.isna(), "with a text") for values in (own, theirs))
        sides = {"among_loans": (own, self._loan_weights), "among_refused": (theirs, self._weights)}
        row = {"column": column.name, "psi": Spread.of(own, self._loan_weights).shift(theirs, self._weights)["psi"]}
        if column.kind == "number":
            return row | {side: _median(values, weights) for side, (values, weights) in sides.items()}
        shares = pd.DataFrame({side: _shares(values, weights) for side, (values, weights) in sides.items()}).fillna(0)
        level = (shares["among_refused"] - shares["among_loans"]).idxmax()
        return row | {side: f"{share:.0%} {level}" for side, share in shares.loc[level].items()}


def _median(values: pd.Series, weights: Floats) -> str:
    """In words, with the share of blanks, which it leaves out."""
    parts = []
    if len(present := values.dropna()):
        (median,) = coarse([Weighted.of(values.to_numpy(), weights).quantile(0.5)], present)
        parts.append(f"median {format_number(median)}")
    if blank := np.average(values.isna(), weights=weights):
        parts.append(f"{blank:.0%} blank")
    return ", ".join(parts)


def _shares(values: pd.Series, weights: Floats) -> pd.Series:
    """Each category's share. Those that could point to an applicant are taken together."""
    names = values.astype("str").fillna(BLANK)
    names = names.where(names.isin(shared_texts(names)), "(rare values)")
    return pd.Series(weights).groupby(names.to_numpy()).sum() / weights.sum()
