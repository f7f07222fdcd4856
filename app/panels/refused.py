"""Refused applicants: giving them to a run, how they differ from the loans, and what the cut-off owes to them."""

from typing import get_args

import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.widgets import intake, state, tables, text
from creditbench.app.widgets.state import kept
from creditbench.lending.policy import Policy
from creditbench.messages import counted
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store.portfolios import PortfolioRecord
from creditbench.studies.refused.comparison import Comparison
from creditbench.studies.refused.inference import USUAL_ODDS, RejectMethod
from creditbench.studies.refused.reading import refused_findings, with_refused
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy
from creditbench.workbench.assumption import odds_caption, odds_table
from creditbench.workbench.model import Model

_METHODS = {"fuzzy": "Fuzzy augmentation", "parcel": "Parcelling"}


def refused_form(
    record: PortfolioRecord, loans: SplitPortfolio, settings: RunSettings
) -> tuple[SplitPortfolio, RunSettings]:
    """The book and the settings of a new run, with any refused applicants that the analyst gives it."""
    key, file = f"refused {record.id}", None
    with st.expander("Refused applicants"):
        if not record.setup.refused_when:
            text.aside(
                "A book of approved loans understates the risk of all who apply. Add those who were refused, or mark "
                "their rows under Data, Sample."
            )
            if not (upload := intake.upload("A file of refused applicants", key, list(loans.portfolio.cells))):
                return loans, settings
            _, file = upload
        settings = _assumption_form(settings, key)
    book = _book(id(loans), id(file), loans, settings, file)[0]
    assert book.refused is not None
    text.note(
        f"Outcomes will be inferred for {counted(len(book.refused), 'refused applicant')}, on the assumption that they "
        f"have {settings.reject_odds or USUAL_ODDS:g} times the odds of default of like approved ones."
    )
    text.warn(*(finding.message for finding in refused_findings(book)))
    return book, settings


def _assumption_form(settings: RunSettings, key: str) -> RunSettings:
    left, right = st.columns(2)
    method = left.selectbox(
        "Infer their outcomes by",
        get_args(RejectMethod),
        format_func=_METHODS.__getitem__,
        help="Fuzzy augmentation counts each as partly bad. Parcelling draws outcomes within bands of scores.",
        **kept(f"{key} method"),
    )
    odds = right.number_input(
        "Their odds of default, as a multiple of like approved applicants'",
        0.01,
        100.0,
        None,
        0.5,
        placeholder=f"{USUAL_ODDS:g}, by default",
        help="The data cannot check this. It is 1 if the old policy knew nothing that the file lacks.",
        **kept(f"{key} odds"),
    )
    return settings.replace(reject_method=method, reject_odds=odds)


@st.cache_resource(max_entries=2, show_spinner="Reading the refused applicants")
def _book(
    loans_id: int, file_id: int, _loans: SplitPortfolio, _settings: RunSettings, _file: RawTable | None
) -> tuple[SplitPortfolio, object]:
    # Holding the loans and the file keeps their ids from passing to others.
    return with_refused(_loans, _settings.split, _file), (_loans, _file)


def comparison(study: StoredStudy) -> None:
    """How the refused differ from the loans, and where no loan resembles them."""
    found = Comparison.required(study)
    text.finding(found.verdict)
    text.warn(*found.warnings)
    by_name = found.tables
    with text.card("By score", "On the training side, by a logistic regression that has learned from the loans alone."):
        tables.chart(lending.refused_by_score(by_name["by_score"]), by_name["by_score"], "refused-by-score")
        tables.figures(by_name["by_score"], None)
    with text.card("By column", "The columns in which the two differ most come first."):
        tables.figures(by_name["by_column"], "refused-by-column")
    with text.card("Where next to no loan resembles them", "Whatever is inferred there is extrapolation."):
        if len(by_name["gaps"]):
            tables.figures(by_name["gaps"], "refused-gaps")
        else:
            text.aside("No column, and no pair of columns, marks out a part of the refused that the loans lack.")


def other_assumptions(model: Model, policy: Policy) -> None:
    """How the cut-off moves with the odds that are assumed for the refused, if the model has learned from any."""
    if len(table := state.of_model(odds_table, model, policy)):
        with text.card("If the refused are better or worse than assumed", "On held-out training rows."):
            text.aside(odds_caption(policy, table))
            tables.chart(lending.cutoff_by_odds(table), table, "cutoff-by-odds")
            tables.figures(table, None)
