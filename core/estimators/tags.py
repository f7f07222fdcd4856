"""What a scorer needs and what it can do."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ScorerTags:
    """Callers decide by these, and never by a scorer's name or class.

    The defaults describe a model that learns from outcomes and gives nothing but PDs.
    """

    needs_labels: bool = True
    """If not, an outcome of -1 marks a row as unlabelled."""
    needs_llm: bool = False
    """It asks an LLM, about the columns or about each applicant."""
    asks_about_applicants: bool = False
    """Every score is an LLM call, so it costs time or money and sends the applicant's record.

    Such a scorer is an `LLMScorer`, and a study has at most one.
    """
    explains: bool = False
    """It works out its own contributions. If not, they are found by replacing values and scoring again."""
    has_points: bool = False
    """It is a card, or holds one, that can be read as a table of points."""
    has_whole_points: bool = False
    """It is nothing but a card of whole points, whose bins the analyst can edit."""
    has_trees: bool = False
    """Its PDs come from the leaves of trees, at least in part."""
    is_slow_to_explain: bool = False
    """Its contributions take so long that charts are drawn from fewer applicants."""
    is_yardstick: bool = False
    """It knows nothing about risk, and is there only to hold the others against."""
    is_constant: bool = False
    """It gives everyone one PD, so there is nothing to calibrate."""

    @property
    def starts_from_beliefs(self) -> bool:
        """Whether it asks an LLM about the columns, and then scores without it."""
        return self.needs_llm and not self.asks_about_applicants

    @property
    def blends_card_and_trees(self) -> bool:
        """Whether its points may be only a part of its score."""
        return self.has_points and self.has_trees

    @property
    def learns_risk(self) -> bool:
        """Whether it is a model of its own: no yardstick, and no LLM that reads each applicant."""
        return not self.asks_about_applicants and not self.is_yardstick

    @property
    def has_contributions(self) -> bool:
        """Whether it can say what each column adds to a score, without an LLM call."""
        return self.learns_risk

    @property
    def can_be_frozen(self) -> bool:
        """Whether its stored state is a model that can decide and give reasons on its own."""
        return self.has_contributions
