"""One applicant at a time, in microseconds: by the model's own Python export, where that gives the whole answer."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from creditbench.exports.building import build
from creditbench.exports.program import Doubts, Program
from creditbench.exports.python import loaded, module_text
from creditbench.lending.decisions import CODE_COLUMNS, REASON_COLUMNS, decide
from creditbench.lending.offers import OFFER_COLUMNS, offer_faults
from creditbench.lending.policy import Policy
from creditbench.lending.reasons import Reason, bin_shortfalls, principal_reasons, reasons, rule_reason, worded_columns
from creditbench.messages import Message
from creditbench.models.applicants import typed_applicants
from creditbench.models.credit_model import CreditModel
from creditbench.models.one_cell import plain_value
from creditbench.models.scored_columns import renamed_inputs
from creditbench.portfolio.expressions.terms import Term
from creditbench.portfolio.values.answers import DOUBTFUL
from creditbench.portfolio.values.numbers import format_number

Found = Mapping[Any, Any]

_EMPTY = dict.fromkeys(["pd", "decision", "flags", *REASON_COLUMNS, "score", "grade", *CODE_COLUMNS], "")


class Decider:
    """It decides about one applicant as a batch of one, which works for every scorer."""

    def __init__(self, name: str, model: CreditModel, policy: Policy) -> None:
        self.inputs = model.inputs
        self._name = name
        self._model = model
        self._policy = policy

    def decide(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any]:
        """Return the results that a scored file would have in this applicant's row."""
        file = typed_applicants(self.inputs, pd.DataFrame([record], dtype=object), "record")
        for finding in file.portfolio.schema.findings:
            if finding.code == "texts-cut":
                warnings.warn(finding.message, stacklevel=3)
        decisions = decide(self._model, self._policy, file.applicants, with_reasons=with_reasons)
        (row,) = decisions.table().to_dict("records")
        may_be_blank = [*OFFER_COLUMNS, *map(self.inputs.score_name, self._model.scored_texts)]
        blanks = {name: None for name in may_be_blank if name in row and pd.isna(row[name])}
        return row | blanks | {"model": self._name}


