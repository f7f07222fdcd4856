"""A scored file as it is handed back and logged."""

from collections.abc import Sequence

import pandas as pd

from creditbench.lending.decisions import Decisions
from creditbench.lending.offers import OFFER_COLUMNS
from creditbench.lending.policy import COUNTER_OFFER, DECISIONS
from creditbench.messages import Message, paragraph
from creditbench.models.applicants import ApplicantFile
from creditbench.models.scored_columns import with_results
from creditbench.models.text_scores import NO_TEXT
from creditbench.portfolio.values.cells import Cells

_DECIMALS = {"pd": 4, "score": 1, "expected_loss": 2}


def scored_file(file: ApplicantFile, decisions: Decisions, model: str) -> pd.DataFrame:
    """The file's rows and columns, followed by the results and the name of the model that gave them."""
    return with_results(_inputs(file), decisions.table().assign(model=model))


def file_warnings(file: ApplicantFile) -> list[str]:
    """List what was skipped or guessed in reading the file."""
    return [finding.message for finding in file.portfolio.schema.findings]


def decision_counts(table: pd.DataFrame) -> dict[str, int]:
    """Count a scored file's approvals, referrals and declines, and its counter-offers if it has offers."""
    decisions = (*DECISIONS, COUNTER_OFFER) if set(OFFER_COLUMNS) <= set(table) else DECISIONS
    return {decision: int((table["decision"] == decision).sum()) for decision in decisions}


def batch_verdict(table: pd.DataFrame, cutoff: float | None, in_points: Sequence[Message] = ()) -> Message:
    """The headline of a scored file. A counter-offer is an approval, and `in_points` gives the cut-off that way."""
    counts = decision_counts(table)
    if pd.isna(cutoff):
        return Message("batch-without-cutoff", rows=len(table), **counts)
    flagged = int(((table["flags"] != "") & (table["decision"] == "refer")).sum())
    countered = counts.pop(COUNTER_OFFER, 0)
    counts["approve"] += countered
    sentences = [Message("batch", rows=len(table), flagged=flagged, cutoff=cutoff, **counts), *in_points]
    if countered:
        sentences.append(Message("batch-counter-offers", count=countered))
    return paragraph(sentences)


def _inputs(file: ApplicantFile) -> pd.DataFrame:
    """The cells as they came, except that the decimal commas of scored numbers become points."""
    cells = file.portfolio.cells.copy()
    for column in file.portfolio.schema.columns:
        name = file.file_names[column.name]
        if column.name in file.applicants.X and column.decimal == ",":
            rewrite = cells[name].str.contains("[.,]") & Cells(cells[name]).read(column)[0].notna()
            cells[name] = cells[name].mask(
                rewrite, cells[name].str.replace(r"\.(\d{3})", r"\1", regex=True).str.replace(",", ".")
            )
    return cells


def results_first(table: pd.DataFrame) -> pd.DataFrame:
    """Move the results to the front, because a screen's last columns are out of sight.

    The code that tells an export of a blank text is shown as a blank.
    """
    first, *inputs = table.columns[: table.columns.get_loc("pd")]
    foremost = ("pd", "grade", "decision", "final_decision", *OFFER_COLUMNS)
    leading = [name for name in foremost if name in table and name not in inputs]
    results = table.columns.drop([first, *inputs, *leading], errors="ignore")
    shown = table[list(dict.fromkeys([first, *leading, *results, *inputs]))].round(_DECIMALS)
    for name in shown[results].select_dtypes(float):
        shown[name] = shown[name].mask(shown[name] == NO_TEXT)
    return shown
