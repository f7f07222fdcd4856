"""Whether an applicant's other facts decline them, whatever their doubtful values really are."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import pandas as pd

from creditbench.metrics.estimate import Floats
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.sample.design import Marks

# None is a blank.
Value = float | str | None
# Trees can split one column at thousands of points. So many are tried where it is in doubt alone, and with others.
_NUMBERS_ALONE, _NUMBERS_TOGETHER = 256, 24
_MOST_COMBINATIONS = 1_000
_ROWS_AT_A_TIME = 20_000
# A split beyond this parts blanks from all numbers.
_LAST_EDGE = 1e30


class BestCase:
    """Tries other values in the place of a model's doubtful ones. An LLM is not asked, so it gets none."""

    def __init__(self, model: CreditModel) -> None:
        self._model, self._scored = model, model.estimator.needed_columns

    @cached_property
    def safest(self) -> dict[str, Value] | None:
        """Each scored column's safest value. None unless the score is a sum, so that one value is safest for all."""
        estimator, calibrator = self._model.estimator, self._model.calibrator
        if not estimator.is_additive:
            return None
        trials = [(name, value) for name in self._scored for value in self._values(name)]
        risks = estimator.predict_pd(self._typed(pd.DataFrame([{name: value} for name, value in trials])))
        if calibrator and calibrator.reverses_ranking:
            risks = -risks
        # In falling order of risk, each column's safest value is the last to be entered.
        return dict(trials[number] for number in np.argsort(-risks, kind="stable"))

    def always(self, holds: Callable[[Floats], Marks], X: pd.DataFrame, doubted: pd.DataFrame) -> Marks:
        """For each row, whether its PD passes the test with all other values in its `doubted` columns.

        The test must be one that a higher PD passes too. It is false where the values are too many to try.
        """
        found = np.zeros(len(X), dtype=bool)
        if not len(X) or self._edges is None:
            return found
        X, doubted = self._model.with_text_scores(X)[self._scored], doubted[self._scored]
        if self.safest is not None:
            tried = X.astype(object)
            for name, value in self.safest.items():
                tried.loc[doubted[name].to_numpy(), name] = value
            return holds(self._model.pds(self._typed(tried)))
        patterns, pattern_of = np.unique(doubted.to_numpy(), axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            alike = pattern_of == number
            found[alike] = self._in_every_combination(holds, X[alike], X.columns[pattern].tolist())
        return found

    def _in_every_combination(self, holds: Callable[[Floats], Marks], X: pd.DataFrame, names: list[str]) -> Marks:
        most = _NUMBERS_ALONE if len(names) == 1 else _NUMBERS_TOGETHER
        values = [self._values(name, most) for name in names]
        if math.prod(map(len, values)) > _MOST_COMBINATIONS:
            return np.zeros(len(X), dtype=bool)
        combinations = self._typed(pd.DataFrame(list(product(*values)), columns=names))
        found, at_a_time = [], _ROWS_AT_A_TIME // len(combinations)
        for start in range(0, len(X), at_a_time):
            some = X.iloc[start : start + at_a_time]
            copies = some.iloc[np.repeat(np.arange(len(some)), len(combinations))].reset_index(drop=True)
            for name in names:
                copies[name] = np.tile(combinations[name].to_numpy(), len(some))
            found.append(holds(self._model.pds(copies)).reshape(len(some), -1).all(axis=1))
        return np.concatenate(found)

    def _values(self, name: str, most: int | None = None) -> list[Value]:
        """Between them, they give every score that the column can give. `most` limits the numbers."""
        assert self._edges is not None
        inputs = self._model.inputs
        if not self._is_a_number(name):
            return [None, *inputs.seen[name].levels]
        edges = sorted(edge for edge in self._edges.get(name, ()) if abs(edge) < _LAST_EDGE) or [0.0]
        ends = [edges[0] - abs(edges[0]) - 1, edges[-1] + abs(edges[-1]) + 1]
        numbers = [ends[0], *((low + high) / 2 for low, high in pairwise(edges)), ends[1]]
        if most is not None and len(numbers) > most:
            numbers = [numbers[at] for at in np.linspace(0, len(numbers) - 1, most).round().astype(int)]
        codes = set(inputs.column(name).special_codes)
        if self._model.estimator.is_a_card:
            factors = self._model.estimator.points_card().factors
            codes.update(code for factor in factors if factor.name == name for code in factor.bins.specials)
        return [None, *numbers, *sorted(codes)]

    @cached_property
    def _edges(self) -> Mapping[str, set[float]] | None:
        return self._model.estimator.number_edges()

    def _typed(self, values: pd.DataFrame) -> pd.DataFrame:
        """With every scored column, as a number or as text."""
        types = {name: float if self._is_a_number(name) else object for name in self._scored}
        return values.reindex(columns=self._scored).astype(types)

    def _is_a_number(self, name: str) -> bool:
        """Other scores are tried in the place of a text."""
        return self._model.inputs.column(name).kind == "number" or name in self._model.scored_texts
