"""What all tree ensembles share: encoding, and scoring and explaining from a stored text model."""

from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from creditbench.estimators.base import Contributions, Scorer, State
from creditbench.estimators.encoding import Encoder
from creditbench.metrics.estimate import Floats

Matrix = NDArray[np.float32]


class TreeScorer(Scorer):
    """Trees in LightGBM's text format, whose values add up to a score on `scale`."""

    scale: ClassVar[Literal["log-odds", "probability"]] = "log-odds"
    encoder_: Encoder

    def _keep(self, model_text: str) -> None:
        self.model_text_ = model_text
        self.booster_ = self._read(model_text)

    def _read(self, model_text: str) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=model_text)

    def _raw(self, matrix: Matrix) -> Floats:
        return self.booster_.predict(matrix, raw_score=True)

    def _shap_values(self, matrix: Matrix) -> tuple[Floats, float]:
        """The values of the encoded columns, and the score that they start from."""
        # LightGBM has the shap library's algorithm built in, which saves seconds of importing.
        terms = self.booster_.predict(matrix, pred_contrib=True)
        return terms[:, :-1], float(terms[0, -1])

    def _pds(self, X: pd.DataFrame) -> Floats:
        raw = self._raw(self.encoder_.transform(X))
        if self.scale == "probability":
            return raw
        return expit(raw)

    def _contributions(self, X: pd.DataFrame) -> Contributions:
        values, base = self._shap_values(self.encoder_.transform(X))
        return Contributions(self.encoder_.gather(values, X.index), base, self.scale)

    def _state(self) -> State:
        return {"encoder": self.encoder_.model_dump(), "model": self.model_text_}

    def _restore(self, state: State) -> None:
        self.encoder_ = Encoder(**state["encoder"])
        self._keep(state["model"])
