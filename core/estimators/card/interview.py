"""Putting a scorecard's columns to an LLM: what their names mean, and which way they point."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from creditbench.estimators.card.beliefs import ask_all, ask_beliefs, belief_questions
from creditbench.estimators.card.factors import PriorFactor
from creditbench.estimators.meanings import DRAFTING, Drafting, Drafts
from creditbench.llm.questions import Question
from creditbench.llm.session import LLMSession
from creditbench.options import Options
from creditbench.portfolio.dictionary import Column


class ColumnView(Options):
    """What an LLM makes of one column."""

    meaning: str = ""
    """Its draft of what the name means."""
    direction: float = 0.0
    """From -1 (more is surely safer) to 1 (more is surely riskier)."""
    levels: tuple[tuple[str, float], ...] = ()
    """For categories: each level's risk."""


@dataclass(frozen=True)
class Interview:
    """Asks an LLM about the columns. It sends no applicant's record, and no level that one applicant alone has."""

    session: LLMSession
    columns: Sequence[Column]
    X: pd.DataFrame
    drafting: Drafting

    def questions(self) -> list[Question]:
        """List the calls that `views` makes. A name whose meaning is not drafted yet stands in for that meaning."""
        topics = self._topics(self._factors(self.drafting.cached()))
        return self.drafting.questions() + belief_questions(self.session.settings, *topics)

    def views(self) -> dict[str, ColumnView]:
        """Ask, and return the answers by column name. Raises if any call fails."""
        replies = ask_all(self.session, self.drafting.questions(), DRAFTING)
        factors = self._factors(self.drafting.read(replies))
        beliefs = ask_beliefs(self.session, *self._topics(factors))
        views = {}
        for factor in factors:
            subject = self._subject(factor)
            levels = [(level, risk) for (about, level), risk in beliefs.levels.items() if about == subject]
            direction = beliefs.directions.get(subject, 0.0)
            views[factor.name] = ColumnView(meaning=factor.meaning, direction=direction, levels=levels)
        return views

    def _factors(self, meanings: Drafts) -> list[PriorFactor]:
        factors = [PriorFactor.of(column, self.X[column.name]) for column in self.columns]
        return [factor.replace(meaning=meanings.get(factor.name, "")) for factor in factors]

    def _subject(self, factor: PriorFactor) -> str:
        """What the LLM is told that the factor is."""
        if not factor.meaning:
            return factor.label
        # A sentence needs a plain phrase. A quoted field can keep the name as well, in case the draft is wrong.
        if self.session.settings.abilities.continues_replies:
            return factor.meaning
        return f"{factor.label} ({factor.meaning})"

    def _topics(self, factors: list[PriorFactor]) -> tuple[list[str], list[tuple[str, str]]]:
        """The labels and the levels to ask about."""
        labels = []
        levels = []
        for column, factor in zip(self.columns, factors, strict=True):
            if not factor.has_direction:
                counts = zip(factor.bins.levels, factor.counts, strict=False)
                shared = [level for level, count in counts if count > 1]
                levels += [(self._subject(factor), level) for level in shared]
            elif not column.direction:
                labels.append(self._subject(factor))
        return labels, levels
