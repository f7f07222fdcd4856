"""From a file's cells and what the analyst states, to a portfolio."""

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.protected import unchecked_names
from creditbench.portfolio.audit.quality import layout_findings, misread_numbers, value_findings
from creditbench.portfolio.audit.roles import infer_role
from creditbench.portfolio.derived import check_new_names, derive, with_inherited_roles, with_sources
from creditbench.portfolio.dictionary import Column, Entry, entries_by_column
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.files.layout import Layout, RawTable
from creditbench.portfolio.portfolio import Portfolio, PortfolioSettings, Schema
from creditbench.portfolio.questions import answers_column, check_answers_names, no_answers
from creditbench.portfolio.sample.design import exclusions, weightless_rows
from creditbench.portfolio.sample.target import UNLABELLED, OutcomeRule, Target, resolve_target
from creditbench.portfolio.text_columns import cut_texts, text_offers
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.conventions import settle_conventions
from creditbench.portfolio.values.kinds import infer_kind
from creditbench.portfolio.values.special_codes import with_special_codes
from creditbench.portfolio.values.text import require_name


def build_portfolio(
    name: str, raw: RawTable, setup: PortfolioSettings, stored: PortfolioSettings | None = None
) -> Portfolio:
    """Settle each column's kind and role, and each row's outcome. What the setup states comes first.

    A slip in an expression is refused, unless the `stored` setup has it already.
    """
    check_new_names(setup.derive, raw.cells)
    check_answers_names(setup.ask, [*raw.cells, *setup.derive])
    entries = entries_by_column(setup.dictionary, [*raw.cells, *setup.added_names])
    setup = _with_exact_names(setup, raw).replace(dictionary=tuple(entries.values()))
    target, target_findings = _target_by_values(raw, setup)
    columns, table, column_findings = _read_columns(raw, setup, [entries[name] for name in raw.cells])
    findings = layout_findings(raw.layout) + target_findings + column_findings

    doubts: list[Message] = []
    let_pass = stored.expressions if stored else []
    for new_name, expression in setup.derive.items():
        scope = Scope.of(columns, table, doubts, let_pass)
        column, table[new_name] = derive(entries[new_name], expression, scope, table)
        columns.append(column)
    scope = Scope.of(columns, table, doubts, let_pass)
    if setup.bad_when:
        rule = OutcomeRule.of(setup.bad_when, setup.good_when, scope)
        target = Target(column=setup.target, rule=rule, meaning=setup.target_means or "default")
        findings += rule.findings(table)
        columns = _with_the_outcomes_sources(columns, rule)
    steps = list(exclusions(setup.exclude, scope, table))
    if setup.refused_when:
        is_refused = evaluate(scope.condition(setup.refused_when, "the definition of refused"), table).to_numpy()
        steps.insert(0, (str(Message("step-refused")), is_refused))
    findings += map(Finding.of, doubts)
    # These come last, because the sample must be settled before any answer is known.
    in_the_file = columns[: raw.cells.shape[1]]
    for ask in setup.ask:
        columns.append(answers_column(entries[ask.answers_name], ask, in_the_file))
        table[ask.answers_name] = no_answers(table)
        findings.append(Finding.of(Message("answers-to-come", column=ask.answers_name, question=ask.question)))

    schema = Schema(setup=setup, columns=with_inherited_roles(columns), target=target, findings=findings)
    portfolio = whole_portfolio(name, raw, schema, table)
    for reason, rows in steps:
        portfolio = portfolio.without(reason, rows)
    return _without_weightless_rows(portfolio)


def whole_portfolio(name: str, raw: RawTable, schema: Schema, table: pd.DataFrame) -> Portfolio:
    """A portfolio of these typed values, with each row's outcome and no row excluded."""
    if schema.target is None:
        outcomes = np.full(len(table), UNLABELLED, dtype=np.int8)
    elif schema.target.rule:
        outcomes = schema.target.rule.outcomes(table)
    else:
        outcomes = schema.target.outcomes(raw.cells[schema.target.column])
    return Portfolio(name, raw.layout, schema, raw.cells, table, outcomes, np.zeros(len(table), dtype=bool))


def _with_exact_names(setup: PortfolioSettings, raw: RawTable) -> PortfolioSettings:
    if setup.target is not None:
        setup = setup.replace(target=require_name(setup.target, raw.cells, "target column"))
    if setup.weight_column is not None:
        setup = setup.replace(weight_column=require_name(setup.weight_column, raw.cells, "weight column"))
    return setup


