"""Trees as steps, with one plain comparison for each split."""

import numpy as np

from creditbench.estimators.encoding import Encoder
from creditbench.estimators.trees.tree_format import Tree
from creditbench.exports.program import Steps
from creditbench.portfolio.expressions.terms import ALWAYS, NEVER, Term, case, constant, first_filled, truth

# SQL Server allows ten CASEs inside one another.
_DEEPEST = 8
# A blank stands in as a number beyond every threshold, on the side that it goes to.
_BEYOND_ALL, _LAST_THRESHOLD = 1e300, 1e30
# LightGBM, which scores all trees, takes any number of this size or less for zero. It also splits there.
_AS_GOOD_AS_ZERO = np.float32(1e-35)
_OPPOSITE = {"le": "gt", "lt": "ge", "ne": "eq", "eq": "ne"}


class Splits:
    """The test for each split of trees over an encoder's columns. `numbers` and `indicators` have their steps."""

    def __init__(self, steps: Steps, encoder: Encoder, numbers: dict[str, Term], indicators: dict[str, Term]) -> None:
        self._steps, self._numbers, self._indicators = steps, numbers, indicators
        self._columns = [
            (name, level if level or name in encoder.levels_ else None)
            for name, width in zip(encoder.names_, encoder.widths, strict=True)
            for level in range(width)
        ]

    def goes_left(self, feature: int, threshold: float, blank_goes_left: bool) -> Term:
        """A comparison of two numbers that are never blank, unless all rows go one way."""
        name, level = self._columns[feature]
        if level is not None:
            if not 0 <= threshold < 1:
                return ALWAYS if threshold >= 1 else NEVER
            return truth("ne", self._indicators[name], level)
        filled = first_filled(self._numbers[name], -_BEYOND_ALL if blank_goes_left else _BEYOND_ALL)
        comparison, bound = _in_double_precision(_clear_of_zero(threshold))
        return truth(comparison, self._steps.named("filled", filled, name), bound)


def _clear_of_zero(threshold: float) -> float:
    """A threshold that sends all the numbers which count as zero the same way as zero."""
    if abs(threshold) > float(_AS_GOOD_AS_ZERO):
        return threshold
    if threshold >= 0:
        return float(_AS_GOOD_AS_ZERO)
    return float(np.nextafter(-_AS_GOOD_AS_ZERO, np.float32(-np.inf)))


def _in_double_precision(threshold: float) -> tuple[str, float]:
    """The comparison that a number passes just when its nearest single-precision number is at most the threshold."""
    if abs(threshold) >= _LAST_THRESHOLD:
        return "le", float(np.sign(threshold)) * _BEYOND_ALL / 10
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    midway = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return "le" if np.float32(midway) == below else "lt", midway


def tree_sum(steps: Steps, trees: list[Tree], splits: Splits) -> Term:
    """The sum of the leaves that a row reaches."""
    return steps.folded("add", [_branch(steps, tree, 0, splits)[0] for tree in trees])


def _branch(steps: Steps, tree: Tree, node: int, splits: Splits) -> tuple[Term, int]:
    """A node's value, and how deeply its cases are nested."""
    if tree.is_leaf[node]:
        return constant(tree.value[node]), 0
    test = splits.goes_left(int(tree.feature[node]), float(tree.threshold[node]), bool(tree.missing_left[node]))
    left, right = (_branch(steps, tree, child[node], splits) for child in (tree.left, tree.right))
    if test in (ALWAYS, NEVER):
        return left if test == ALWAYS else right
    # The deeper side goes last, where it lengthens the same case and does not open another.
    if left[1] > right[1]:
        test, left, right = Term(_OPPOSITE[test.operation], "truth", test.parts), right, left
    term, depth = case([(test, left[0])], right[0]), max(left[1] + 1, right[1])
    if depth >= _DEEPEST:
        return steps.named("branch", term), 0
    return term, depth
