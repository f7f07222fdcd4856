"""What a model expects of an applicant, and which values it never met in training."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from creditbench.binning.regression import FEWEST_LOANS
from creditbench.estimators.blanks import blanks_needed
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.models import ranges
from creditbench.models.flags import Flags
from creditbench.models.texts import SeenTexts
from creditbench.options import Options
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.rare_values import coarse, outer_bounds, outward, rounded_up, shared_texts
from creditbench.portfolio.sample.target import Target
from creditbench.portfolio.split import Rows
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.answers import STEERED, TextQuestion
from creditbench.portfolio.values.numbers import format_number


class Seen(Options):
    """What the training rows held in one scored column."""

    blanks: int
    codes: tuple[int, ...] = ()
    """For numbers: how many had each of the column's special codes. No other figure here counts those rows."""
    levels: tuple[str, ...] = ()
    has_rare_levels: bool = False
    """It also held categories that too few loans share to be listed."""
    bounds: tuple[float, float] | None = None
    """For numbers: the lowest and the highest, rounded outward unless enough loans share them."""
    usual: tuple[float, float, float] | None = None
    """For numbers: the 5th, 50th and 95th percentiles."""
    strays: tuple[int, int] | None = None
    """For numbers: how many were many times smaller than the usual ones, and how many were many times larger."""
    is_whole: bool = False
    is_open: bool = False
    """It holds dates, free text or a text's score, so every applicant may bring a new value."""
    texts: SeenTexts | None = None
    """For a column that a PD rests on as text."""

    @classmethod
    def of(cls, column: Column, values: pd.Series) -> "Seen":
        """Summarize the column's training values."""
        present, blanks = column.quantities(values).dropna(), int(values.isna().sum())
        if column.kind == "category":
            return cls(blanks=blanks, levels=present.unique().tolist())
        if column.kind != "number":
            return cls(blanks=blanks, is_open=True)
        codes = [int((values == code).sum()) for code in column.special_codes]
        if present.empty:
            return cls(blanks=blanks, codes=codes)
        fifth, median, ninety_fifth = coarse(present.quantile([0.05, 0.5, 0.95]), present)
        usual = fifth, median, ninety_fifth
        tiny, huge = ranges.stray_limits(usual)
        return cls(
            blanks=blanks,
            codes=codes,
            bounds=outer_bounds(present),
            usual=usual,
            strays=(present.between(0, tiny, inclusive="neither").sum(), (present > huge).sum()),
            is_whole=not (present % 1 > 0).any(),
        )

    def keeping(self, levels: Collection[str]) -> "Seen":
        """A copy with only these of its categories."""
        kept = [level for level in self.levels if level in levels]
        return self.replace(levels=kept, has_rare_levels=self.has_rare_levels or len(kept) < len(self.levels))

    def rounded(self) -> "Seen":
        """Round figures that were stored exactly, and whose values are not at hand."""
        if self.bounds is None or self.usual is None or self.bounds[0] == self.bounds[1]:
            return self
        low, high = self.bounds
        return self.replace(bounds=outward(low, high), usual=rounded_up(self.usual, high - low))

    @property
    def gaps(self) -> int:
        """How many had a blank or a special code."""
        return self.blanks + sum(self.codes)

    @property
    def is_constant(self) -> bool:
        """Whether all training rows were alike, so that the model has learned nothing from the column."""
        if self.bounds is None:
            different = len(self.levels) + sum(map(bool, (self.blanks, *self.codes)))
            return different <= 1 and not self.is_open and not self.has_rare_levels
        return not self.gaps and self.bounds[0] == self.bounds[1]

    def plausible(self, rows: int, columns: int, doubts_tiny: bool, doubts_huge: bool) -> ranges.Plausible:
        """For one of so many `columns` of numbers. The last two say which stray values are rare enough to doubt."""
        assert self.bounds
        assert self.usual
        (lowest, highest), present = self.bounds, max(rows - self.gaps, 1)
        # A version that was frozen without `strays` goes on referring all that it referred then.
        widest = (highest - lowest) * (ranges.widest_margin(present) if self.strays else ranges.WIDEST_MARGIN)
        low, high = ranges.widened(self.bounds, self.usual, present, columns)
        low, high = max(low, lowest - widest), min(high, highest + widest)
        tiny, huge = ranges.stray_limits(self.usual)
        if doubts_huge:
            high = min(high, huge)
        return ranges.Plausible(
            low,
            high,
            codes=ranges.codes_beyond(self.bounds, low, high),
            tiny_below=tiny if doubts_tiny and tiny > low else 0,
            whole_below=ranges.largest_share(self.usual) if self.is_whole else 0,
        )


