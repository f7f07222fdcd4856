"""What all tree ensembles share: encoding, and scoring and explaining from a stored text model."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from creditbench.estimators.base import Contributions, Scorer, State
from creditbench.estimators.encoding import Encoder
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.tags import ScorerTags
from creditbench.estimators.trees.tree_format import Tree, checked_text, read_trees
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.sample.sample import Sample

Matrix = NDArray[np.float32]


class TreeScorer(Scorer):
    """Trees in LightGBM's text format, whose values add up to a score on `scale`."""

    tags = ScorerTags(explains=True, has_trees=True)
    scale: ClassVar[Literal["log-odds", "probability"]] = "log-odds"
    encoder_: Encoder
    model_text_: str
    monotone: Mapping[str, Direction] | None

    def trees(self) -> list[Tree]:
        """Read the model's trees, whose features are the encoder's columns."""
        return read_trees(self._lightgbm_text())

    def number_edges(self) -> dict[str, set[float]]:
        """For each column, every threshold at which a tree splits it."""
        trees = self.trees()
        features = np.concatenate([tree.feature[~tree.is_leaf] for tree in trees]).astype(int)
        thresholds = np.concatenate([tree.threshold[~tree.is_leaf] for tree in trees])
        columns = np.repeat(np.arange(len(self.encoder_.names_)), self.encoder_.widths)[features]
        return {name: set(thresholds[columns == place].tolist()) for place, name in enumerate(self.encoder_.names_)}

    def for_scoring_only(self) -> Self:
        """Drop each column's lowest and highest value, which LightGBM notes."""
        unknown = "feature_infos=" + " ".join(["none"] * sum(self.encoder_.widths))
        lines = self.model_text_.split("\n")
        self.model_text_ = "\n".join(unknown if line.startswith("feature_infos=") else line for line in lines)
        return self

    def _fit_encoder(self, sample: Sample) -> None:
        """Also settle the constraints, as `Encoder.constraints` gives them. Risk may only rise with a text's score."""
        self.encoder_ = Encoder(sample.special_codes).fit(sample.X)
        rising: dict[str, Direction] = dict.fromkeys(sample.texts, "+")
        directions = {**rising, **(self.monotone or {})}
        self._constraints = self.encoder_.constraints(directions) if directions else None

    def _keep(self, model_text: str) -> None:
        self.model_text_ = model_text
        self._open(self._lightgbm_text())

    def _open(self, lightgbm_text: str) -> None:
        import lightgbm

        self.booster_ = lightgbm.Booster(model_str=lightgbm_text)

    def _lightgbm_text(self) -> str:
        return self.model_text_

    def _shap_values(self, matrix: Matrix) -> tuple[Floats, float]:
        """The values of the encoded columns, and the score that they start from."""
        # LightGBM has the shap library's algorithm built in, which saves seconds of importing.
        terms = np.asarray(self.booster_.predict(matrix, pred_contrib=True))
        return terms[:, :-1], float(terms[0, -1])

    def _pds(self, X: pd.DataFrame) -> Floats:
        raw = np.asarray(self.booster_.predict(self.encoder_.transform(X), raw_score=True))
        if self.scale == "probability":
            return raw
        return expit(raw)

    def _contributions(self, X: pd.DataFrame) -> Contributions:
        values, base = self._shap_values(self.encoder_.transform(X))
        return Contributions(self.encoder_.gather(values, X.index), base, self.scale)

    def _forget(self, forgetting: Forgetting) -> None:
        self.encoder_.forget(forgetting)

    def _state(self) -> State:
        return {"encoder": self.encoder_.dump(), "model": self.model_text_}

    def _restore(self, state: State) -> None:
        self.encoder_ = Encoder().load(state["encoder"])
        self.model_text_ = state["model"]
        self._open(checked_text(self.trees(), sum(self.encoder_.widths)))
