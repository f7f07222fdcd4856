"""Logistic regression, stored as its coefficients."""

import numpy as np
import pandas as pd
from scipy.special import expit

from creditbench.estimators.base import Contributions, Params, Scorer, State
from creditbench.estimators.encoding import Encoder
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.target import Outcomes

_HEAVY_SKEW = 2.0


class Logistic(Scorer):
    """Numbers are capped at their 1st and 99th percentiles, compressed if skewed, and standardised.

    A blank number counts as average, plus a term of its own for being blank.
    """

    title = "Logistic regression"

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        from sklearn.linear_model import LogisticRegression

        self.params_ = {"C": 0.2} | self.params_
        self.encoder_ = Encoder.fit(self.context.columns, X)
        numbers = pd.DataFrame(self.encoder_.transform(X)[:, self.encoder_.is_number], dtype=float)
        low, high = numbers.quantile(0.01), numbers.quantile(0.99)
        is_rare_flag = low == high
        low, high = low.mask(is_rare_flag, numbers.min()), high.mask(is_rare_flag, numbers.max())
        capped = numbers.clip(low, high, axis=1)
        typical_size = capped.abs().replace(0, np.nan).median()
        fitted = {"low": low, "high": high, "knee": typical_size.where(capped.skew().abs() > _HEAVY_SKEW)}
        self.arrays_: dict[str, Floats] = {name: values.fillna(0).to_numpy() for name, values in fitted.items()}
        shaped = pd.DataFrame(self._shaped(numbers.to_numpy()))
        spread = shaped.std()
        self.arrays_ |= {
            "mean": shaped.mean().fillna(0).to_numpy(),
            "spread": spread.where(spread > 1e-12, 1).to_numpy(),
        }
        design = self._design(X)
        model = LogisticRegression(C=self.params_["C"], max_iter=2000).fit(design, y, self._weights(y))
        self.arrays_ |= {
            "coefficients": model.coef_[0],
            "intercept": model.intercept_,
            "centre": design.mean(axis=0),
        }

    def _shaped(self, numbers: Floats) -> Floats:
        capped, knee = np.clip(numbers, self.arrays_["low"], self.arrays_["high"]), self.arrays_["knee"]
        return np.where(knee > 0, np.arcsinh(capped / np.where(knee > 0, knee, 1)), capped)

    def _design(self, X: pd.DataFrame) -> Floats:
        matrix, is_number = self.encoder_.transform(X).astype(float), self.encoder_.is_number
        scaled = (self._shaped(matrix[:, is_number]) - self.arrays_["mean"]) / self.arrays_["spread"]
        matrix[:, is_number] = np.nan_to_num(scaled)
        return np.hstack([matrix, np.isnan(scaled)])

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        return expit(self._design(X) @ self.arrays_["coefficients"] + self.arrays_["intercept"])

    def contributions(self, X: pd.DataFrame) -> Contributions:
        coefficients, centre = self.arrays_["coefficients"], self.arrays_["centre"]
        terms, width = (self._design(X) - centre) * coefficients, sum(self.encoder_.widths)
        encoded = terms[:, :width]
        encoded[:, self.encoder_.is_number] += terms[:, width:]
        base = float(centre @ coefficients + self.arrays_["intercept"][0])
        return Contributions(self.encoder_.gather(encoded, X.index), base)

    def sample_params(self, random: np.random.Generator, rows: int) -> Params:
        return {"C": float(10 ** random.uniform(-2.5, 2))}

    def _state(self) -> State:
        return {
            "encoder": self.encoder_.model_dump(),
            "arrays": {k: v.tolist() for k, v in self.arrays_.items()},
        }

    def _restore(self, state: State) -> None:
        self.encoder_ = Encoder(**state["encoder"])
        self.arrays_ = {name: np.array(values, dtype=float) for name, values in state["arrays"].items()}
