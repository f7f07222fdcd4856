"""Contributions read off a row's way down each tree: each split's column gets the change in the mean value.

They add up to the score as SHAP values do. For a forest, whose trees split in every order, they come close to
those, at the cost of a prediction.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from creditbench.estimators.base import Contributions
from creditbench.estimators.trees.ensemble import TreeScorer
from creditbench.estimators.trees.tree_format import Tree
from creditbench.metrics.estimate import Floats


class PathContributions:
    """Of one fitted ensemble."""

    def __init__(self, scorer: TreeScorer) -> None:
        self._scorer, trees, widths = scorer, scorer.trees(), scorer.encoder_.widths
        column_of = np.repeat(np.arange(len(widths)), widths)
        by_tree = [sparse.csr_array(_by_leaf(tree, column_of)) for tree in trees]
        self._first_leaves = np.cumsum([0, *(leaves.shape[0] for leaves in by_tree[:-1])])
        self._by_leaf = sparse.vstack(by_tree, "csr")
        self._base = float(sum(tree.value[0] for tree in trees))

    def of(self, X: pd.DataFrame) -> Contributions:
        """On the ensemble's own scale."""
        encoder = self._scorer.encoder_
        leaves = self._scorer.booster_.predict(encoder.transform(X), pred_leaf=True) + self._first_leaves
        starts = np.arange(0, leaves.size + 1, leaves.shape[1])
        reached = sparse.csr_array((np.ones(leaves.size), leaves.ravel(), starts), (len(X), self._by_leaf.shape[0]))
        values = pd.DataFrame((reached @ self._by_leaf).toarray(), X.index, list(encoder.names_))
        return Contributions(values, self._base, self._scorer.scale)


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