class QuickDecider(Decider):
    """For a scorer that has steps and reads no text feature, and a policy with a cut-off. It decides as a batch.

    A value that the steps cannot read takes the batch's way. So does a flagged applicant, unless the scorer is a card.
    """

    def __init__(self, name: str, model: CreditModel, policy: Policy) -> None:
        super().__init__(name, model, policy)
        self._asked = model.inputs.asked_names
        program = build(name, model, policy, for_decide=True)
        self._numbers = [column.name for column in program.inputs if column.kind == "number"]
        self._shared = [*(output for output in program.outputs if output != "flag"), "model"]
        self._approves_below = policy.approves_below
        self._scored = model.estimator.needed_columns
        self._by_bin = None
        if program.card:
            by_bin = bin_shortfalls(model, policy, program.card)
            self._scored = list(by_bin)
            self._by_bin = by_bin.to_numpy().T.tolist()
        self._columns = worded_columns(model, policy, self._scored)
        self._value_keys = [("value", column) for column in self._scored]
        self._bin_keys = [("bin", column) for column in self._scored]
        self._score = _compiled(program)

    def decide(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any]:
        """Return the results that a scored file would have in this applicant's row."""
        plain = self._with_plain_numbers(record)
        if plain is None:
            return super().decide(record, with_reasons)
        try:
            found = self._score(plain)
        except KeyError:
            # The app's reader knows other spellings of a name, and says which one is missing.
            return super().decide(record, with_reasons)
        if not found["flag"]:
            return self._results(found, self._reasons(found, with_reasons))
        return self._flagged(plain, with_reasons) or super().decide(record, with_reasons)

    def _with_plain_numbers(self, record: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """Read the numbers that are given as text. None if the app's reader is needed."""
        if renamed_inputs(self._asked, record):
            return None
        for name in self.inputs.questions:
            if str(record.get(name)) in DOUBTFUL:
                return None
        read = {}
        for name in self._numbers:
            if isinstance(cell := record.get(name), str):
                read[name] = plain_value(self.inputs.column(name), self.inputs.seen[name], cell)
        if not read:
            return record
        return None if None in read.values() else {**record, **read}

    def _results(self, found: Found, given: list[Reason]) -> dict[str, Any]:
        results = _EMPTY.copy()
        for name in self._shared:
            results[name] = found[name]
        for reason, words, code in zip(given, REASON_COLUMNS, CODE_COLUMNS, strict=False):
            results[words] = reason.words
            results[code] = reason.code
        return results

    def _reasons(self, found: Found, are_wanted: bool, passed_over: list[bool] | None = None) -> list[Reason]:
        if not are_wanted or found["pd"] < self._approves_below:
            return []
        values = [found[key] for key in self._value_keys]
        if self._by_bin is None:
            X = pd.DataFrame({column: [value] for column, value in zip(self._scored, values, strict=True)})
            return reasons(self._model, self._policy, X)[0] or []
        # A card's shortfalls are known beforehand, so they are looked up and not worked out.
        shortfalls = [by_bin[int(found[key])] for by_bin, key in zip(self._by_bin, self._bin_keys, strict=True)]
        if passed_over:
            shortfalls = [0.0 if is_over else size for size, is_over in zip(shortfalls, passed_over, strict=True)]
        return principal_reasons(self._columns, shortfalls, values)

    # A flagged applicant

    @cached_property
    def _with_doubts(self) -> tuple[Callable[[Found], Found], Doubts]:
        """The same steps with every flag. They are apart, so that an applicant without one does not pay for them."""
        program = build(self._name, self._model, self._policy, for_decide=True, with_doubts=True)
        assert program.doubts
        return _compiled(program, {term.value: term for term in program.doubts.terms}), program.doubts

    def _flagged(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any] | None:
        if self._by_bin is None:
            return None
        score, doubts = self._with_doubts
        found = score(record)
        if found[doubts.is_misread.value]:
            return None
        passed_over = [bool(found[doubts.passed_over[name].value]) for name in self._scored]
        given = self._reasons(found, with_reasons, passed_over)
        if number := int(found[doubts.declining_rule.value]):
            given.insert(0, rule_reason(self._policy, self._policy.rules[number - 1]))
        flags = [
            *_value_flags(found, doubts),
            *filter(None, (found[flag.value] for flag in doubts.rule_flags)),
            *self._offer_flags(found),
        ]
        return self._results(found, given) | {"flags": "; ".join(map(str, flags))}

    def _offer_flags(self, found: Found) -> list[Message]:
        if not self._policy.makes_offers or found["decision"] == "decline":
            return []
        name, asked = self._policy.offered_column, np.nan
        if name and found["value", name] not in self.inputs.column(name).special_codes:
            asked = found["value", name]
        faults = offer_faults(self._policy, np.array([found["grade"]]), np.array([asked]))
        return [flag for flag, (applies,) in faults if applies]


def _compiled(program: Program, more: Mapping[Any, Term] | None = None) -> Callable[[Found], Found]:
    values = {("value", column): value for column, value in program.values.items()}
    bins = {("bin", column): position for column, position in program.bins.items()}
    return loaded(module_text(program, {**values, **bins, **(more or {})}))


def _value_flags(found: Found, doubts: Doubts) -> Iterator[Message]:
    """Word them as a batch does. An export's flags do not quote the applicant's value."""
    invalid = set()
    for flag in (flag for test, flag in doubts.value_flags if found[test.value]):
        column = flag.params.get("column")
        value = found.get(("value", column), "")
        if flag.code == "invalid":
            invalid.add(column)
            yield Message("invalid-value", value=format_number(value), **flag.params)
        elif flag.code == "unseen":
            yield Message("unseen-category", column=column, value=value)
        elif flag.code != "out-of-range":
            yield flag
        elif column not in invalid:
            yield Message("far-outside", column=column, value=format_number(value))
