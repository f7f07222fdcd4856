"""A later file against a model's baseline: whether the applicants, the scores or the outcomes have moved."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pandas as pd

from creditbench.errors import StoppedError
from creditbench.lending.decisions import decide
from creditbench.lending.drift import Spread, effective_number, performance
from creditbench.lending.later_sample import (
    Design,
    LaterSample,
    Watch,
    date_of_application,
    dates_in,
    later_sample,
    old_enough,
)
from creditbench.lending.policy import Policy
from creditbench.lending.routes import fared
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate, Floats, Weights, each_weight, share, weights_at
from creditbench.metrics.grades import risk_grades
from creditbench.metrics.summary import summarize
from creditbench.models.applicants import ApplicantFile
from creditbench.models.credit_model import CreditModel
from creditbench.options import Options
from creditbench.portfolio.groups import groups_by, protected_groupings
from creditbench.portfolio.portfolio import Portfolio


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
    design: Design | None = None
    """None where the version does not record it."""


@dataclass(frozen=True)
class Monitoring:
    """What `monitor` found in a later file, of which the sample's design leaves `n` applicants."""

    n: int
    effective_n: float
    """How many applicants of equal weight would tell as much as those with a score."""
    period: str
    score: dict[str, Any]
    features: pd.DataFrame
    bins: pd.DataFrame
    """The shares of each column's bins, then and now."""
    texts: pd.DataFrame
    """For each column of text: the shares of blanks and of unfamiliar texts, then and now."""
    approvals: pd.DataFrame
    performance: dict[str, Any] | None
    grades: pd.DataFrame
    """Observed against expected defaults, for the loans that are judged."""
    fared: pd.DataFrame
    """The same by the route on which a loan was granted, which only the log knows."""
    months: pd.DataFrame
    failed: int
    """Applicants without a score. They count for the features' drift, and for nothing else."""
    time_column: str | None
    notes: list[str]
    """What was applied, assumed or left out."""
    unapplied: list[str]
    """The parts of the sample's design that could not be applied."""

    def out_of_fold(self, rows: int) -> "Monitoring":
        """Add a note, if so many of its scores are out-of-fold ones."""
        if not rows:
            return self
        return replace(self, notes=[*self.notes, str(Message("trained-on-these", rows=rows))])

    @property
    def warnings(self) -> list[str]:
        """Any failed LLM calls, what was not applied, and the notes."""
        warnings = [*self.unapplied, *self.notes]
        if self.failed:
            warnings.insert(0, str(Message("monitoring-calls-failed", failed=self.failed, n=self.n)))
        return warnings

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
        sentences += [Message("text-shares", **shares) for shares in self.texts.to_dict("records")]
        found = self.performance or {}
        if found.get("auc_light"):
            sentences.append(Message("later-ranking", auc=found["auc"], light=found["auc_light"]))
        if found.get("calibration_light"):
            rates = {"rate": found["default_rate"], "mean_pd": found["mean_pd"]}
            sentences.append(Message("later-calibration", light=found["calibration_light"], **rates))
        else:
            sentences.append(Message("no-later-outcomes"))
        if self.unapplied:
            sentences.append(Message("design-not-applied"))
        return paragraph(sentences)


def monitor(
    model: CreditModel, policy: Policy, baseline: Baseline, file: ApplicantFile, watch: Watch, model_pds: Floats
) -> Monitoring:
    """Drift and approval rates; with outcomes also performance; with a date also month by month."""
    later = file.portfolio
    sample = later_sample(model.inputs, baseline.design, later, watch)
    decided = decide(model, policy, file.applicants, with_reasons=False, known_pds=model_pds)
    results = pd.DataFrame({"model_pd": model_pds, "pd": decided.pds, "approved": decided.approved})
    time_column = watch.time_column or date_of_application(later, baseline.time_column)
    dates = dates_in(later, time_column).rename(time_column)
    return measure(model, policy, baseline, later, sample, results, dates, watch)


