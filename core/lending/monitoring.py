"""A later file against a run: whether the applicants, the scores or the outcomes have moved."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from creditbench.errors import InputError, StoppedError
from creditbench.lending.decisions import decide
from creditbench.lending.drift import performance, shift
from creditbench.lending.policy import Policy
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate, Floats, Weights, proportion
from creditbench.models.applicants import ApplicantFile
from creditbench.models.credit_model import CreditModel
from creditbench.options import Options, as_texts
from creditbench.portfolio.groups import groups_by, protected_groupings
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import later_outcomes
from creditbench.portfolio.split import require_settled_dates
from creditbench.portfolio.values.vocabulary import name_suggests

_LONGEST_SPAN_OF_APPLICATIONS = pd.Timedelta(days=25 * 365)


class Watch(Options):
    """What the analyst states about a later file. All that is unset is taken from the run, or inferred."""

    time_column: str | None = None
    target: str | None = None
    bad: Annotated[tuple[str, ...], BeforeValidator(as_texts)] = ()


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
    time_column: str | None
    notes: list[str]
    """What was assumed about the outcomes, or left out."""

    @property
    def warnings(self) -> list[str]:
        """The notes, and any failed LLM calls."""
        if not self.failed:
            return self.notes
        return [str(Message("monitoring-calls-failed", failed=self.failed, n=self.n)), *self.notes]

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
        found = self.performance or {}
        if found.get("auc_light"):
            sentences.append(Message("later-ranking", auc=found["auc"], light=found["auc_light"]))
        if found.get("calibration_light"):
            rates = {"rate": found["default_rate"], "mean_pd": found["mean_pd"]}
            sentences.append(Message("later-calibration", light=found["calibration_light"], **rates))
        else:
            sentences.append(Message("no-later-outcomes"))
        return paragraph(sentences)


@dataclass(frozen=True)
class Baseline:
    """What things were like when the model was made."""

    X: pd.DataFrame
    """The scored columns and the protected ones."""
    time_column: str | None
    pds: Floats
    """Of rows that the model had not learned from."""
    weights: Weights
    """For the rows of `X`."""
    pd_weights: Weights
    auc: Estimate
    trained_on: pd.DataFrame
    out_of_fold: Floats
    """For the rows of `trained_on`."""


def _honest_pds(model: CreditModel, baseline: Baseline, X: pd.DataFrame) -> tuple[Floats, int]:
    """A model is overconfident on its own training rows, so those take their out-of-fold scores."""
    trained = pd.Series(baseline.out_of_fold, pd.util.hash_pandas_object(baseline.trained_on, index=False))
    # A record that several training rows share may just as well be a new applicant's.
    held = trained[~trained.index.duplicated(keep=False)].reindex(
        pd.util.hash_pandas_object(X[list(baseline.trained_on)], index=False)
    )
    return np.where(held.isna(), model.pds(X), held), int(held.notna().sum())


def monitor(model: CreditModel, policy: Policy, baseline: Baseline, file: ApplicantFile, watch: Watch) -> Monitoring:
    """Drift and approval rates; with outcomes also performance; with a date also month by month."""
    later, X = file.portfolio, file.applicants.X
    outcomes, findings = later_outcomes(later.cells, later.table, model.inputs.target, watch.target, watch.bad)
    model_pds, seen = _honest_pds(model, baseline, X)
    scored = ~np.isnan(model_pds)
    if not scored.any():
        raise StoppedError("Every LLM call failed, so there are no scores to monitor. Try again to resume.")
    decided = decide(model, policy, file.applicants, with_reasons=False, known_pds=model_pds)
    is_labelled = bool((outcomes >= 0).any())
    time_column, months = watch.time_column or _date_of_application(later, baseline), []
    for month, rows in _months(later, time_column).items():
        if len(rows := rows[scored[rows]]):
            figures = {
                "month": month,
                "n": len(rows),
                **shift(pd.Series(baseline.pds), pd.Series(model_pds[rows]), baseline.pd_weights),
            }
            figures["approval_rate"] = proportion(decided.approved[rows].sum(), len(rows))
            if is_labelled:
                figures |= performance(outcomes[rows], decided.pds[rows], baseline.auc)
            months.append(figures)
    overall = {"run_auc": baseline.auc, **performance(outcomes, decided.pds, baseline.auc)}
    watched = [name for name in baseline.X if name in later.table]
    features = pd.DataFrame(
        {"name": name, "scored": name in X, **shift(baseline.X[name], later.table[name], baseline.weights)}
        for name in watched
    )
    return Monitoring(
        n=len(X),
        training_rows=seen,
        score=shift(pd.Series(baseline.pds), pd.Series(model_pds[scored]), baseline.pd_weights),
        features=features.sort_values("psi", ascending=False),
        approvals=_approvals(later, baseline, pd.Series(decided.approved)[scored]),
        performance=overall if is_labelled else None,
        months=pd.DataFrame(months),
        failed=int((~scored).sum()),
        time_column=time_column,
        notes=[finding.message for finding in findings],
    )


def _approvals(later: Portfolio, baseline: Baseline, approved: pd.Series) -> pd.DataFrame:
    groupings = {"all": pd.Series("all", later.table.index)}
    groupings |= {name: groups_by(later, name, like=baseline.X.get(name)) for name in protected_groupings(later)}
    rows = []
    for name, groups in groupings.items():
        for group, own in approved.groupby(groups, observed=True):
            rows.append(
                {"column": name, "group": group, "n": len(own), "approval_rate": proportion(own.sum(), len(own))}
            )
    return pd.DataFrame(rows)


def _date_of_application(later: Portfolio, baseline: Baseline) -> str | None:
    """The run's own time column, or else the first date that is neither a birth's nor from after lending."""
    doubtful = {finding.column for finding in later.schema.findings}
    names = [c.name for c in later.schema.columns if c.kind == "date" and c.name not in doubtful]
    if baseline.time_column in names:
        return baseline.time_column
    for name in names:
        dates = later.table[name]
        is_other = later.schema.column(name).role not in ("date", "ignore") or name_suggests(
            name, "protected", "after_lending"
        )
        if not is_other and dates.max() - dates.min() < _LONGEST_SPAN_OF_APPLICATIONS:
            return name
    return None


def _months(portfolio: Portfolio, time_column: str | None) -> dict[str, np.ndarray]:
    if time_column is None:
        return {}
    column = portfolio.schema.column(time_column)
    if column.kind != "date":
        raise InputError(f"{column.name!r} holds no dates.")
    require_settled_dates(portfolio, column.name)
    months = portfolio.table[column.name].dt.to_period("M")
    return {str(month): rows for month, rows in sorted(months.groupby(months).indices.items())}
