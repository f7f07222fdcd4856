"""A later file against a model's baseline: whether the applicants, the scores or the outcomes have moved."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from creditbench.errors import InputError, StoppedError
from creditbench.lending.decisions import decide
from creditbench.lending.drift import Spread, performance
from creditbench.lending.policy import Policy
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate, Floats, proportion
from creditbench.metrics.grades import risk_grades
from creditbench.metrics.summary import summarize
from creditbench.models.applicants import ApplicantFile
from creditbench.models.credit_model import CreditModel
from creditbench.options import Options, as_texts
from creditbench.portfolio.groups import groups_by, protected_groupings
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import UNLABELLED, Outcomes, later_outcomes
from creditbench.portfolio.split import Day, require_settled_dates
from creditbench.portfolio.values.vocabulary import name_suggests

_LONGEST_SPAN_OF_APPLICATIONS = pd.Timedelta(days=25 * 365)


class Watch(Options):
    """What the analyst states about a later file. All that is unset is taken from the model, or inferred."""

    time_column: str | None = None
    target: str | None = None
    bad: Annotated[tuple[str, ...], BeforeValidator(as_texts)] = ()
    window_months: int | None = Field(default=None, ge=1, le=1200)
    """A loan that is younger than this on the day `as_of` is not judged."""
    as_of: Day | None = None
    period: str | None = None
    """What the pack is filed under."""


class Baseline(Options):
    """What things were like when the model was made. It holds counts, and no borrower's values."""

    columns: dict[str, Spread]
    """The scored columns and the protected ones."""
    score: Spread
    """The PDs of rows that the model had not learned from."""
    bands: dict[str, tuple[float, ...]]
    """For each protected number, the upper ends of the bands that approvals are reported by."""
    auc: Estimate
    time_column: str | None
    window_months: int | None


@dataclass(frozen=True)
class Monitoring:
    """What `monitor` found in a later file of `n` applicants."""

    n: int
    period: str
    score: dict[str, Any]
    features: pd.DataFrame
    bins: pd.DataFrame
    """The shares of each column's bins, then and now."""
    approvals: pd.DataFrame
    performance: dict[str, Any] | None
    grades: pd.DataFrame
    """Observed against expected defaults, for the loans that are judged."""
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


def monitor(
    model: CreditModel, policy: Policy, baseline: Baseline, file: ApplicantFile, watch: Watch, model_pds: Floats
) -> Monitoring:
    """Drift and approval rates; with outcomes also performance; with a date also month by month."""
    later, scored = file.portfolio, ~np.isnan(model_pds)
    if not scored.any():
        raise StoppedError("Every LLM call failed, so there are no scores to monitor. Try again to resume.")
    decided = decide(model, policy, file.applicants, with_reasons=False, known_pds=model_pds)
    time_column = watch.time_column or _date_of_application(later, baseline)
    dates = _dates(later, time_column)
    outcomes, notes = _judged_outcomes(model, later, dates, watch, watch.window_months or baseline.window_months)
    loans = pd.DataFrame({"bad": outcomes, "model_pd": model_pds, "pd": decided.pds, "approved": decided.approved})
    loans = loans[scored]
    judged = loans[loans["bad"] >= 0]
    watched = {name: spread for name, spread in baseline.columns.items() if name in later.table}
    features = pd.DataFrame(
        {"name": name, "scored": name in model.estimator.needed_columns, **spread.shift(later.table[name])}
        for name, spread in watched.items()
    )
    shares = {name: spread.shares(later.table[name]) for name, spread in watched.items()}
    return Monitoring(
        n=len(model_pds),
        period=watch.period or _latest_month(dates, watch),
        score=baseline.score.shift(loans["model_pd"]),
        features=features.sort_values("psi", ascending=False),
        bins=pd.concat(shares, names=["name"]).reset_index(0),
        approvals=_approvals(later, baseline, loans["approved"]),
        performance=_overall(judged, baseline) if len(judged) else None,
        grades=risk_grades(judged["bad"].to_numpy(), judged["pd"].to_numpy(), scale=policy.grades),
        months=_by_month(loans, dates, baseline),
        failed=int((~scored).sum()),
        time_column=time_column,
        notes=notes,
    )


def _judged_outcomes(
    model: CreditModel, later: Portfolio, dates: pd.Series, watch: Watch, months: int | None
) -> tuple[Outcomes, list[str]]:
    """A loan that is too young has no outcome, even if it has gone bad: keeping those would bias every rate."""
    outcomes, findings = later_outcomes(later.cells, later.table, model.inputs.target, watch.target, watch.bad)
    notes = [finding.message for finding in findings]
    if (outcomes < 0).all():
        return outcomes, notes
    if watch.window_months and dates.isna().all():
        raise InputError("A performance window needs the loans' dates (--time-column).")
    if watch.as_of and not months:
        raise InputError("The day of the outcomes (--as-of) needs a performance window (--window-months).")
    if not months or dates.isna().all():
        return outcomes, [*notes, str(Message("no-window"))]
    as_of = pd.Timestamp(watch.as_of or dates.max())
    is_old_enough = (dates + pd.DateOffset(months=months) <= as_of).to_numpy()
    notes.append(str(Message("too-young", rows=int((~is_old_enough).sum()), months=months, as_of=as_of)))
    if not watch.as_of:
        notes.append(str(Message("as-of-assumed")))
    return np.where(is_old_enough, outcomes, np.int8(UNLABELLED)), notes


def _performance(loans: pd.DataFrame, baseline: Baseline) -> dict[str, Any]:
    return performance(loans["bad"].to_numpy(), loans["pd"].to_numpy(), baseline.auc)


def _overall(judged: pd.DataFrame, baseline: Baseline) -> dict[str, Any]:
    ks = summarize(judged["bad"].to_numpy(), judged["pd"].to_numpy(), None).figures["ks"]
    return {"run_auc": baseline.auc, **_performance(judged, baseline), "ks": ks}


def _by_month(loans: pd.DataFrame, dates: pd.Series, baseline: Baseline) -> pd.DataFrame:
    """A row for each vintage."""
    rows, has_outcomes = [], (loans["bad"] >= 0).any()
    for month, own in loans.groupby(dates.dt.to_period("M")):
        figures = {"month": str(month), "n": len(own), **baseline.score.shift(own["model_pd"])}
        figures["approval_rate"] = proportion(own["approved"].sum(), len(own))
        if has_outcomes:
            figures |= _performance(own, baseline)
        rows.append(figures)
    return pd.DataFrame(rows)


def _latest_month(dates: pd.Series, watch: Watch) -> str:
    if watch.as_of:
        return watch.as_of[:7]
    return f"{dates.max() if dates.notna().any() else date.today():%Y-%m}"


def _approvals(later: Portfolio, baseline: Baseline, approved: pd.Series) -> pd.DataFrame:
    groupings = {"all": pd.Series("all", later.table.index)}
    groupings |= {name: groups_by(later, name, edges=baseline.bands.get(name)) for name in protected_groupings(later)}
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


def _dates(portfolio: Portfolio, time_column: str | None) -> pd.Series:
    """All are blank if there is no such column."""
    if time_column is None:
        return pd.Series(pd.NaT, portfolio.table.index, dtype="datetime64[s]")
    column = portfolio.schema.column(time_column)
    if column.kind != "date":
        raise InputError(f"{column.name!r} holds no dates.")
    require_settled_dates(portfolio, column.name)
    return portfolio.table[column.name]
