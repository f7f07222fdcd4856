"""One table in which the analyst confirms or corrects an LLM's guesses about the columns."""

import streamlit as st

from creditbench.app.widgets import runs, state, tables, text
from creditbench.app.widgets.drafts import TableDraft
from creditbench.portfolio.building import build_portfolio
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.portfolio.split_portfolio import SplitPortfolio, split_and_audit
from creditbench.studies.heritage import for_a_child
from creditbench.studies.jobs import checked_split
from creditbench.studies.refused.reading import beside, refused_findings
from creditbench.studies.results.guesses import DIRECTIONS, confirmed, guess_table, has_scorecard
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy


def confirmation_table(study: StoredStudy[RunSettings]) -> None:
    """Confirming writes the table into the portfolio's dictionary, and fits the run again."""
    sureness = None
    if has_scorecard(study.model_names):
        text.aside("Correct what is wrong, and clear a direction that you are unsure of. A direction is then enforced.")
        sureness = st.column_config.ProgressColumn("How sure", min_value=0, max_value=1, format="percent")
    else:
        text.aside("The LLM scores applicants by these meanings. Correct what is wrong: a wrong one misleads it.")
    guesses = state.derived(guess_table, study)
    edited = TableDraft.of(f"guesses {study.id}").editor(
        guesses,
        height="content",
        disabled=["column", "sureness", "note"],
        column_config={
            "column": st.column_config.TextColumn("Column"),
            "label": st.column_config.TextColumn("Meaning", width=300),
            "direction": st.column_config.SelectboxColumn(
                "Direction", options=["", *DIRECTIONS], format_func=lambda sign: DIRECTIONS.get(str(sign), "")
            ),
            "sureness": sureness,
            "note": st.column_config.TextColumn("Note"),
        },
    )
    tables.download(guesses, "guesses")
    portfolio, settings = study.loans.portfolio, for_a_child(study)
    edits = {name: edit for name, edit in settings.factor_edits.items() if edit != "flip"}
    # The table shows a flipped factor's direction as it now is, so flipping it again would undo that.
    settings = settings.replace(factor_edits=edits)
    setup = confirmed(portfolio.schema.setup, edited)
    loans = state.derived(_loans_with, study, setup.model_dump_json())
    if st.button(
        "Confirm and refit", type="primary", disabled=not runs.agreed(PlannedStudy(study.store, loans, settings), "ok")
    ):
        stored = study.store.portfolios.get(study.record.portfolio_id)
        study.store.portfolios.save_setup(stored.id, confirmed(stored.setup, edited))
        runs.start(loans, settings, f"{portfolio.name} (confirmed)")


def _loans_with(study: StoredStudy, setup: str) -> SplitPortfolio:
    portfolio = study.loans.portfolio
    rebuilt = build_portfolio(
        portfolio.name, portfolio.raw, PortfolioSettings.model_validate_json(setup), portfolio.schema.setup
    )
    if (refused := study.loans.refused) is None:
        return checked_split(rebuilt, study.settings)
    return beside(split_and_audit(rebuilt, study.settings.split), refused, refused_findings(study.loans))
