"""An analyst's expression, cut into steps that nest no deeper than every target allows.

SQL Server allows 10 CASEs inside one another, and Excel 64 functions. Depth is counted here in Excel's levels, and a
CASE counts for at least 6 of them, so that one limit serves both.
"""

from dataclasses import replace

from creditbench.exports.program import Steps
from creditbench.portfolio.expressions.terms import ARITHMETIC, Term

# A part this deep becomes a step. The operation around a shallower one adds at most `_LONGEST_CHAIN` levels.
_DEEPEST_PART = 24
# In a spreadsheet, each branch of a CASE and each operand of a COALESCE opens another level.
_LONGEST_CHAIN = 20
_LEVELS_OF_A_CHOICE, _LEVELS_OF_A_FUNCTION = 6, 4
_PARTS_OF_A_LINK = {"case": 2, "coalesce": 1}


def shallow(steps: Steps, term: Term, about: str) -> Term:
    """An equal term, whose deep parts have become steps. It must read steps, and no input column."""
    return _with_depth(steps, term, about)[0]


def _with_depth(steps: Steps, term: Term, about: str) -> tuple[Term, int]:
    if not term.parts:
        return term, 0
    term = _with_a_short_chain(term)
    parts, depths = [], []
    for part, depth in (_with_depth(steps, part, about) for part in term.parts):
        is_deep = depth >= _DEEPEST_PART
        parts.append(steps.named("inner", part, about) if is_deep else part)
        depths.append(_LEVELS_OF_A_FUNCTION if is_deep else depth)
    return replace(term, parts=tuple(parts)), _own_levels(term) + max(depths)


def _with_a_short_chain(term: Term) -> Term:
    """The rest of a long CASE or COALESCE becomes its last part."""
    if _links(term) <= _LONGEST_CHAIN:
        return term
    kept = _LONGEST_CHAIN * _PARTS_OF_A_LINK[term.operation]
    return replace(term, parts=(*term.parts[:kept], replace(term, parts=term.parts[kept:])))


def _links(term: Term) -> int:
    if term.operation not in _PARTS_OF_A_LINK:
        return 0
    return (len(term.parts) - 1) // _PARTS_OF_A_LINK[term.operation]


def _own_levels(term: Term) -> int:
    if term.operation in _PARTS_OF_A_LINK:
        return max(_links(term), _LEVELS_OF_A_CHOICE)
    return 0 if term.operation in ARITHMETIC else _LEVELS_OF_A_FUNCTION
