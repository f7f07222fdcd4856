"""Numbers that are a part of the loan's amount or term, as what has been repaid so far is."""

from collections.abc import Sequence

import numpy as np

from creditbench.messages import Message
from creditbench.portfolio.audit.observed import FEWEST_ROWS, Observed, auc, auc_by_chance, rank_correlation
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.values.vocabulary import name_suggests

_MOST_WHOLES = 12
# With interest, all the payments on a loan may come to twice its amount.
_LOWEST_CEILING, _HIGHEST_CEILING = 0.8, 2.0
_HIGHEST_FLOOR = 0.95
_SHARE_NEAR_THE_CEILING = 0.03
_RELATED = 0.3
_BARELY_BEGUN = 0.3
_LOWEST_AUC = 0.6


class Wholes:
    """The scored columns that may be a loan's amount or term. They are few, so a search takes linear time."""

    def __init__(self, scored: Sequence[Observed]) -> None:
        positive = [each for each in scored if each.column.kind == "number" and _is_positive(each)]
        positive.sort(key=lambda each: (not name_suggests(each.name, "amount", "term"), not _is_round(each)))
        self._candidates = positive[:_MOST_WHOLES]
        self._by_part: dict[Observed, list[Observed]] = {}
        self.round = list(filter(_is_round, self._candidates))
        """Round sums were agreed or declared. What accrues on a loan is seldom round."""

    def shares(self, part: Observed) -> list[Observed]:
        """Its share of each column that it is a part of."""
        return [part.over(whole) for whole in self.of(part)]

    def of(self, part: Observed) -> list[Observed]:
        """The amounts and terms that this column is a part of."""
        if part not in self._by_part:
            self._by_part[part] = [whole for whole in self._candidates if _is_part_of(part, whole)]
        return self._by_part[part]


def _is_positive(number: Observed) -> bool:
    return bool(number.distinct > 2 and number.is_filled.mean() >= 0.9 and np.mean(number.filled > 0) >= 0.98)


def _is_round(number: Observed) -> bool:
    return bool(np.mean(number.filled % 5 == 0) >= 0.8)


def _is_part_of(part: Observed, whole: Observed) -> bool:
    """Whether it grows with the whole, and runs up against it whatever the whole's size."""
    if part is whole or part.column.kind != "number" or part.distinct < FEWEST_ROWS:
        return False
    if rank_correlation(part, whole) < _RELATED / 2:
        return False
    share = part.over(whole)
    if not share.varies:
        return False
    floor, ceiling = np.quantile(share.filled, [0.01, 0.995])
    if not 0 <= floor < _HIGHEST_FLOOR or not _LOWEST_CEILING <= ceiling <= _HIGHEST_CEILING:
        return False
    # A ratio of two free quantities thins out towards its highest values, and falls as its divisor grows.
    is_capped = np.mean(share.filled > 0.8 * ceiling) >= _SHARE_NEAR_THE_CEILING
    return bool(is_capped) and abs(rank_correlation(share, whole)) < _RELATED


def tracks_repayment(part: Observed, wholes: Wholes, outcomes: Outcomes) -> Message | None:
    """The evidence, if it is a part of which bad loans have less, and some of them next to none."""
    for share in wholes.shares(part):
        known = outcomes[share.is_filled]
        if (chance := auc_by_chance(known)) > 0.5:
            continue
        area = auc(-share.filled, known)
        if area >= max(_LOWEST_AUC, 0.5 + chance) and np.quantile(share.filled[known == 1], 0.1) <= _BARELY_BEGUN:
            return Message("tracks-repayment", whole=share.whole, auc=area)
    return None