def _target_by_values(raw: RawTable, setup: PortfolioSettings) -> tuple[Target | None, list[Finding]]:
    if setup.good_when and not setup.bad_when:
        raise InputError("A definition of good was given, but none of bad (--bad-when).")
    if setup.bad_when and (setup.bad or setup.good):
        raise InputError("Define bad by values (--bad) or by an expression (--bad-when), and not by both.")
    if setup.target is None and (setup.bad or setup.good):
        raise InputError("Bad or good values were given, but no target column (--target).")
    if setup.target is None or setup.bad_when:
        return None, []
    codes = {meaning: code for code, meaning in raw.layout.codes.get(setup.target, {}).items()}
    bad, good = (tuple(codes.get(value, value) for value in side) for side in (setup.bad, setup.good))
    return resolve_target(raw.cells[setup.target], bad, good, setup.target_means)


def _read_columns(
    raw: RawTable, setup: PortfolioSettings, entries: list[Entry]
) -> tuple[list[Column], pd.DataFrame, list[Finding]]:
    cells = {name: Cells(text) for name, text in raw.cells.items()}
    drafts = [_draft(_with_the_files_labels(entry, raw.layout), cells[entry.column], setup) for entry in entries]
    drafts, findings = settle_conventions(drafts, cells, raw.layout.separator)
    columns, table = [], {}
    for column in drafts:
        values, unreadable = cells[column.name].read(column)
        if column.name == setup.target:
            column = column.replace(role="target", reason=str(Message("role-target")))
        elif column.name == setup.weight_column:
            column = column.replace(role="ignore", reason=str(Message("role-weight")))
        elif not column.role_is_stated:
            role, reason = infer_role(column, values)
            column = column.replace(role=role, reason=str(reason or ""))
            if reason and reason.code == "role-weight-name":
                findings.append(Finding.of(Message("unused-weights", column=column.name)))
            findings += text_offers(column, reason, values)
        findings += cut_texts(column, cells[column.name], setup)
        findings += misread_numbers(column, cells[column.name])
        if column.role == "id":
            # As a number, a long id would lose its last digits.
            column = column.replace(kind="text")
            values, unreadable = cells[column.name].read(column)
        findings += value_findings(column, cells[column.name], values, unreadable)
        if column.role in setup.scored_roles and column.missing:
            column = with_special_codes(column, cells[column.name])
            values, _ = cells[column.name].read(column)
        columns.append(column)
        table[column.name] = values
    return columns, pd.DataFrame(table), findings + unchecked_names(columns)


def _with_the_outcomes_sources(columns: list[Column], rule: OutcomeRule) -> list[Column]:
    """A column that defines the outcome would give it away."""
    used = {column.name for column in with_sources(rule.columns, columns)}
    marked = []
    for column in columns:
        if column.name in used and column.is_text_feature:
            raise InputError(f"{column.name!r} defines the outcome, so it cannot be scored as text (--text).")
        if column.name in used and column.role == "feature" and not column.role_is_stated:
            column = column.replace(role="outcome-adjacent", reason=str(Message("role-defines-outcome")))
        marked.append(column)
    return marked


def _without_weightless_rows(portfolio: Portfolio) -> Portfolio:
    if (name := portfolio.schema.setup.weight_column) is None:
        return portfolio
    is_used = portfolio.outcomes != UNLABELLED if portfolio.schema.target else ~portfolio.excluded
    reason, rows = weightless_rows(portfolio.table[name], is_used)
    if not (rows & ~portfolio.excluded).any():
        return portfolio
    return portfolio.without(reason, rows)


def _with_the_files_labels(entry: Entry, layout: Layout) -> Entry:
    """What the analyst states comes first."""
    entry = entry.replace(label=entry.label or layout.labels.get(entry.column, ""))
    if entry.codes or entry.kind == "number":
        return entry
    return entry.replace(codes=layout.codes.get(entry.column, {}))


def _draft(entry: Entry, cells: Cells, setup: PortfolioSettings) -> Column:
    kind = "number" if entry.column == setup.weight_column else infer_kind(cells, entry)
    if entry.role == "feature" and kind == "date":
        raise InputError(
            f"{entry.column!r} holds dates, which cannot be scored. Add a column such as months since that "
            "date, or give it the kind 'category'."
        )
    column = entry.as_column(kind, codes=entry.codes, missing=entry.missing)
    if kind == "date":
        return column.replace(date_order=entry.date_order or setup.date_order, six_digits=entry.six_digits)
    if kind != "number":
        return column
    numbers = cells.numbers
    markers = [marker for marker in cells.markers if marker not in map(str.lower, entry.missing)]
    if markers and numbers.blank.any():
        markers.append("")
    return column.replace(
        unit=entry.unit or numbers.unit,
        written_unit=numbers.unit,
        decimal=entry.decimal or setup.decimal,
        negative_side=numbers.negative_side,
        markers=markers,
    )