def measure(
    model: CreditModel,
    policy: Policy,
    baseline: Baseline,
    later: Portfolio,
    sample: LaterSample,
    results: pd.DataFrame,
    dates: pd.Series,
    watch: Watch,
) -> Monitoring:
    """As `monitor`, for applicants who are decided already. `dates` is named after its column, if it has one.

    `results` has each row's `pd`, its `model_pd` before any true default rate, and whether it was `approved`. From
    the log, it also has the `route`.
    """
    counts = sample.counts
    scored = counts & results["model_pd"].notna().to_numpy()
    if not scored.any():
        raise StoppedError("Every LLM call failed, so there are no scores to monitor. Try again to resume.")
    outcomes, window_notes = old_enough(sample, dates, watch, baseline.window_months)
    loans = results.assign(bad=outcomes)
    if sample.weights is not None:
        loans["weight"] = sample.weights
    loans = loans[scored]
    judged = loans[loans["bad"] >= 0]
    table, weights = later.table[counts], weights_at(sample.weights, counts)
    features, bins = _columns(model, baseline, model.as_monitored(table), weights)
    return Monitoring(
        n=int(counts.sum()),
        effective_n=effective_number(each_weight(_weights(loans), len(loans))),
        period=watch.period or _latest_month(dates, watch),
        score=baseline.score.shift(loans["model_pd"], _weights(loans)),
        features=features,
        bins=bins,
        texts=_texts(model, baseline, table, weights),
        approvals=_approvals(later, baseline, loans),
        performance=_overall(judged, baseline) if len(judged) else None,
        grades=risk_grades(judged["bad"].to_numpy(), judged["pd"].to_numpy(), _weights(judged), policy.grades),
        fared=fared(loans) if "route" in loans else pd.DataFrame(),
        months=_by_month(loans, dates, baseline),
        failed=int((counts & ~scored).sum()),
        time_column=dates.name,
        notes=[*sample.notes, *window_notes],
        unapplied=sample.unapplied,
    )


def _weights(loans: pd.DataFrame) -> Weights:
    return loans["weight"].to_numpy() if "weight" in loans else None


def _columns(
    model: CreditModel, baseline: Baseline, table: pd.DataFrame, weights: Weights
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each column's drift, the largest first; and the shares of its bins."""
    watched = {name: spread for name, spread in baseline.columns.items() if name in table}
    features = pd.DataFrame(
        {"name": name, "scored": name in model.estimator.needed_columns, **spread.shift(table[name], weights)}
        for name, spread in watched.items()
    )
    shares = {name: spread.shares(table[name], weights) for name, spread in watched.items()}
    return features.sort_values("psi", ascending=False), pd.concat(shares, names=["name"]).reset_index(0)


def _texts(model: CreditModel, baseline: Baseline, table: pd.DataFrame, weights: Weights) -> pd.DataFrame:
    """The share of unfamiliar texts is of those that are not blank."""
    rows, each = [], each_weight(weights, len(table))
    for name, seen in model.inputs.texts.items():
        spread, is_blank = baseline.columns[name], table[name].isna().to_numpy()
        shares = {
            "blank_then": spread.counts[spread.bins.blank] / sum(spread.counts),
            "blank_now": each[is_blank].sum() / each.sum(),
            "unfamiliar_then": seen.familiarity.flagged if seen.familiarity else 0.0,
            "unfamiliar_now": each[seen.are_unfamiliar(table[name])].sum() / (each[~is_blank].sum() or 1),
        }
        rows.append({"name": name, **shares})
    return pd.DataFrame(rows)


def _performance(loans: pd.DataFrame, baseline: Baseline) -> dict[str, Any]:
    return performance(loans["bad"].to_numpy(), loans["pd"].to_numpy(), baseline.auc, _weights(loans))


def _overall(judged: pd.DataFrame, baseline: Baseline) -> dict[str, Any]:
    ks = summarize(judged["bad"].to_numpy(), judged["pd"].to_numpy(), None, _weights(judged)).figures["ks"]
    return {"run_auc": baseline.auc, **_performance(judged, baseline), "ks": ks}


def _approval_rate(loans: pd.DataFrame) -> Estimate:
    return share(loans["approved"].to_numpy(), _weights(loans))


def _by_month(loans: pd.DataFrame, dates: pd.Series, baseline: Baseline) -> pd.DataFrame:
    """A row for each vintage."""
    rows, has_outcomes = [], (loans["bad"] >= 0).any()
    for month, own in loans.groupby(dates.dt.to_period("M")):
        figures = {"month": str(month), "n": len(own), **baseline.score.shift(own["model_pd"], _weights(own))}
        figures["approval_rate"] = _approval_rate(own)
        if has_outcomes:
            figures |= _performance(own, baseline)
        rows.append(figures)
    return pd.DataFrame(rows)


def _latest_month(dates: pd.Series, watch: Watch) -> str:
    if watch.as_of:
        return watch.as_of[:7]
    return f"{dates.max() if dates.notna().any() else date.today():%Y-%m}"


def _approvals(later: Portfolio, baseline: Baseline, loans: pd.DataFrame) -> pd.DataFrame:
    groupings = {"all": pd.Series("all", later.table.index)}
    groupings |= {name: groups_by(later, name, edges=baseline.bands.get(name)) for name in protected_groupings(later)}
    rows = []
    for name, groups in groupings.items():
        for group, own in loans.groupby(groups, observed=True):
            rows.append({"column": name, "group": group, "n": len(own), "approval_rate": _approval_rate(own)})
    return pd.DataFrame(rows)
