"""What a paper is made of, whatever it is written as."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from creditbench.app.figures import figure, readable
from creditbench.app.report.drawing import as_png
from creditbench.app.report.plots import Plot

Style = Literal["heading", "appendix", "plain", "muted", "bullet", "callout", "code"]
_MOST_ROWS = 40


@dataclass(frozen=True)
class Text:
    """A paragraph. An `appendix` is a heading that may open a page."""

    style: Style
    words: str
    opens_a_page: bool = False


@dataclass(frozen=True)
class Table:
    """On a page, a long one is cut short unless it must be `whole`. A workbook always has all of it."""

    title: str
    frame: pd.DataFrame
    whole: bool = False

    @property
    def caption(self) -> str:
        """The title, which says so if rows are left out."""
        if self.whole or len(self.frame) <= _MOST_ROWS:
            return self.title
        return f"{self.title}: the first {_MOST_ROWS} of {len(self.frame):,} rows. The workbook has them all."

    @property
    def titles(self) -> list[str]:
        """The titles of its columns."""
        return [figure(name).title for name in self.frame]

    @property
    def rows(self) -> list[list[str]]:
        """Its rows as text. An interval may move to the next line, but only whole."""
        shown = readable(self.frame if self.whole else self.frame.head(_MOST_ROWS))
        return shown.replace(r"(?<=[\d%]) to (?=[-+\d][\d.,%]*\))", "\u00a0to\u00a0", regex=True).to_numpy().tolist()


@dataclass(frozen=True)
class Chart:
    """One plot, or several side by side."""

    description: str
    plots: tuple[Plot, ...]

    def png(self) -> bytes:
        """Draw the picture. It is not made earlier, because a workbook needs none."""
        return as_png(self.plots)


@dataclass
class Paper:
    """A document's paragraphs, tables and charts, in order. Its methods add to its end."""

    title: str
    subtitle: str
    blocks: list[Text | Table | Chart] = field(default_factory=list)
    sheets: list[Table] = field(default_factory=list)
    """For a workbook only, which has no paragraphs: those that it must not lose, as tables."""

    def say(self, words: object, style: Style = "plain", opens_a_page: bool = False) -> None:
        """Add a paragraph."""
        self.blocks.append(Text(style, str(words), opens_a_page))

    def bullets(self, items: Iterable[object]) -> None:
        """Add a list."""
        for item in items:
            self.say(item, "bullet")

    def table(self, title: str, frame: pd.DataFrame, *columns: str, whole: bool = False) -> None:
        """Add those of the columns that it has, or all. A table without rows is left out."""
        if len(frame):
            self.blocks.append(Table(title, frame[[name for name in columns if name in frame] or list(frame)], whole))

    def chart(self, description: str, *plots: Plot) -> None:
        """Add a chart. The description is for those who cannot see it."""
        self.blocks.append(Chart(description, plots))
