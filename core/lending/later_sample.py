"""A later file under the design of the model's sample: which rows count, for how many loans, and with what outcome."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from creditbench.errors import InputError
from creditbench.messages import Message, counted
from creditbench.metrics.estimate import Floats
from creditbench.models.inputs import InputRules
from creditbench.options import Options, as_texts
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.portfolio import Portfolio, PortfolioSettings
from creditbench.portfolio.sample.design import Marks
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


class Design(Options):
    """The exclusions and weights of a model's sample, as the analyst wrote them."""

    exclude: dict[str, str] = Field(default_factory=dict)
    """Each reason with its expression, which is parsed whenever it is used."""
    weight_column: str | None = None
    withheld: int = Field(default=0, ge=0)
    """How many more exclusions there were, which are not kept because they single out borrowers."""

    @classmethod
    def of(cls, setup: PortfolioSettings) -> "Design":
        """Take the design from a portfolio's settings, with every exclusion."""
        return cls(exclude=setup.exclude, weight_column=setup.weight_column)


@dataclass
class LaterSample:
    """Each array has a value for every row of the file."""

    left_out: NDArray[np.object_]
    """Why a row counts for no figure. It is empty for a row that counts."""
    outcomes: Outcomes
    weights: Floats | None = None
    notes: list[str] = field(default_factory=list)
    """What was applied, assumed or left out."""
    unapplied: list[str] = field(default_factory=list)
    """The parts of the design that could not be applied, each with the cause."""

    @property
    def counts(self) -> Marks:
        """The rows that are not left out."""
        return np.asarray(self.left_out == "")


def later_sample(
    inputs: InputRules, design: Design | None, later: Portfolio, watch: Watch, known: LaterSample | None = None
) -> LaterSample:
    """Apply as much of the design as the file has the columns for. A design of None is one that is not known.

    A `known` sample is narrowed in place. It brings its own outcomes, and none is read from the file.
    """
    rows = len(later.table)
    sample = known or LaterSample(np.full(rows, "", dtype=object), np.full(rows, UNLABELLED, dtype=np.int8))
    if design is None:
        sample.unapplied.append(str(Message("design-unknown")))
        design = Design()
    _exclude(sample, inputs, design, later.table)
    if known:
        sample.outcomes[~sample.counts] = UNLABELLED
    else:
        _read_outcomes(sample, inputs, later, watch)
    if design.weight_column is not None:
        _weigh(sample, design.weight_column, later.table)
    return sample


def _exclude(sample: LaterSample, inputs: InputRules, design: Design, table: pd.DataFrame) -> None:
    if design.withheld:
        sample.unapplied.append(str(Message("exclusions-withheld", count=design.withheld)))
    levels: dict[str, list[str]] = {column.name: [] for column in inputs.columns if column.kind == "category"}
    levels |= {name: table[name].cat.categories.tolist() for name in levels if name in table}
    scope = Scope(inputs.columns, levels, stored=design.exclude.values())
    for reason, expression in design.exclude.items():
        try:
            condition = scope.condition(expression, f"the exclusion {reason!r}")
        except InputError as error:
            # A frozen version cannot be corrected, and must still be monitored.
            sample.unapplied.append(str(Message("exclusion-unreadable", cause=str(error))))
            continue
        if absent := _absent(condition.columns(), inputs, table):
            sample.unapplied.append(str(Message("exclusion-lacks-columns", reason=reason, columns=absent)))
            continue
        caught = evaluate(condition, table).to_numpy() & sample.counts
        # An exclusion of recent or open loans is true of every new applicant, whose drift can still be measured.
        if caught.sum() == sample.counts.sum():
            sample.unapplied.append(str(Message("exclusion-leaves-nothing", reason=reason)))
            continue
        sample.left_out[caught] = reason
        sample.notes.append(str(Message("exclusion-applied", reason=reason, rows=int(caught.sum()))))


def _absent(names: list[str], inputs: InputRules, table: pd.DataFrame) -> list[str]:
    """The columns of the training file that it would take to have these."""
    needed = with_sources(names, inputs.columns)
    return [column.name for column in needed if not column.term and column.name not in table]


