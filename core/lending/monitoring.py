"""A later file against a run: whether the applicants, the scores or the outcomes have moved."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from creditbench.errors import InputError, StoppedError
from creditbench.estimators.encoding import common_levels, level_codes
from creditbench.lending.applicants import Applicants
from creditbench.lending.decisions import features_of, new_pds
from creditbench.lending.policy import Policy, corrected
from creditbench.metrics.calibration import calibration_gap
from creditbench.metrics.estimate import Estimate, Floats, difference, proportion
from creditbench.metrics.ranking import auc
from creditbench.metrics.stability import psi
from creditbench.portfolio.groups import band_edges, groups_by, protected_groupings
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.split import require_settled_dates
from creditbench.studies.study import Study

PSI_AMBER, PSI_RED = 0.1, 0.25
AUC_AMBER, AUC_RED = 0.03, 0.05
GAP_AMBER, GAP_RED = 0.02, 0.05
THRESHOLDS = (
    f"PSI is amber from {PSI_AMBER} and red from {PSI_RED}, but unclear if samples this small would show as much by "
    f"chance one time in a hundred. A fall in AUC is amber from {AUC_AMBER} and red from {AUC_RED}; a gap between "
    f"mean PD and default rate is amber from {GAP_AMBER} and red from {GAP_RED}. Those two turn red only if their "
    "interval excludes zero."
)
# With fewer labelled rows than this, the unlabelled ones help to show what the book was like.
_FEW_TRAINING_ROWS = 200
_BINS = 10


def _bin_counts(reference: pd.Series, later: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The bins come from the reference alone, with one for blanks and one for unseen categories."""
    if pd.api.types.is_float_dtype(reference):
        edges = band_edges(reference.to_numpy(), _BINS)
        if not len(edges) and reference.notna().any():
            edges = np.array([np.nextafter(reference.max(), -np.inf), reference.max()])
        codes = [np.where(side.isna(), len(edges) + 1, np.searchsorted(edges, side)) for side in (reference, later)]
        size = len(edges) + 2
    else:
        levels = common_levels(reference, 2 * _BINS)
        codes, size = [level_codes(side, levels) for side in (reference, later)], len(levels) + 2
    return np.bincount(codes[0], minlength=size), np.bincount(codes[1], minlength=size)


def shift(reference: pd.Series, later: pd.Series) -> dict[str, Any]:
    before, after = _bin_counts(reference, later)
    index = psi(before, after)
    by_chance = chdtri(max(((before + after) > 0).sum() - 1, 1), 0.01) * (1 / len(reference) + 1 / len(later))
    limits = {"green": PSI_AMBER, "unclear": by_chance, "amber": PSI_RED}
    light = next((light for light, limit in limits.items() if index < limit), "red")
    return {"psi": index, "psi_by_chance": by_chance, "light": light}


def _light(worsening: Estimate, size: float, amber: float, red: float) -> str | None:
    if worsening.value is None:
        return None
    is_clear = worsening.above(0) or worsening.below(0)
    return "red" if size >= red and is_clear else "amber" if size >= amber else "green"


def _performance(y: Outcomes, pds: Floats, run_auc: Estimate) -> dict[str, Any]:
    known = (y >= 0) & ~np.isnan(pds)
    area, gap = auc(y[known], pds[known]), calibration_gap(y[known], pds[known])
    change = difference(area, run_auc)
    return {
        "labelled": int(known.sum()),
        "auc": area,
        "auc_change": change,
        "auc_light": _light(change, -(change.value or 0), AUC_AMBER, AUC_RED),
        "calibration_gap": gap,
        "calibration_light": _light(gap, abs(gap.value or 0), GAP_AMBER, GAP_RED),
    }


