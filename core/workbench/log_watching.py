"""Making a monitoring pack from the log: its applicants, the PDs that they were given, and their outcomes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from creditbench.errors import InputError
from creditbench.lending.later_sample import LaterSample, Watch, date_of_application, dates_in, later_sample
from creditbench.lending.monitoring import measure
from creditbench.lending.policy import APPROVALS
from creditbench.lending.routes import GRANTED, outcome_warnings, that_stood
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.metrics.grades import ON_THE_LIMIT
from creditbench.models.applicants import ApplicantFile, Conventions, read_applicants
from creditbench.options import Options, given, take
from creditbench.portfolio.files.layout import Layout, RawTable
from creditbench.portfolio.sample.target import UNLABELLED
from creditbench.portfolio.split import Day
from creditbench.portfolio.values.dates import DateOrder
from creditbench.studies.baseline import honest_pds
from creditbench.workbench.logged import Log, known_outcomes, standing_files
from creditbench.workbench.watching import kept_pack

if TYPE_CHECKING:
    from creditbench.workbench.model import Model

_SOURCE = "the log"


class LogPart(Options):
    """Which of the logged applicants count: by default all. Both days are included."""

    since: Day | None = None
    until: Day | None = None
    date_order: DateOrder | None = None
    """For dates that the applicants brought."""


class _NobodyError(InputError):
    """A model has no logged applicant to monitor."""


def log_part(has_file: bool, from_log: bool, options: dict[str, Any]) -> LogPart:
    """Take the log's options from those of `monitor`. Raises unless they ask for either a file or the log."""
    if has_file == from_log:
        raise InputError("Give either a file of applicants, or ask for the logged ones (--from-log).")
    if from_log:
        return LogPart(**given(options))
    if take(options, ["since", "until"]):
        raise InputError("A first or a last day (--since, --until) is only for the log (--from-log).")
    return LogPart()


def log_packs(models: Sequence["Model"], watch: Watch, part: LogPart) -> dict[str, Any]:
    """Return the pack of the first model that has logged applicants, with those of the others under `other_versions`.

    Each version is held to its own PDs and its own baseline, and keeps its own pack.
    """
    if watch.target or watch.bad:
        raise InputError("The log's outcomes were read when they were joined, so leave --target and --bad out.")
    packs, causes = [], []
    for model in models:
        try:
            packs.append(_log_pack(model, watch, part))
        except _NobodyError as cause:
            causes.append(str(cause))
    if not packs:
        raise InputError(" ".join(causes))
    first, *others = packs
    warnings = list(first["warnings"])
    if first["model"] != models[0].name:
        warnings.insert(0, f"{causes[0]} This is the pack of {first['model']}.")
    warnings += [str(Message("other-version-pack", **pack)) for pack in others]
    return first | {"warnings": warnings, "other_versions": others}


def _log_pack(model: "Model", watch: Watch, part: LogPart) -> dict[str, Any]:
    log = Log(model)
    if log.is_empty:
        raise _NobodyError(f"{model.name} has logged no decision yet.")
    stood, key, repeats = _applicants(log)
    cells = log.cells().loc[stood.index].reset_index(drop=True)
    stood = stood.reset_index()
    inputs = model.credit_model.inputs
    # The log has a point in every number that was scored.
    conventions = Conventions(decimal=".", date_order=part.date_order)
    file = read_applicants(inputs, _SOURCE, RawTable(cells.fillna(""), Layout(format="table")), conventions)

    time_column = watch.time_column or date_of_application(file.portfolio, model.baseline.time_column)
    own_dates = dates_in(file.portfolio, time_column)
    dates = own_dates.fillna(pd.to_datetime(stood["time"].astype(int), unit="s")).rename(time_column)
    days = dates.dt.strftime("%Y-%m-%d")
    in_period = days.between(part.since or days.min(), part.until or days.max()).to_numpy()
    if not (in_period & stood["pd"].notna()).any():
        raise _NobodyError(
            f"{model.name} has scored no applicant in that period. Its log runs from {days.min()} to {days.max()}."
        )

    design = model.design
    if design and design.weight_column not in cells:
        # The log is no sample: each applicant stands for one.
        design = design.replace(weight_column=None)
    outcomes = np.where(in_period, stood["bad"], UNLABELLED).astype(np.int8)
    known = LaterSample(np.where(in_period, "", "period").astype(object), outcomes)
    sample = later_sample(inputs, design, file.portfolio, watch, known)
    counted = stood[sample.counts]
    span = {"first": days[sample.counts].min(), "last": days[sample.counts].max()}
    sample.notes[:0] = map(str, _notes(model, file, counted, cells[sample.counts], repeats))
    sample.notes.insert(0, str(Message("log-span", n=len(counted), dated=_dated(time_column, own_dates), **span)))

    scored = stood[["pd", "route"]].assign(
        model_pd=_before_the_true_rate(model, stood), approved=stood["decision"].isin(APPROVALS)
    )
    if not watch.period and not watch.as_of:
        watch = watch.replace(period=span["last"][:7])
    found = measure(model.credit_model, model.policy, model.baseline, file.portfolio, sample, scored, dates, watch)
    facts = {"key": key, **span, "outcome_files": counted["contents"].dropna().unique().tolist()}
    return kept_pack(model, file, found, log=facts)


