"""From a file of refused applicants, or the book's own marked rows, to the `Refused` beside a split book."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.metrics.estimate import each_weight
from creditbench.models.applicants import Conventions, read_applicants
from creditbench.models.inputs import InputRules
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.expressions.terms import Term
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.files.reader import Source, read_table
from creditbench.portfolio.questions import no_answers
from creditbench.portfolio.refused import Refused
from creditbench.portfolio.sample.design import Marks
from creditbench.portfolio.split import SplitSettings, loan_dates
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.text import find_name

_FEWEST_TO_LEARN_FROM = 5
# The refused lack a column if they have it filled in this much less often than the loans.
_HARDLY_FILLED = 0.05
# Without an id, equal values show one application twice only if fewer of the loans than this look alike.
_MOST_LOOKALIKES = 0.01


def with_refused(loans: SplitPortfolio, split: SplitSettings, file: Source | RawTable | None) -> SplitPortfolio:
    """The book with the refused applicants of that file, or else with the rows that its setup marks, if any."""
    marking = loans.schema.setup.refused_when
    if file is None and not marking:
        return loans
    if file is not None and marking:
        raise InputError("The portfolio marks rows as refused (--refused-when), so it takes no file of them as well.")
    if not len(loans.train) or loans.schema.meaning != "default":
        raise InputError("Outcomes of refused applicants are inferred from loans that went bad or not (--target).")
    table, notes = _marked_rows(loans) if file is None else _read(loans, split, file)
    table = _awaiting_answers(loans, table.drop(columns=_lacking(loans, table)))
    if not any(name in table for name in loans.schema.feature_names):
        names = listing(loans.schema.feature_names)
        raise InputError(f"The refused applicants have none of the scored columns, such as {names}.")
    for why, rows in _to_leave_out(loans, split, table).items():
        if count := int(rows[table.index].sum()):
            notes.append(Message("refused-left-out", rows=count, why=why))
            table = table[~rows[table.index]]
    refused = _split(loans, split, table.reset_index(drop=True))
    if len(refused.train) < _FEWEST_TO_LEARN_FROM:
        too_few = Message("too-few-refused", rows=len(refused.train), fewest=_FEWEST_TO_LEARN_FROM)
        raise InputError(" ".join(map(str, [too_few, *notes])))
    return beside(loans, refused, [*map(Finding.of, notes + _column_notes(loans, refused))])


def _awaiting_answers(loans: SplitPortfolio, table: pd.DataFrame) -> pd.DataFrame:
    """They have a column of answers where they have its text, which is asked about with the loans'."""
    questions = loans.schema.questions
    asked = [name for name, question in questions.items() if question.column in table]
    return table.drop(columns=list(questions), errors="ignore").assign(**dict.fromkeys(asked, no_answers(table)))


def beside(loans: SplitPortfolio, refused: Refused, findings: list[Finding]) -> SplitPortfolio:
    """The book with these applicants. It no longer scores a column that would only tell who was refused."""
    unscored = {*_absent(loans, refused), *_marks_of_refusal(loans)}
    if protected := [column.name for column in loans.schema.protected if column.name in unscored]:
        raise InputError(f"The refused applicants lack {listing(protected)}, so it cannot be scored for them.")
    ignored = {"role": "ignore", "reason": str(Message("role-tells-refusal"))}
    columns = [column.replace(**ignored) if column.name in unscored else column for column in loans.schema.columns]
    schema = loans.schema.replace(columns=columns, findings=[*loans.schema.findings, *findings])
    return replace(loans, portfolio=replace(loans.portfolio, schema=schema), refused=refused)


def refused_findings(loans: SplitPortfolio) -> list[Finding]:
    """What was left out or doubted when the book's refused applicants were read."""
    return [finding for finding in loans.schema.findings if finding.code.startswith("refused-")]