class InputRules(Options):
    """How to read an applicant's cells, and what the model knows of their values."""

    columns: tuple[Column, ...]
    """All columns of the training file. Those that are not scored serve monitoring."""
    seen: dict[str, Seen]
    """For each column that is scored or that a rule reads, and each that one of those is derived from."""
    for_rules_only: tuple[str, ...] = ()
    """Those of them on which no PD depends. A blank or a new category in one raises no flag."""
    spellings: dict[str, tuple[str, ...]]
    """The categories of the columns that are needed or protected, or that define the outcome."""
    other_spellings: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """How else the training file wrote the categories of a needed column."""
    target: Target | None
    rows: int
    """The number of training rows."""
    most_blanks: int = 0
    """The first model files hold it. Nothing reads it."""
    is_trimmed: bool = False
    """It holds no value that fewer than five loans share. In the first model files it did."""

    @classmethod
    def of(
        cls, loans: SplitPortfolio, scored: list[str], for_rules: Sequence[str] = (), encoder: str | None = None
    ) -> "InputRules":
        """Make the rules of a model that has learned the `scored` columns from the book, with that text `encoder`."""
        schema, table = loans.schema, loans.portfolio.table
        rows = loans.train if len(loans.train) else loans.reference
        learned = [column.name for column in with_sources(scored, schema.columns)]
        used = with_sources([*scored, *for_rules], schema.columns)
        defining = schema.target.rule.columns if schema.target and schema.target.rule else []
        spelled = with_sources(
            [*scored, *for_rules, *defining, *(column.name for column in schema.protected)], schema.columns
        )
        seen = {column.name: Seen.of(column, table[column.name].iloc[rows]) for column in used}
        for name in set(schema.text_features).intersection(scored):
            seen[name] = seen[name].replace(texts=SeenTexts.of(table[name].iloc[rows], encoder))
        rules = cls(
            columns=schema.columns,
            seen=seen,
            for_rules_only=[column.name for column in used if column.name not in learned],
            other_spellings={c.name: _other_spellings(loans, c) for c in used if c.kind == "category" and not c.term},
            spellings={c.name: table[c.name].cat.categories.tolist() for c in spelled if c.kind == "category"},
            target=schema.target,
            rows=len(rows),
            is_trimmed=True,
        )
        return rules.trimmed(loans.shared_levels)

    def trimmed(self, kept_levels: Callable[[str], Collection[str]]) -> "InputRules":
        """A copy with only the kept categories of each column. Any other is then unseen."""
        rules, needed = self.rounded(), {*self.seen, *self.spellings}
        spellings = {name: kept_levels(name) for name in self.spellings}
        return rules.replace(
            columns=[column if column.name in needed else column.replace(markers=()) for column in self.columns],
            seen={name: seen.keeping(spellings.get(name, ())) for name, seen in rules.seen.items()},
            spellings={name: [s for s in self.spellings[name] if s in kept] for name, kept in spellings.items()},
            other_spellings=self.other_spellings if self.is_trimmed else {},
            is_trimmed=True,
        )

    def rounded(self) -> "InputRules":
        """Round its numbers as `trimmed` does, so that a version and its exports refer the same applicants."""
        if self.is_trimmed:
            return self
        return self.replace(seen={name: seen.rounded() for name, seen in self.seen.items()})

    @property
    def asked(self) -> list[Column]:
        """The columns that an applicant must bring. The derived ones are worked out from them."""
        return [column for column in self.columns if column.name in self.seen and not column.term]

    @property
    def asked_names(self) -> list[str]:
        """The names of `asked`."""
        return [column.name for column in self.asked]

    @cached_property
    def questions(self) -> dict[str, TextQuestion]:
        """For those of `asked` that hold an LLM's answers. An applicant may bring the text in place of the answer."""
        return {column.name: column.question for column in self.asked if column.question}

    @property
    def questioned_texts(self) -> list[str]:
        """The columns that the `questions` are about."""
        return list(dict.fromkeys(question.column for question in self.questions.values()))

    def column(self, name: str) -> Column:
        """Look a column up by its exact name."""
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def texts(self) -> dict[str, SeenTexts]:
        """The columns that a PD rests on as text."""
        return {name: seen.texts for name, seen in self.seen.items() if seen.texts}

    @property
    def encoder(self) -> str | None:
        """The name and revision of the encoder that its texts' scores rest on, if they have any."""
        return next((texts.encoder for texts in self.texts.values()), None)

    def trusting_texts(self) -> "InputRules":
        """A copy that reads texts alike but flags none, and so needs no encoder."""
        return self.replace(seen=self.seen | {name: self.seen[name].replace(texts=None) for name in self.texts})

    def score_name(self, name: str) -> str:
        """What the score of this column of text is called in results and in exports. No column has that name."""
        own = f"{name}_score"
        while own in self._by_name:
            own += "_text"
        return own

    @property
    def watched(self) -> list[str]:
        """The columns whose values can raise a flag: the model has learned something from them."""
        return [name for name, seen in self.seen.items() if not seen.is_constant and name not in self.for_rules_only]

    @cached_property
    def plausible(self) -> dict[str, ranges.Plausible]:
        """The limits of each column of numbers that varied in training, even if only a rule reads it."""
        varied = {name: seen for name, seen in self.seen.items() if not seen.is_constant and not seen.is_open}
        numbers = {name: seen for name, seen in varied.items() if seen.usual}
        scored = max(len(numbers.keys() - set(self.for_rules_only)), 1)
        # The rarest strays are doubted first. A rule's columns come last, so that a new rule changes no other column.
        ends = [
            (name in self.for_rules_only, (seen.strays or (0, 0))[end], name, end)
            for name, seen in numbers.items()
            for end in (0, 1)
        ]
        rows_left, doubted = ranges.SHARE_OF_STRAYS * self.rows, set()
        for _, strays, name, end in sorted(ends):
            if strays <= rows_left:
                rows_left -= strays
                doubted.add((name, end))
        return {
            name: seen.plausible(self.rows, scored, (name, 0) in doubted, (name, 1) in doubted)
            for name, seen in numbers.items()
        }

    @property
    def counted_for_blanks(self) -> list[str]:
        """The columns among which an applicant's blanks are counted: those that they bring, and that a PD rests on."""
        brought = [name for name in self.asked_names if name not in self.for_rules_only]
        return [name for name in brought if not self.seen[name].is_constant] or brought

    @property
    def too_many_blanks(self) -> int:
        """So many blanks refer an applicant: over half, and more than the columns that were blank for most loans.

        A special code counts as a blank here.
        """
        counted = self.counted_for_blanks
        usually_blank = sum(2 * self.seen[name].gaps > self.rows for name in counted)
        return min(len(counted), max(usually_blank, len(counted) // 2) + 1)

    def blank_flag(self, name: str) -> Message | None:
        """The flag for a blank in this column, if too few training rows had one to judge it by."""
        if not (blanks := self.seen[name].blanks):
            return Message("unseen-blank", column=name)
        if blanks < blanks_needed(self.rows):
            return Message("rare-blank", column=name, rows=blanks)
        return None

    def rare_code_flags(self, name: str) -> dict[float, Message]:
        """A flag for each of the column's special codes that too few training rows had to judge it by."""
        codes = zip(self.column(name).special_codes, self.seen[name].codes, strict=True)
        return {
            code: Message("rare-code", column=name, value=format_number(code), rows=rows)
            for code, rows in codes
            if rows < FEWEST_LOANS and name in self.watched
        }

    def quantities(self, X: pd.DataFrame) -> pd.DataFrame:
        """A copy of the table with a blank for each special code."""
        plain = X.copy(deep=False)
        for column in self.columns:
            if column.special_codes and column.name in X:
                plain[column.name] = column.quantities(X[column.name])
        return plain

    def flags(self, X: pd.DataFrame, unreadable: Mapping[str, pd.Series] | None = None, is_past: bool = False) -> Flags:
        """The values whose score is a guess. `unreadable` holds a column's unreadable cells, and NaN for the rest.

        For a text, those are the cells that were too long to be read whole. `is_past` is for the loans of a book.
        """
        raised: list[tuple[Message, Rows]] = []
        watched, plain = set(self.watched), self.quantities(X)
        for column in map(self.column, self.seen):
            values = X[column.name]
            # Numbers that are all there need no closer look for blanks, which takes most of a small batch's time.
            if column.name in watched and (column.kind != "number" or values.hasnans):
                values = values.reset_index(drop=True)
                garbled = (unreadable or {}).get(column.name, pd.Series(np.nan, values.index))
                raised += self._column_flags(column, values, garbled, is_past)
            if column.kind == "number":
                raised += self._range_flags(column, plain[column.name].to_numpy(float))
                for code, flag in self.rare_code_flags(column.name).items():
                    raised.append((flag, np.flatnonzero(values == code)))
        is_mostly_blank = plain[self.counted_for_blanks].isna().sum(axis=1).to_numpy() >= self.too_many_blanks
        return Flags(len(X), tuple(raised)).plus(Message("mostly-blank"), is_mostly_blank)

    def doubted(self, X: pd.DataFrame, flags: Flags) -> pd.DataFrame:
        """For each row and needed column, whether the row's `flags` say that the true value may be another."""
        marks = {name: np.zeros(len(X), dtype=bool) for name in self.seen}
        for flag, rows in flags.raised:
            if flag.code == "mostly-blank":
                for name in self.counted_for_blanks:
                    marks[name][rows] |= self.column(name).quantities(X[name]).isna().to_numpy()[rows]
            # The rest of a text is no less true for an instruction, which must not turn a decline into a referral.
            elif flag.code != "steering-text":
                marks[flag.params["column"]][rows] = True
        for name in self.seen:
            for source in self.column(name).sources:
                marks[name] |= marks[source]
        return pd.DataFrame(marks)

    def _range_flags(self, column: Column, numbers: Floats) -> Iterator[tuple[Message, Rows]]:
        name, is_invalid = column.name, column.is_invalid(numbers)
        for value, rows in _by_number(numbers, is_invalid):
            yield Message("invalid-value", column=name, value=value, valid=column.valid_range), rows
        if name in self.plausible:
            for value, rows in _by_number(numbers, self.plausible[name].excludes(numbers) & ~is_invalid):
                yield Message("far-outside", column=name, value=value), rows

    def _column_flags(
        self, column: Column, values: pd.Series, garbled: pd.Series, is_past: bool
    ) -> Iterator[tuple[Message, Rows]]:
        name, seen = column.name, self.seen[column.name]
        if seen.texts:
            for raised, where in seen.texts.flags(name, values, garbled.notna().to_numpy(), is_past):
                yield raised, np.flatnonzero(where)
        else:
            for cell, rows in _by_value(garbled):
                if cell in STEERED.values():
                    yield Message("steering-text", column=name), rows
                else:
                    yield Message("unreadable-value", column=name, cell=cell), rows
        if flag := self.blank_flag(name):
            yield flag, np.flatnonzero(values.isna() & garbled.isna())
        if column.kind != "number" and not seen.is_open:
            for value, rows in _by_value(values[~values.isin(seen.levels)]):
                yield Message("unseen-category", column=name, value=value), rows


def _other_spellings(loans: SplitPortfolio, column: Column) -> list[str]:
    written = shared_texts(loans.portfolio.text(column.name).iloc[loans.reference])
    return sorted(written - set(loans.portfolio.table[column.name].cat.categories))


def _by_number(numbers: Floats, marked: NDArray[np.bool_]) -> Iterator[tuple[str, Rows]]:
    """Each of the marked numbers in words, with the positions of its rows."""
    if marked.any():
        for value, rows in _by_value(pd.Series(numbers)[marked]):
            yield format_number(float(value)), rows


def _by_value(values: pd.Series) -> Iterator[tuple[str | float, Rows]]:
    """Each value that is not blank, with the labels of its rows."""
    if len(present := values.dropna()):
        for value, positions in present.groupby(present, observed=True).indices.items():
            yield value, present.index.to_numpy()[positions]
