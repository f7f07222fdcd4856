"""The report's part on refused applicants."""

from creditbench.lending.report import Note, Table
from creditbench.lending.small_groups import without_small_figures
from creditbench.studies.refused.comparison import Comparison
from creditbench.workbench.assumption import odds_caption, odds_table
from creditbench.workbench.report.subject import Parts, Subject


def in_brief(subject: Subject) -> Parts:
    """For the summary: what the model assumes about them, and where that is extrapolation."""
    if comparison := Comparison.of(subject.study):
        yield from comparison.cautions(subject.model.scorer)


def in_full(subject: Subject) -> Parts:
    """How they differ from the loans, and how the cut-off depends on the assumption."""
    if not (comparison := Comparison.of(subject.study)):
        return
    tables = comparison.tables
    yield Note.of("The refused applicants", "heading")
    yield comparison.verdict
    by_score = without_small_figures(tables["by_score"], "training_loans", "observed_bad_rate")
    yield Table.of("The refused and the loans, by the PD of like loans", by_score)
    yield Table.of("The refused and the loans, by column", tables["by_column"])
    yield Table.of("Where next to no loan resembles the refused", tables["gaps"])
    if len(by_odds := odds_table(subject.model, subject.policy)):
        yield odds_caption(subject.policy, by_odds)
        yield Table.of("The cut-off under other assumptions, on the training rows", by_odds)
