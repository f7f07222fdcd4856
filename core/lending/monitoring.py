"""A later file against a run: whether the applicants, the scores or the outcomes have moved."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from creditbench.errors import InputError, StoppedError
from creditbench.estimators.encoding import common_levels, level_codes
from creditbench.lending.decisions import decide
from creditbench.lending.policy import Policy
from creditbench.messages import Message, paragraph
from creditbench.metrics.calibration import calibration_gap
from creditbench.metrics.estimate import Estimate, Floats, difference, proportion
from creditbench.metrics.ranking import auc
from creditbench.metrics.stability import psi
from creditbench.models.applicants import ApplicantFile
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.groups import band_edges, groups_by, protected_groupings
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.split import require_settled_dates

PSI_AMBER, PSI_RED = 0.1, 0.25
AUC_AMBER, AUC_RED = 0.03, 0.05
GAP_AMBER, GAP_RED = 0.02, 0.05
THRESHOLDS = (
    f"PSI is amber from {PSI_AMBER} and red from {PSI_RED}, but unclear if samples this small would show as much by "
    f"chance one time in a hundred. A fall in AUC is amber from {AUC_AMBER} and red from {AUC_RED}; a gap between "
    f"mean PD and default rate is amber from {GAP_AMBER} and red from {GAP_RED}. Those two turn red only if their "
    "interval excludes zero."
)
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
    """One column's PSI, the PSI that chance would give, and its light."""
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
    if size >= red and is_clear:
        return "red"
    return "amber" if size >= amber else "green"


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
    """What `monitor` found in a later file of `n` applicants."""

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
    def warnings(self) -> list[Message]:
        """Says so if LLM calls failed."""
        if not self.failed:
            return []
        return [Message("monitoring-calls-failed", failed=self.failed, n=self.n)]

    @property
    def verdict(self) -> Message:
        """The score's light, the columns that moved, and any performance."""
        sentences = [Message("score-drift", light=self.score["light"], psi=self.score["psi"], n=self.n - self.failed)]
        moved = self.features[self.features["light"].isin(["amber", "red"])]
        if len(moved):
            lights = [Message("column-light", name=row.name, light=row.light) for row in moved.itertuples()]
            sentences.append(Message("columns-moved", columns=lights))
        else:
            sentences.append(Message("nothing-moved"))
        if self.performance and self.performance["auc_light"]:
            found = {name: self.performance[name] for name in ("auc", "auc_light", "calibration_light")}
            sentences.append(Message("later-performance", **found))
        return paragraph(sentences)


@dataclass(frozen=True)
class Baseline:
    """What things were like when the model was made."""

    X: pd.DataFrame
    pds: Floats
    """Of rows that the model had not learned from."""
    auc: Estimate
    trained_on: pd.DataFrame
    out_of_fold: Floats
    """For the rows of `trained_on`."""


def _honest_pds(model: CreditModel, baseline: Baseline, X: pd.DataFrame) -> tuple[Floats, int]:
    """A model is overconfident on its own training rows, so those take their out-of-fold scores."""
    trained = pd.Series(baseline.out_of_fold, pd.util.hash_pandas_object(baseline.trained_on, index=False))
    # A record that several training rows share may just as well be a new applicant's.
    held = trained[~trained.index.duplicated(keep=False)].reindex(pd.util.hash_pandas_object(X, index=False))
    return np.where(held.isna(), model.pds(X), held), int(held.notna().sum())


def monitor(
    model: CreditModel, policy: Policy, baseline: Baseline, file: ApplicantFile, time_column: str | None = None
) -> Monitoring:
    """Drift and approval rates; with outcomes also performance; with a date also month by month."""
    later, X = file.portfolio, file.applicants.X
    model_pds, seen = _honest_pds(model, baseline, X)
    scored = ~np.isnan(model_pds)
    if not scored.any():
        raise StoppedError("Every LLM call failed, so there are no scores to monitor. Try again to resume.")
    decided = decide(model, policy, file.applicants, with_reasons=False, known_pds=model_pds)
    is_labelled = bool((later.outcomes >= 0).any())
    months = []
    for month, rows in _months(later, time_column).items():
        if len(rows := rows[scored[rows]]):
            figures = {"month": month, "n": len(rows), **shift(pd.Series(baseline.pds), pd.Series(model_pds[rows]))}
            figures["approval_rate"] = proportion(decided.approved[rows].sum(), len(rows))
            if is_labelled:
                figures |= _performance(later.outcomes[rows], decided.pds[rows], baseline.auc)
            months.append(figures)
    performance = {"run_auc": baseline.auc, **_performance(later.outcomes, decided.pds, baseline.auc)}
    features = pd.DataFrame({"name": name, **shift(baseline.X[name], X[name])} for name in X)
    return Monitoring(
        n=len(X),
        training_rows=seen,
        score=shift(pd.Series(baseline.pds), pd.Series(model_pds[scored])),
        features=features.sort_values("psi", ascending=False),
        approvals=_approvals(later, pd.Series(decided.approved)[scored]),
        performance=performance if is_labelled else None,
        months=pd.DataFrame(months),
        failed=int((~scored).sum()),
    )


def _approvals(later: Portfolio, approved: pd.Series) -> pd.DataFrame:
    groupings = {"all": pd.Series("all", later.table.index)}
    groupings |= {name: groups_by(later, name) for name in protected_groupings(later)}
    rows = []
    for name, groups in groupings.items():
        for group, own in approved.groupby(groups, observed=True):
            rows.append(
                {"column": name, "group": group, "n": len(own), "approval_rate": proportion(own.sum(), len(own))}
            )
    return pd.DataFrame(rows)


def _months(portfolio: Portfolio, time_column: str | None) -> dict[str, np.ndarray]:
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
