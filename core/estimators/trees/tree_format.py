"""scikit-learn's trees in LightGBM's text format.

Pickles of scikit-learn models break across its versions. This format is stable, and LightGBM predicts and
computes exact tree SHAP values from it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NAN_IS_MISSING, _MISSING_GOES_LEFT = 8, 2


@dataclass(frozen=True)
class Tree:
    """Arrays over the nodes, the root first. A row goes left if its value is at most the threshold."""

    is_leaf: NDArray[np.bool_]
    feature: NDArray[Any]
    threshold: NDArray[Any]
    missing_left: NDArray[Any]
    left: NDArray[Any]
    right: NDArray[Any]
    value: NDArray[Any]
    rows: NDArray[Any]

    def fields(self) -> dict[str, NDArray[Any]]:
        """The tree's lines in LightGBM's format, where splits and leaves are numbered apart."""
        leaf, split = self.is_leaf, ~self.is_leaf
        number = np.where(leaf, -np.cumsum(leaf, dtype=np.int64), np.cumsum(split) - 1)
        rows = np.maximum(np.round(self.rows), 1).astype(np.int64)
        return {
            "num_leaves": np.array([leaf.sum()]),
            "num_cat": np.array([0]),
            "split_feature": self.feature[split],
            "threshold": np.minimum(self.threshold[split], 1e300),
            "decision_type": _NAN_IS_MISSING + _MISSING_GOES_LEFT * self.missing_left[split].astype(int),
            "left_child": number[self.left[split]],
            "right_child": number[self.right[split]],
            "leaf_value": self.value[leaf],
            "leaf_count": rows[leaf],
            "internal_count": rows[split],
        }


def model_text(trees: list[Tree], width: int) -> str:
    """A model whose raw score is the sum of the trees' values."""
    lines = ["tree", "version=v4", "num_class=1", "num_tree_per_iteration=1", "label_index=0"]
    lines += [f"max_feature_idx={width - 1}", "objective=regression"]
    lines += ["feature_names=" + " ".join(f"x{i}" for i in range(width))]
    lines += ["feature_infos=" + " ".join(["none"] * width), ""]
    for index, tree in enumerate(trees):
        fields = (f"{name}={' '.join(map(repr, values.tolist()))}" for name, values in tree.fields().items())
        lines += [f"Tree={index}", *fields, "", ""]
    return "\n".join([*lines, "end of trees", ""])
