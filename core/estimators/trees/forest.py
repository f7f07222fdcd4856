"""Random forest."""

import numpy as np
import pandas as pd

from creditbench.estimators.base import Params
from creditbench.estimators.encoding import Encoder
from creditbench.estimators.trees.ensemble import TreeScorer
from creditbench.estimators.trees.tree_format import Tree, model_text
from creditbench.portfolio.sample.target import Outcomes

_MOST_ROWS_A_TREE = 30_000
# A forest's votes can be unanimous; a little of the book's own rate keeps a PD off 0 and 1.
_SHRINKAGE = 0.01


class RandomForest(TreeScorer):
    title = "Random forest"
    scale = "probability"

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        from sklearn.ensemble import RandomForestClassifier

        leaf = 1 if len(y) < 100 else int(np.clip(len(y) // 2000, 2, 25))
        self.params_ = {"n_estimators": 300, "min_samples_leaf": leaf, "max_features": "sqrt"} | self.params_
        self.encoder_ = Encoder.fit(self.context.columns, X)
        matrix = self.encoder_.transform(X)
        forest = RandomForestClassifier(
            criterion="entropy",
            max_samples=_MOST_ROWS_A_TREE if len(y) > _MOST_ROWS_A_TREE else None,
            class_weight="balanced" if self.context.class_weights else None,
            monotonic_cst=self.encoder_.constraints(self.context.monotone) if self.context.monotone else None,
            random_state=self.context.seed,
            n_jobs=-1 if len(y) > 1000 else 1,
            **self.params_,
        ).fit(matrix, y)
        trees = [
            Tree(
                is_leaf=tree.children_left < 0,
                feature=tree.feature,
                threshold=tree.threshold,
                missing_left=tree.missing_go_to_left,
                left=tree.children_left,
                right=tree.children_right,
                value=((1 - _SHRINKAGE) * tree.value[:, 0, 1] + _SHRINKAGE * y.mean()) / len(forest),
                rows=tree.n_node_samples if self.context.class_weights else tree.weighted_n_node_samples,
            )
            for tree in (estimator.tree_ for estimator in forest)
        ]
        self._keep(model_text(trees, matrix.shape[1]))

    def sample_params(self, random: np.random.Generator, rows: int) -> Params:
        return {
            "min_samples_leaf": int(2 ** random.uniform(0, 5)),
            "max_features": float(random.uniform(0.05, 0.6)),
        }
