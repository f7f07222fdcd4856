"""What is wrong with each row of a batch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.messages import Message
from creditbench.portfolio.split import Rows


@dataclass(frozen=True)
class Flags:
    """Each flag with the positions of the rows that it was raised for."""

    size: int
    raised: tuple[tuple[Message, Rows], ...] = ()

    def plus(self, flag: Message, where: NDArray[np.bool_]) -> "Flags":
        """A copy with one more flag on the marked rows."""
        return Flags(self.size, (*self.raised, (flag, np.flatnonzero(where))))

    def any(self) -> NDArray[np.bool_]:
        """Which rows have a flag."""
        flagged = np.zeros(self.size, dtype=bool)
        for _, rows in self.raised:
            flagged[rows] = True
        return flagged

    def count(self, code: str) -> int:
        """How often a flag with this code was raised."""
        return sum(len(rows) for flag, rows in self.raised if flag.code == code)

    def of_row(self, position: int) -> list[Message]:
        """One row's flags."""
        return [flag for flag, rows in self.raised if position in rows]

    def texts(self) -> pd.Series:
        """Each row's flags in words, or an empty text."""
        texts = np.full(self.size, "", dtype=object)
        for flag, rows in self.raised:
            texts[rows] += f"; {flag}"
        return pd.Series(texts, dtype="str").str.removeprefix("; ")