def _read_outcomes(sample: LaterSample, inputs: InputRules, later: Portfolio, watch: Watch) -> None:
    counts = sample.counts
    outcomes, findings = later_outcomes(
        later.cells[counts], later.table[counts], inputs.target, watch.target, watch.bad
    )
    sample.outcomes[counts] = outcomes
    sample.notes += [finding.message for finding in findings]
    if inputs.target is None or inputs.target.rule is None or watch.target:
        return
    if absent := _absent(inputs.target.rule.columns, inputs, later.table):
        sample.notes.append(str(Message("bad-rule-lacks-columns", columns=absent)))
    elif indeterminate := int((outcomes == UNLABELLED).sum()):
        sample.notes.append(str(Message("later-indeterminate", rows=indeterminate)))


def _weigh(sample: LaterSample, name: str, table: pd.DataFrame) -> None:
    """As in training, only a row without an outcome may lack a weight, and only if others have outcomes."""
    if name not in table.select_dtypes(float) or table[name][sample.counts].isna().all():
        sample.unapplied.append(str(Message("weights-absent", column=name)))
        return
    weights = table[name].to_numpy(float)
    is_labelled = sample.outcomes != UNLABELLED
    needs_one = is_labelled if is_labelled.any() else sample.counts
    if (faulty := needs_one & ~(weights >= 0)).any():
        raise InputError(
            f"The weight {name!r} is blank, negative or no number in {counted(int(faulty.sum()), 'row')}, the first "
            f"being row {faulty.argmax()}. Correct the weights, or remove the column if each row is one loan."
        )
    weightless = sample.counts & ~(weights > 0)
    if weightless.sum() == sample.counts.sum():
        raise InputError(f"The weight {name!r} is zero in every row, so the file stands for no loan.")
    sample.weights = weights
    sample.notes.append(str(Message("weights-applied", column=name)))
    if weightless.any():
        sample.left_out[weightless] = str(Message("step-weightless"))
        sample.outcomes[weightless] = UNLABELLED
        sample.notes.append(str(Message("weightless-left-out", rows=int(weightless.sum()))))


def old_enough(sample: LaterSample, dates: pd.Series, watch: Watch, months: int | None) -> tuple[Outcomes, list[str]]:
    """The outcomes that are judged, and notes. `months` is the run's window.

    A loan that is too young has no outcome, even if it has gone bad: keeping those would bias every rate.
    """
    outcomes, months = sample.outcomes, watch.window_months or months
    if (outcomes < 0).all():
        return outcomes, []
    if watch.window_months and dates.isna().all():
        raise InputError("A performance window needs the loans' dates (--time-column).")
    if watch.as_of and not months:
        raise InputError("The day of the outcomes (--as-of) needs a performance window (--window-months).")
    if not months or dates.isna().all():
        return outcomes, [str(Message("no-window"))]
    as_of = pd.Timestamp(watch.as_of or dates.max())
    is_old_enough = (dates + pd.DateOffset(months=months) <= as_of).to_numpy()
    notes = [str(Message("too-young", rows=int((sample.counts & ~is_old_enough).sum()), months=months, as_of=as_of))]
    if not watch.as_of:
        notes.append(str(Message("as-of-assumed")))
    return np.where(is_old_enough, outcomes, np.int8(UNLABELLED)), notes


def date_of_application(later: Portfolio, runs_own: str | None) -> str | None:
    """The run's own time column, or else the first date that is neither a birth's nor from after lending."""
    doubtful = {finding.column for finding in later.schema.findings}
    names = [c.name for c in later.schema.columns if c.kind == "date" and c.name not in doubtful]
    if runs_own in names:
        return runs_own
    for name in names:
        role, dates = later.schema.column(name).role, later.table[name]
        is_other = role not in ("date", "ignore") or name_suggests(name, "protected", "after_lending")
        if not is_other and dates.max() - dates.min() < _LONGEST_SPAN_OF_APPLICATIONS:
            return name
    return None


def dates_in(portfolio: Portfolio, time_column: str | None) -> pd.Series:
    """The dates in the time column. All are blank if there is no such column."""
    if time_column is None:
        return pd.Series(pd.NaT, portfolio.table.index, dtype="datetime64[s]")
    column = portfolio.schema.column(time_column)
    if column.kind != "date":
        raise InputError(f"{column.name!r} holds no dates.")
    require_settled_dates(portfolio, column.name)
    return portfolio.table[column.name]
