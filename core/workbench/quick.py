"""One applicant at a time, in microseconds: by the model's own Python export, where that gives the whole answer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from creditbench.exports.building import build
from creditbench.exports.python import loaded, module_text
from creditbench.lending.decisions import CODE_COLUMNS, REASON_COLUMNS, decide
from creditbench.lending.policy import Policy
from creditbench.lending.reasons import MOST_REASONS, Reason, no_single_reason, reason_for, reasons, wordings
from creditbench.models.applicants import typed_applicants
from creditbench.models.credit_model import CreditModel

_SHARED = ("pd", "decision", "score", "grade", "model")
_NO_REASONS = dict.fromkeys(["flags", *REASON_COLUMNS, *CODE_COLUMNS], "")


class QuickDecider:
    """It gives what a batch gives. An applicant with a flag takes the batch's way."""

    def __init__(self, name: str, model: CreditModel, policy: Policy) -> None:
        self._name = name
        self._model = model
        self._policy = policy
        self._inputs = model.inputs
        self._wordings = wordings(model, policy)
        program = build(name, model, policy, with_values=True)
        more: dict[Any, Any] = dict(enumerate(program.reason_columns))
        more |= {("value", name): program.values[name] for name in self._wordings}
        self._score, self._is_a_card = loaded(module_text(program, more)), program.card is not None
        self._numbers = [column.name for column in program.inputs if column.kind == "number"]

    def decide(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any]:
        """The results of a scored file's row."""
        found = self._plainly(record)
        if found is None or found["flag"]:
            return self._as_a_batch(record, with_reasons)
        result = {name: found[name] for name in _SHARED} | _NO_REASONS
        if with_reasons and found["decision"] != "approve":
            given = self._from_the_card(found) if self._is_a_card else self._from_contributions(found)
            for reason, words, code in zip(given, REASON_COLUMNS, CODE_COLUMNS, strict=False):
                result[words], result[code] = reason.words, reason.code
        return result

    def _from_the_card(self, found: Mapping[Any, Any]) -> list[Reason]:
        """The export has ranked them already, but its words quote the bin and not the value."""
        names = [found[place] for place in range(MOST_REASONS) if found[place]]
        given = [reason_for(self._inputs.column(name), self._wordings[name], found["value", name]) for name in names]
        return given or [no_single_reason()]

    def _from_contributions(self, found: Mapping[Any, Any]) -> list[Reason]:
        X = pd.DataFrame({name: [found["value", name]] for name in self._wordings})
        return reasons(self._model, self._policy, X)[0] or []

    def _plainly(self, record: Mapping[str, Any]) -> dict[Any, Any] | None:
        """None if a name is spelled otherwise, or a number is a text, which the app's reader knows more about."""
        try:
            if any(isinstance(record[name], str) for name in self._numbers):
                return None
            return self._score(record)
        except KeyError:
            return None

    def _as_a_batch(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any]:
        file = typed_applicants(self._inputs, pd.DataFrame([record], dtype=object), "record")
        (row,) = (
            decide(self._model, self._policy, file.applicants, with_reasons=with_reasons).table().to_dict("records")
        )
        return row | {"model": self._name}
