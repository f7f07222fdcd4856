"""Synthetic test cases for an export, with the results that the app gives them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditbench.exports.awkward import doubtful_cells, plain_spellings
from creditbench.exports.program import Program
from creditbench.lending.decisions import CODE_COLUMNS, decide
from creditbench.lending.policy import Policy
from creditbench.models.applicants import Applicants
from creditbench.models.best_case import BestCase
from creditbench.models.credit_model import CreditModel
from creditbench.models.inputs import InputRules
from creditbench.models.synthetic import Record, made_up_applicants
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions.terms import COMPARISONS

UNSEEN = "a category that nobody has"
_ORDINARY, _POOL = 50, 1_000
# Trees can have thousands of edges in one column.
_MOST_EDGES = 30
# Wide enough for a spreadsheet, which compares 15 digits.
_JUST = 1e-9
_LARGEST = 1e30


@dataclass(frozen=True)
class Case:
    """A made-up applicant, and what an export must give them."""

    applicant: Record
    expected: dict[str, Any]


def synthetic_cases(program: Program | None, model: CreditModel, policy: Policy, by_steps: bool = True) -> list[Case]:
    """Ordinary applicants; and others with one value on or beside an edge, in each category, blank or unseen.

    A scorer that has no program has no known edges. An applicant whom it gives no score is left out.
    """
    rules = model.inputs
    edges = _edges(program) if program else defaultdict(set)
    for name in model.scored_texts:
        edges |= dict.fromkeys(rules.column(name).sources, edges[name])
    pool = made_up_applicants(rules, _POOL)
    changes = [(c.name, value) for c in rules.asked for value in _values_to_try(c, rules, edges[c.name])]
    applicants = [*pool[:_ORDINARY], dict.fromkeys(rules.asked_names)]
    applicants += [pool[place % _POOL] | {name: value} for place, (name, value) in enumerate(changes)]
    applicants += _beside_derived_edges(rules, pool, edges)
    applicants += _likeliest_approved(model, policy, pool, plain_spellings(rules, policy))
    applicants += _beside_limits(model, policy, pool)
    cases = map(Case, applicants, expected_results(program, model, policy, applicants, by_steps))
    return [case for case in cases if not np.isnan(case.expected["pd"])]


def awkward_cases(program: Program, model: CreditModel, policy: Policy) -> list[Case]:
    """Applicants with a cell that a target may not be sure of. It must decide as the app does, or refer."""
    pool = made_up_applicants(model.inputs, _ORDINARY)
    applicants = _likeliest_approved(model, policy, pool, doubtful_cells(model.inputs, policy))
    return list(map(Case, applicants, expected_results(program, model, policy, applicants)))


def referred_in_place_of_declined(model: CreditModel, policy: Policy, cases: list[Case]) -> int:
    """Count the cases that an export's steps refer and `decide` declines, because only it can try other values."""
    referred = [case.applicant for case in cases if case.expected["decision"] == "refer"]
    if not referred:
        return 0
    applicants = Applicants.of_records(model.inputs, referred)
    return int((decide(model, policy, applicants, with_reasons=False).decisions == "decline").sum())


def _beside_limits(model: CreditModel, policy: Policy, pool: list[Record]) -> list[Record]:
    """One of each grade who is not declined, with amounts on and beside that grade's limit, and with none to lend."""
    name = policy.offered_column
    if name not in model.inputs.asked_names:
        return []
    results = zip(pool, expected_results(None, model, policy, pool), strict=True)
    by_grade = {result["grade"]: record for record, result in results if result["decision"] != "decline"}
    found = []
    for grade, record in by_grade.items():
        amounts = [None, 0.0, -1.0]
        if limit := policy.limits.get(grade):
            amounts += [limit * (1 - _JUST), limit, limit * (1 + _JUST)]
        found += [record | {name: amount} for amount in amounts]
    return found


def _likeliest_approved(
    model: CreditModel, policy: Policy, pool: list[Record], changes: Iterable[tuple[str, Any]]
) -> list[Record]:
    """One of the pool as it is, and with each change. A rule's fault would not show on someone who is declined."""
    results = expected_results(None, model, policy, pool[:_ORDINARY])
    best = min(range(len(results)), key=lambda at: (results[at]["decision"] != "approve", results[at]["pd"]))
    return [pool[best], *(pool[best] | {name: value} for name, value in changes)]


def expected_results(
    program: Program | None, model: CreditModel, policy: Policy, records: list[Record], by_steps: bool = True
) -> list[Record]:
    """What the app gives these applicants, under the names of the program's outputs.

    `by_steps` is for an export that works by the program's steps. For trees, they refer every flagged applicant.
    """
    applicants = Applicants.of_records(model.inputs, records)
    tries_values = not by_steps or BestCase(model).safest is not None
    card = program.card if program else None
    decided = decide(model, policy, applicants, with_reasons=card is not None, tries_values=tries_values)
    table = decided.table()
    expected = table[["pd", "decision", "grade", "score"]]
    if decided.offers is not None:
        expected = expected.join(decided.offers.astype(object).where(decided.offers.notna(), None))
    if card:
        points = card.points(applicants.X)
        points.columns = [f"points_{place + 1}" for place in range(points.shape[1])]
        expected = pd.concat([expected, table[CODE_COLUMNS], points], axis=1)
    return expected.to_dict("records")


def _edges(program: Program) -> dict[str, set[float]]:
    """For each column, every number that the program compares its value with."""
    column_of = {step.name: step.about for step in program.steps if step.name.startswith(("value", "filled"))}
    edges: dict[str, set[float]] = defaultdict(set)
    for term in (term for step in program.steps for term in step.term.walk() if term.parts):
        first = term.parts[0]
        name = first.value if first.operation == "read_number" else column_of.get(first.value)
        if name is None or first.kind != "number":
            continue
        if term.operation in ("range", "in", "not_in"):
            edges[name].update(term.value)
        elif term.operation in COMPARISONS and term.parts[1].operation == "constant":
            edges[name].add(term.parts[1].value)
    return edges


def _some_of(edges: set[float]) -> list[float]:
    ordered = sorted(edge for edge in edges if abs(edge) < _LARGEST)
    places = np.linspace(0, len(ordered) - 1, min(len(ordered), _MOST_EDGES)).astype(int)
    return [ordered[at] for at in np.unique(places)]


def _values_to_try(column: Column, rules: InputRules, edges: set[float]) -> Iterator[Any]:
    yield None
    if column.kind == "number":
        yield from column.special_codes
        for edge in _some_of(edges):
            step = _JUST * max(abs(edge), 1)
            yield from (edge - step, edge, edge + step)
    elif column.kind == "category":
        levels = rules.spellings[column.name]
        yield from (*levels, *rules.other_spellings.get(column.name, ()), UNSEEN)


def _beside_derived_edges(rules: InputRules, pool: list[Record], edges: dict[str, set[float]]) -> list[Record]:
    """An expression cannot be turned round, so these are the nearest in the pool on either side of each edge."""
    derived = [name for name in rules.seen if rules.column(name).term and edges[name]]
    if not derived:
        return []
    X, nearest = Applicants.of_records(rules, pool).X, []
    for name in derived:
        values = X[name].dropna().sort_values()
        above = np.searchsorted(values, _some_of(edges[name]), side="right")
        nearest += [values.index[at] for at in np.concatenate([above - 1, above]) if 0 <= at < len(values)]
    return [pool[at] for at in dict.fromkeys(nearest)]