def _scope(loans: SplitPortfolio) -> Scope:
    return Scope.of(loans.schema.columns, loans.portfolio.table, stored=loans.schema.setup.expressions)


def _marked_rows(loans: SplitPortfolio) -> tuple[pd.DataFrame, list[Message]]:
    return loans.portfolio.table[_is_marked(loans)].reset_index(drop=True), []


def _marking(loans: SplitPortfolio) -> Term | None:
    expression = loans.schema.setup.refused_when
    return _scope(loans).condition(expression, "the definition of refused") if expression else None


def _is_marked(loans: SplitPortfolio) -> Marks:
    table, marking = loans.portfolio.table, _marking(loans)
    return evaluate(marking, table).to_numpy() if marking else np.zeros(len(table), dtype=bool)


def _read(loans: SplitPortfolio, split: SplitSettings, file: Source | RawTable) -> tuple[pd.DataFrame, list[Message]]:
    """The file's values in the book's columns, read as a model reads applicants."""
    schema = loans.schema
    try:
        raw = file if isinstance(file, RawTable) else read_table(file, expected=list(loans.portfolio.cells))
        present = [column.name for column in schema.columns if find_name(column.name, raw.cells)]
        wanted = [*schema.feature_names, *(column.name for column in schema.protected)]
        if split.time_column:
            wanted.append(schema.column(split.time_column).name)
        readable = [name for name in wanted if all(c.term or c.name in present for c in _made_of(loans, name))]
        if not set(readable) & set(schema.feature_names):
            raise InputError(f"It has none of the scored columns, such as {listing(schema.feature_names)}.")
        stated = Conventions(decimal=schema.setup.decimal, date_order=schema.setup.date_order)
        read = read_applicants(InputRules.of(loans, readable).trusting_texts(), "refused", raw, stated)
    except InputError as error:
        raise InputError(f"In the file of refused applicants: {error}") from None
    findings = [finding for finding in read.portfolio.schema.findings if finding.column in (None, *readable)]
    notes = [Message("refused-file", finding=finding.message) for finding in findings]
    for name, is_unreadable in read.applicants.unreadable.items():
        if is_unreadable.any():
            notes.append(Message("refused-unreadable", name=name, rows=int(is_unreadable.sum())))
    table = read.portfolio.table
    return table[[name for name in loans.portfolio.table if name in table]], notes


def _made_of(loans: SplitPortfolio, name: str) -> list[Column]:
    return with_sources([name], loans.schema.columns)


def _lacking(loans: SplitPortfolio, table: pd.DataFrame) -> list[str]:
    """The columns that the table has only in name: blank or, as a rate that was never offered, zero throughout."""
    lacking = {column.name for column in loans.schema.columns if column.role in ("target", "outcome-adjacent")}
    for name, values in table.items():
        column, granted = loans.schema.column(name), loans.portfolio.table[name].iloc[loans.train]
        filled, usually = (column.quantities(own).notna().mean() for own in (values, granted))
        is_zero = column.kind == "number" and not values.fillna(0).any() and (granted.fillna(0) != 0).mean() > 0.5
        if is_zero or filled < _HARDLY_FILLED * usually:
            lacking.add(name)
    return [name for name in table if any(source.name in lacking for source in _made_of(loans, name))]


def _to_leave_out(loans: SplitPortfolio, split: SplitSettings, table: pd.DataFrame) -> dict[str, Marks]:
    """By the reason in words, the rows that do not belong beside these loans."""
    scope, found = _scope(loans), {}
    for reason, expression in loans.schema.setup.exclude.items():
        term = scope.condition(expression, f"the exclusion {reason!r}")
        if set(term.columns()) <= set(table):
            found[str(Message("left-out-by-exclusion", reason=reason))] = evaluate(term, table).to_numpy()
    if applications := _telling_columns(loans, table):
        granted = loans.portfolio.table.loc[~_is_marked(loans), applications]
        both = pd.concat([granted, table[applications]], ignore_index=True)
        found[str(Message("left-out-as-repeats"))] = both.duplicated().to_numpy()[len(granted) :]
    if split.time_column:
        dates = loan_dates(loans.portfolio, split)[~loans.portfolio.excluded]
        if dates.name not in table:
            raise InputError(
                f"The refused applicants lack {dates.name!r}, so those of the test period cannot be kept out of "
                "training. Give them the date of application under that name, or split at random."
            )
        found[str(Message("left-out-by-date"))] = ~table[dates.name].between(dates.min(), dates.max()).to_numpy()
    return found


