"""Adding a portfolio, and looking at a stored one."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.panels import dictionary, projects
from creditbench.app.widgets import address, deletion, intake, state, tables, target, text
from creditbench.app.widgets.drafts import Draft, discard_button
from creditbench.messages import counted
from creditbench.portfolio.building import build_portfolio
from creditbench.portfolio.bundled.catalog import SAMPLES, read_sample
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.groups import all_groupings
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.portfolio.profile import column_summaries, portfolio_verdict
from creditbench.portfolio.sample.target import CAVEATS
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store.portfolios import PortfolioRecord
from creditbench.studies.results.distributions import distribution
from creditbench.workbench.erasure import erase_portfolio

_REMAINS = "what remains of an erased portfolio"
_FIGURES = ["name", "kind", "missing", "mean", "total", "lowest", "highest"]


def remains() -> None:
    """Just after a portfolio is erased: what the store still holds of it, and why."""
    if left := st.session_state.pop(_REMAINS, None):
        text.note("The portfolio is erased, but for the following.")
        text.warn(*left)


def headline(record: PortfolioRecord, loans: SplitPortfolio) -> None:
    """Sum up a portfolio's outcomes, and offer to run or erase it."""
    text.finding(
        portfolio_verdict(loans),
        f"{CAVEATS[loans.schema.meaning] if loans.schema.target else ''} {record.setup.credit}".strip(),
    )
    with st.container(horizontal=True):
        if st.button("Set up a run", type="primary", icon=":material/arrow_forward:"):
            address.go_to("runs", "New run")
        projects.archive_button(record)
        warning = (
            f"This erases “{record.name}” for good: its {counted(record.rows, 'row')}, and its runs, their decisions "
            "and their LLM calls. Frozen versions stay, with their own logs."
        )
        if deletion.confirmed("Delete", warning, "Erase it all", record.id):
            st.session_state[_REMAINS] = erase_portfolio(state.store(), record.id)
            st.cache_resource.clear()
            st.rerun()


def add() -> None:
    """An upload, with its target and the figures to check it by; or a sample."""
    portfolios = state.store().portfolios
    if not (uploaded := intake.upload("A loan file", "portfolio")):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.aside("Or take a sample:")
            for key, title in SAMPLES.items():
                if st.button(title):
                    address.go_to("data", portfolio=portfolios.add(*read_sample(key)))
        projects.restore_form()
        return
    name, raw = uploaded
    draft = Draft.of(f"target {intake.identity_of('portfolio')}")
    if stored := portfolios.holding(raw):
        setup = stored.setup
        text.note(f"These rows are stored already, as “{stored.name}”. Its target can be changed there.")
    else:
        setup = target.target_form(raw.cells, PortfolioSettings(), draft, suggest=True)
    if st.button("Open the stored one" if stored else "Use this file", type="primary"):
        build_portfolio(name, raw, setup)
        key = portfolios.add(name, raw, setup)
        intake.forget("portfolio")
        address.go_to("data", portfolio=key)
    st.subheader("Check it against its source", anchor=False)
    tables.figures(_as_read(id(raw), raw)[0], "uploaded-columns", _FIGURES)


@st.cache_resource(max_entries=2, show_spinner="Adding the columns up")
def _as_read(raw_id: int, _raw: RawTable) -> tuple[pd.DataFrame, RawTable]:
    # Holding the table keeps its id from passing to another.
    return pd.DataFrame(column_summaries(build_portfolio("upload", _raw, PortfolioSettings()))), _raw


def columns(loans: SplitPortfolio) -> None:
    """Each column's figures, and one column's default rates."""
    tables.figures(pd.DataFrame(state.of_loans(column_summaries, loans)), "columns", ["name", "role", *_FIGURES[1:]])
    with text.card("Loans and default rate"):
        if column := st.selectbox("Column", all_groupings(loans.portfolio), width=360):
            table = state.of_loans(distribution, loans, column)
            tables.chart(validation.distribution(table), table, "distribution")


def outcome(record: PortfolioRecord, loans: SplitPortfolio) -> None:
    """Which loans count as bad."""
    setup = loans.schema.setup.with_settled(loans.schema.target)
    draft = dictionary.target_draft(record)
    changed = target.target_form(loans.portfolio.cells, setup, draft)
    with st.container(horizontal=True):
        is_to_be_saved = st.button("Save the target", type="primary")
        discard_button(draft)
    if is_to_be_saved:
        dictionary.save(record, loans, changed, draft)
    if draft.edits:
        text.note("This target is not saved yet. Edits are kept in this browser tab until you save them.")


def rows(loans: SplitPortfolio) -> None:
    """The file's cells, and any lines that were skipped."""
    text.aside(intake.describe(loans.portfolio.layout))
    tables.rows(loans.portfolio.cells, "portfolio rows")
    intake.skipped_lines(loans.portfolio.layout, "stored")