def _applicants(log: Log) -> tuple[pd.DataFrame, str | None, int]:
    """The decisions that stood with their outcomes, the column of ids, and how many decisions were set aside."""
    store, owner = log.model.store, log.model.owner
    key = next((file["key"] for file in standing_files(store, owner)), None)
    if key:
        decisions = log.decisions(key)
    else:
        # Nobody has said what tells applicants apart, and a row's number can pass for an id. So the PD must agree too.
        columns = log.model.credit_model.inputs.columns
        decisions = log.decisions(next((c.name for c in columns if c.role == "id" and log.has_column(c.name)), None))
        has_id = decisions["id"] != ""
        decisions.loc[has_id, "id"] += " " + decisions["pd"].map("{:.9f}".format)
    decisions = decisions.join(known_outcomes(store, owner), on="id")
    stood = that_stood(decisions, decisions["first_known"]).fillna({"bad": UNLABELLED})
    return stood, key, len(decisions) - len(stood)


def _before_the_true_rate(model: "Model", stood: pd.DataFrame) -> Floats:
    """The logged PDs on the baseline's terms, which are from before any correction to a true default rate."""
    rates = {batch["id"]: batch["policy"]["true_default_rate"] for batch in model.store.lending.batches(model.owner)}
    shifts = stood["batch"].map({batch: model.credit_model.rate_shift(rate) for batch, rate in rates.items()})
    pds = expit(logit(stood["pd"].to_numpy(float)) - shifts.to_numpy())
    # Many of a card's PDs lie on an edge of the baseline's bins, and rounding must not move them across it.
    for edge in model.baseline.score.bins.edges or ():
        pds[np.abs(pds - edge) < ON_THE_LIMIT] = edge
    return pds


def _dated(time_column: str | None, own_dates: pd.Series) -> Message:
    if time_column is None:
        return Message("dated-by-the-log")
    if own_dates.hasnans:
        return Message("dated-by-both", name=time_column)
    return Message("dated-by-a-column", name=time_column)


def _notes(
    model: "Model", file: ApplicantFile, counted: pd.DataFrame, cells: pd.DataFrame, repeats: int
) -> list[Message]:
    """What the figures rest on, and what may flatter them."""
    notes = []
    if repeats:
        notes.append(Message("log-repeats", rows=repeats))
    if partial := [name for name in model.baseline.columns if name in cells and cells[name].hasnans]:
        notes.append(Message("log-lacks-columns", columns=partial))
    has_outcome = counted["bad"] >= 0
    if not has_outcome.any():
        return [*notes, Message("log-without-outcomes")]
    waiting = counted["route"].isin(GRANTED) & ~has_outcome
    notes += [Message("granted-loans-only", rows=int(waiting.sum())), *outcome_warnings(counted)]
    if model.has_run and not model.tags.asks_about_applicants:
        _, trained_on = honest_pds(model.study.loans, model.study.scored(model.scorer), model.credit_model, file)
        if trained_on:
            notes.append(Message("log-has-training-loans", rows=trained_on))
    return notes
