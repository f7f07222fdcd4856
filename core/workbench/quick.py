"""One applicant at a time, in microseconds: by the model's own Python export, where that gives the whole answer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from creditbench.exports.building import build
from creditbench.exports.python import loaded, module_text
from creditbench.lending.decisions import CODE_COLUMNS, REASON_COLUMNS, decide
from creditbench.lending.offers import OFFER_COLUMNS
from creditbench.lending.policy import APPROVALS, Policy
from creditbench.lending.reasons import Reason, bin_shortfalls, principal_reasons, reasons, wordings
from creditbench.models.applicants import typed_applicants
from creditbench.models.credit_model import CreditModel
from creditbench.models.scored_columns import renamed_inputs

_SHARED = ("pd", "decision", "score", "grade", "model")
_NO_REASONS = dict.fromkeys(["flags", *REASON_COLUMNS, *CODE_COLUMNS], "")


class Decider:
    """It decides about one applicant as a batch of one, which works for every scorer."""

    def __init__(self, name: str, model: CreditModel, policy: Policy) -> None:
        self._name = name
        self._model = model
        self._policy = policy

    def decide(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any]:
        """Return the results that a scored file would have in this applicant's row."""
        file = typed_applicants(self._model.inputs, pd.DataFrame([record], dtype=object), "record")
        decisions = decide(self._model, self._policy, file.applicants, with_reasons=with_reasons)
        (row,) = decisions.table().to_dict("records")
        blanks = {name: None for name in OFFER_COLUMNS if name in row and pd.isna(row[name])}
        return row | blanks | {"model": self._name}


class QuickDecider(Decider):
    """For a scorer that has steps. It gives what a batch gives. An applicant with a flag takes the batch's way."""

    def __init__(self, name: str, model: CreditModel, policy: Policy) -> None:
        super().__init__(name, model, policy)
        self._asked = model.inputs.asked_names
        program = build(name, model, policy, for_decide=True)
        self._numbers = [column.name for column in program.inputs if column.kind == "number"]
        self._scored = model.estimator.needed_columns
        self._by_bin = None
        if program.card:
            by_bin = bin_shortfalls(model, policy, program.card)
            self._scored = list(by_bin)
            self._by_bin = by_bin.to_numpy().T.tolist()
        named = wordings(model, policy)
        self._columns = [(model.inputs.column(column), named[column]) for column in self._scored]
        more = {("value", column): program.values[column] for column in self._scored}
        more |= {("bin", column): position for column, position in program.bins.items()}
        self._score = loaded(module_text(program, more))

    def decide(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any]:
        """Return the results that a scored file would have in this applicant's row."""
        found = self._plainly(record)
        if found is None or found["flag"]:
            return super().decide(record, with_reasons)
        result = {name: found[name] for name in _SHARED} | _NO_REASONS
        result |= {name: found[name] for name in OFFER_COLUMNS if name in found}
        if with_reasons and found["decision"] not in APPROVALS:
            for reason, words, code in zip(self._reasons(found), REASON_COLUMNS, CODE_COLUMNS, strict=False):
                result[words], result[code] = reason.words, reason.code
        return result

    def _reasons(self, found: Mapping[Any, Any]) -> list[Reason]:
        values = [found["value", column] for column in self._scored]
        if self._by_bin is None:
            X = pd.DataFrame({column: [value] for column, value in zip(self._scored, values, strict=True)})
            return reasons(self._model, self._policy, X)[0] or []
        # A card's shortfalls are known beforehand, so they are looked up and not worked out.
        positions = [int(found["bin", column]) for column in self._scored]
        shortfalls = [by_bin[position] for by_bin, position in zip(self._by_bin, positions, strict=True)]
        return principal_reasons(self._columns, np.array(shortfalls), values)

    def _plainly(self, record: Mapping[str, Any]) -> dict[Any, Any] | None:
        """None if a name is spelled otherwise, or a number is a text, which the app's reader knows more about."""
        if renamed_inputs(self._asked, record):
            return None
        try:
            if any(isinstance(record[name], str) for name in self._numbers):
                return None
            return self._score(record)
        except KeyError:
            return None
