"""One applicant at a time, in microseconds: by the model's own Python export, where that gives the whole answer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from creditbench.exports.building import build
from creditbench.exports.python import loaded, module_text
from creditbench.lending.decisions import CODE_COLUMNS, REASON_COLUMNS
from creditbench.lending.reasons import reason_for, wordings
from creditbench.models.applicants import typed_applicants
from creditbench.workbench.lender import Lender

_SHARED = ("pd", "decision", "score", "grade", "model")


class QuickDecider:
    """It gives what a batch gives. An applicant with a flag, or with reasons from trees, takes the batch's way."""

    def __init__(self, lender: Lender) -> None:
        model = lender.model
        self._lender, self._inputs, self._wordings = lender, model.inputs, wordings(model, lender.policy)
        program = build(lender.name, model, lender.policy, with_values=True)
        # Only a card's reasons quote values, and only those need them.
        more: dict[Any, Any] = dict(enumerate(program.reason_columns))
        if program.card:
            more |= {("value", name): value for name, value in program.values.items()}
        self._score, self._is_a_card = loaded(module_text(program, more)), program.card is not None
        self._numbers = [column.name for column in program.inputs if column.kind == "number"]

    def decide(self, record: Mapping[str, Any], with_reasons: bool) -> dict[str, Any]:
        """The results of a scored file's row."""
        found = self._plainly(record)
        if found is None or found["flag"] or (with_reasons and not self._is_a_card and found["decision"] != "approve"):
            return self._as_a_batch(record, with_reasons)
        result = {name: found[name] for name in _SHARED} | {"flags": ""}
        for place, (words, code) in enumerate(zip(REASON_COLUMNS, CODE_COLUMNS, strict=True)):
            result[words] = result[code] = ""
            if with_reasons and self._is_a_card:
                result[words], result[code] = found[words], found[code]
                if name := found[place]:
                    result[words] = reason_for(
                        self._inputs.column(name), self._wordings[name], found["value", name]
                    ).words
        return result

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
        (row,) = self._lender.decide(file.applicants, with_reasons).table().to_dict("records")
        return row | {"model": self._lender.name}
