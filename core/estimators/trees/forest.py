"""Random forest."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from creditbench.estimators.base import ClassWeight, Contributions, Params
from creditbench.estimators.tags import ScorerTags
from creditbench.estimators.trees.ensemble import TreeScorer
from creditbench.estimators.trees.tree_format import Tree, model_text
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.sample.sample import Sample

_MOST_ROWS_A_TREE, _ROWS_WORTH_THREADS = 30_000, 1000
# A forest's votes can be unanimous; a little of the book's own rate keeps a PD off 0 and 1.
_SHRINKAGE = 0.01


@dataclass(eq=False, repr=False)
class RandomForest(TreeScorer):
    """A random forest, fitted by scikit-learn.

    Its PD is moved 1% of the way to the training default rate, so that it is never 0 or 1. A tree learns from at most
    30,000 rows, and a category counts by its 60 commonest values. Its contributions are in probability, and are slow.

    Parameters
    ----------
    n_estimators
        The number of trees.
    min_samples_leaf
        The fewest rows in a leaf. With None it follows the number of rows, from 1 to 25.
    max_features
        How many columns a split may use: a share, "sqrt" or "log2".
    monotone
        By column: "+" if more must be riskier, or "-" if it must be safer.
    class_weight
        "balanced", or a weight for each of the outcomes 0 and 1. The PDs then no longer match the default rate.
    random_state
        The seed.
    text
        The columns that hold free text. Each is scored by what its texts mean.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"housing": ["own"] * 50 + ["rent"] * 50})
    >>> y = [1] * 10 + [0] * 40 + [1] * 30 + [0] * 20
    >>> model = RandomForest(n_estimators=50).fit(X, y)
    >>> model.predict_proba(pd.DataFrame({"housing": ["own", "rent"]}))[:, 1].round(1).tolist()
    [0.2, 0.6]
    """

    title = "Random forest"
    article = "the"
    tags = ScorerTags(explains=True, has_trees=True, is_slow_to_explain=True)
    scale = "probability"

    n_estimators: int = 300
    min_samples_leaf: int | None = None
    max_features: float | str = "sqrt"
    monotone: Mapping[str, Direction] | None = None
    class_weight: ClassWeight = None
    random_state: int | None = 1
    text: Collection[str] = field(default=(), kw_only=True)

    def _fit(self, sample: Sample) -> None:
        from sklearn.ensemble import RandomForestClassifier

        rows, rate = len(sample), np.average(sample.y, weights=sample.weights)
        self.params_ = {
            "n_estimators": self.n_estimators,
            "min_samples_leaf": self.min_samples_leaf or _suited_leaf(rows),
            "max_features": self.max_features,
        }
        self._fit_encoder(sample)
        matrix = self.encoder_.transform(sample.X)
        forest = RandomForestClassifier(
            criterion="entropy", class_weight=self.class_weight, random_state=self._seed, **self.params_
        )
        if self._constraints:
            forest.set_params(monotonic_cst=self._constraints)
        if rows > _MOST_ROWS_A_TREE:
            forest.set_params(max_samples=_MOST_ROWS_A_TREE)
        if rows > _ROWS_WORTH_THREADS:
            forest.set_params(n_jobs=-1)
        forest.fit(matrix, sample.y, sample.weights)
        trees = [
            Tree(
                is_leaf=tree.children_left < 0,
                feature=tree.feature,
                threshold=tree.threshold,
                missing_left=tree.missing_go_to_left,
                left=tree.children_left,
                right=tree.children_right,
                value=((1 - _SHRINKAGE) * tree.value[:, 0, 1] + _SHRINKAGE * rate) / len(forest),
                rows=tree.n_node_samples if self.class_weight else tree.weighted_n_node_samples,
            )
            for tree in (estimator.tree_ for estimator in forest)
        ]
        self._keep(model_text(trees, matrix.shape[1]))

    def path_contributions(self, X: pd.DataFrame) -> Contributions:
        """Credit each split on a row's way down the trees, to its column, with the change in the mean value.

        These add up to the PD as SHAP values do. A forest's trees split in every order, so they come close to those,
        at the cost of a prediction.
        """
        by_leaf, first_leaves, base = self._paths
        leaves = self.booster_.predict(self.encoder_.transform(X), pred_leaf=True) + first_leaves
        starts = np.arange(0, leaves.size + 1, leaves.shape[1])
        reached = sparse.csr_array((np.ones(leaves.size), leaves.ravel(), starts), (len(X), by_leaf.shape[0]))
        values = pd.DataFrame((reached @ by_leaf).toarray(), X.index, list(self.encoder_.names_))
        return Contributions(values, base, self.scale)

    @cached_property
    def _paths(self) -> tuple[sparse.csr_array, np.ndarray, float]:
        """The contributions of all trees' leaves, the row of each tree's first leaf, and the PD at the roots."""
        trees, widths = self.trees(), self.encoder_.widths
        column_of = np.repeat(np.arange(len(widths)), widths)
        by_tree = [sparse.csr_array(_by_leaf(tree, column_of)) for tree in trees]
        first_leaves = np.cumsum([0, *(leaves.shape[0] for leaves in by_tree[:-1])])
        return sparse.vstack(by_tree, "csr"), first_leaves, float(sum(tree.value[0] for tree in trees))

    def _open(self, lightgbm_text: str) -> None:
        super()._open(lightgbm_text)
        self.__dict__.pop("_paths", None)

    def search_space(self, rows: int) -> Params:
        """The leaf size, and the share of columns that a split may use."""
        from scipy.stats import uniform

        return {"min_samples_leaf": np.geomspace(1, 31, 30).astype(int).tolist(), "max_features": uniform(0.05, 0.55)}


def _suited_leaf(rows: int) -> int:
    if rows < 100:
        return 1
    return int(np.clip(rows // 2000, 2, 25))


def _by_leaf(tree: Tree, column_of: np.ndarray) -> Floats:
    """A row for each leaf, with what each of the analyst's columns added on the way to it."""
    added = np.zeros((len(tree.value), column_of[-1] + 1))
    parents = np.flatnonzero(~tree.is_leaf[:1])
    while len(parents):
        for children in (tree.left[parents], tree.right[parents]):
            added[children] = added[parents]
            added[children, column_of[tree.feature[parents]]] += tree.value[children] - tree.value[parents]
        level = np.concatenate([tree.left[parents], tree.right[parents]])
        parents = level[~tree.is_leaf[level]]
    return added[tree.is_leaf]
