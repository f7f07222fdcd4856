"""What all tree ensembles share: encoding, and scoring and explaining from a stored text model."""

from functools import cached_property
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
    scale: ClassVar[Literal["log-odds", "probability"]] = "log-odds"
    encoder_: Encoder
    model_text_: str

    def _keep(self, model_text: str) -> None:
        self.model_text_ = model_text
        self.__dict__.pop("_booster", None)

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.model_text_)

    def _raw(self, matrix: Matrix, contributions: bool = False) -> Floats:
        return self._booster.predict(matrix, raw_score=True, pred_contrib=contributions)

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        raw = self._raw(self.encoder_.transform(X))
        return expit(raw) if self.scale == "log-odds" else raw

    def contributions(self, X: pd.DataFrame) -> Contributions:
        terms = self._raw(self.encoder_.transform(X), contributions=True)
        return Contributions(self.encoder_.gather(terms[:, :-1], X.index), float(terms[0, -1]), self.scale)

    def _state(self) -> State:
        return {"encoder": self.encoder_.model_dump(), "model": self.model_text_}

    def _restore(self, state: State) -> None:
        self.encoder_ = Encoder(**state["encoder"])
        self._keep(state["model"])