def _telling_columns(loans: SplitPortfolio, table: pd.DataFrame) -> list[str]:
    """The columns in which two rows are one application, if any can tell.

    An id alone cannot: each file may number its own rows, and a borrower may be refused once and granted later.
    """
    telling = [c.name for c in loans.schema.columns if c.role in ("id", "date", "feature") and c.name in table]
    training = loans.portfolio.table[telling].iloc[loans.train]
    return telling if training.duplicated().mean() < _MOST_LOOKALIKES else []


def _split(loans: SplitPortfolio, split: SplitSettings, table: pd.DataFrame) -> Refused:
    """Part the applicants as the loans were parted. Loans without an outcome were granted too, and so count."""
    portfolio = loans.portfolio
    granted = np.where(portfolio.excluded, 0, np.nan_to_num(each_weight(portfolio.weights, len(portfolio.table))))
    weights = np.ones(len(table))
    if (name := loans.schema.setup.weight_column) in table:
        weights = table[name].where(table[name] > 0, 1).to_numpy()
    if split.time_column:
        dates = loan_dates(portfolio, split)
        is_later = dates > dates.iloc[loans.train].max()
        first_tested = pd.Timestamp(split.test_from) if split.test_from else dates[is_later].min()
        is_tested = (table[dates.name] >= first_tested).to_numpy()
        per_loan = weights / np.where(is_tested, granted[is_later].sum(), granted[dates.notna() & ~is_later].sum())
        periods = np.searchsorted(np.unique(dates.dropna()), table[dates.name].to_numpy(), side="right") - 1
    else:
        is_tested = np.random.default_rng(split.seed).permutation(len(table)) < split.test_size * len(table)
        sides = np.where(is_tested, weights[is_tested].sum(), weights[~is_tested].sum())
        per_loan = weights / sides * weights.sum() / granted.sum()
        periods = np.zeros(len(table), dtype=np.int64)
    # Nothing reads an id after this, so none is stored.
    ids = [column.name for column in loans.schema.columns if column.role == "id" and column.name in table]
    return Refused(table.drop(columns=ids), is_tested, per_loan, periods)


def _absent(loans: SplitPortfolio, refused: Refused) -> list[str]:
    return [name for name in loans.schema.feature_names if name not in refused.table]


def _marks_of_refusal(loans: SplitPortfolio) -> list[str]:
    """The scored columns that are alike for all loans, such as a reason for refusal, or that hold the decision."""
    marking, marks = _marking(loans), []
    for column in loans.schema.features:
        is_constant = loans.portfolio.table[column.name].iloc[loans.train].nunique(dropna=False) < 2
        if (is_constant and not column.question) or (
            marking and column.name in marking.columns() and column.kind == "category"
        ):
            marks.append(column.name)
    return marks


def _column_notes(loans: SplitPortfolio, refused: Refused) -> list[Message]:
    notes, absent = [], _absent(loans, refused)
    if absent:
        notes.append(Message("refused-lack-scored", columns=absent))
    if marks := [name for name in _marks_of_refusal(loans) if name not in absent]:
        notes.append(Message("refused-marked-by", columns=marks))
    if groups := [column.name for column in loans.schema.protected if column.name not in refused.table]:
        notes.append(Message("refused-lack-protected", columns=groups))
    return notes