@dataclass(frozen=True)
class Monitoring:
    n: int
    training_rows: int
    """How many of the file's rows the model was trained on."""
    score: dict[str, Any]
    features: pd.DataFrame
    approvals: pd.DataFrame
    performance: dict[str, Any] | None
    months: pd.DataFrame
    failed: int
    """Applicants without a score. They count for the features' drift, and for nothing else."""

    @property
    def warnings(self) -> list[str]:
        if not self.failed:
            return []
        return [
            f"LLM calls failed for {self.failed:,} of {self.n:,} applicants, who are left out of the score's drift, "
            "the approval rates and the performance. Monitor the file again to resume: only the failed calls are made."
        ]

    @property
    def verdict(self) -> str:
        moved = self.features[self.features["light"].isin(["amber", "red"])]
        scored = self.n - self.failed
        sentences = [
            f"The score's light is {self.score['light']} (PSI {self.score['psi']:.3f}, {scored:,} applicants)."
        ]
        listed = ", ".join(f"{row.name} ({row.light})" for row in moved.itertuples())
        sentences.append(f"Moved since training: {listed}." if listed else "No feature is shown to have moved.")
        if self.performance and self.performance["auc_light"]:
            found = self.performance
            sentences.append(
                f"The AUC is {found['auc']}: {found['auc_light']}. Calibration is {found['calibration_light']}."
            )
        return " ".join(sentences)


def _honest_pds(study: Study, scorer: str, X: pd.DataFrame) -> tuple[Floats, int]:
    """A model is overconfident on its own training rows, so those take their out-of-fold scores."""
    pds, result = new_pds(study, scorer, X), study.scored(scorer)
    trained = pd.Series(result.train, pd.util.hash_pandas_object(study.book.features(result.train_rows), index=False))
    # A record that several training rows share may just as well be a new applicant's.
    held = trained[~trained.index.duplicated(keep=False)].reindex(pd.util.hash_pandas_object(X, index=False))
    return np.where(held.isna(), pds, held), int(held.notna().sum())


def monitor(
    study: Study, scorer: str, applicants: Applicants, policy: Policy, time_column: str | None = None
) -> Monitoring:
    book, later = study.book, applicants.portfolio
    X, result = features_of(study, applicants), study.scored(scorer)
    raw_pds, seen = _honest_pds(study, scorer, X)
    scored = ~np.isnan(raw_pds)
    if not scored.any():
        raise StoppedError("Every LLM call failed, so there are no scores to monitor. Try again to resume.")
    reference = pd.Series(result.train if len(result.train) >= len(book.test) else result.test).dropna()
    training = book.features(book.train if len(book.train) >= _FEW_TRAINING_ROWS else book.reference)
    features = pd.DataFrame({"name": name, **shift(training[name], X[name])} for name in X)
    pds, run_auc = corrected(study, scorer, policy, raw_pds), auc(book.outcomes(book.test), result.test)
    approved = pd.Series(policy.decide(pds, (applicants.flags != "").to_numpy()) == "approve")
    groupings = {"all": pd.Series("all", X.index)} | {
        name: groups_by(later, name) for name in protected_groupings(later)
    }
    approvals = pd.DataFrame(
        {"column": name, "group": group, "n": len(own), "approval_rate": proportion(own.sum(), len(own))}
        for name, groups in groupings.items()
        for group, own in approved[scored].groupby(groups, observed=True)
    )
    is_labelled = bool((later.outcomes >= 0).any())

    def period(rows: np.ndarray) -> dict[str, Any]:
        row = {"n": len(rows), **shift(reference, pd.Series(raw_pds[rows]))}
        row["approval_rate"] = proportion(approved[rows].sum(), len(rows))
        return row | (_performance(later.outcomes[rows], pds[rows], run_auc) if is_labelled else {})

    by_month = {month: rows[scored[rows]] for month, rows in _months(applicants, time_column).items()}
    months = pd.DataFrame({"month": month, **period(rows)} for month, rows in by_month.items() if len(rows))
    performance = {"run_auc": run_auc, **_performance(later.outcomes, pds, run_auc)} if is_labelled else None
    score, features = shift(reference, pd.Series(raw_pds[scored])), features.sort_values("psi", ascending=False)
    return Monitoring(len(X), seen, score, features, approvals, performance, months, int((~scored).sum()))


def _months(applicants: Applicants, time_column: str | None) -> dict[str, np.ndarray]:
    portfolio = applicants.portfolio
    if time_column is None:
        doubtful = {finding.column for finding in portfolio.schema.findings}
        dates = (c for c in portfolio.schema.columns if c.kind == "date" and c.role in ("date", "ignore"))
        time_column = next((column.name for column in dates if column.name not in doubtful), None)
    if time_column is None:
        return {}
    column = portfolio.schema.column(time_column)
    if column.kind != "date":
        raise InputError(f"{column.name!r} holds no dates.")
    require_settled_dates(portfolio, column.name)
    months = portfolio.table[column.name].dt.to_period("M")
    return {str(month): rows for month, rows in sorted(months.groupby(months).indices.items())}
