"""Add a portfolio, and review its target, its findings and its dictionary."""

import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import deletion, design, dictionary, intake, state, tables, target, text
from creditbench.portfolio.building import build_portfolio
from creditbench.portfolio.bundled.catalog import SAMPLES, read_sample
from creditbench.portfolio.groups import all_groupings
from creditbench.portfolio.portfolio import Setup
from creditbench.portfolio.profile import portfolio_verdict
from creditbench.portfolio.sample.target import CAVEATS
from creditbench.studies.results.distributions import distribution

store = state.store()
has_any = bool(store.portfolios.all())
heading, choice = st.columns([2, 3], vertical_alignment="bottom")
heading.title("Portfolio", anchor=False)

with st.expander(
    "Add a portfolio", expanded=not has_any, key=f"add {st.session_state.get('upload round', 0)} {has_any}"
):
    if uploaded := intake.upload("A loan file", "portfolio"):
        name, raw = uploaded
        if stored := store.portfolios.holding(raw):
            setup = stored.setup
            text.note(f"These rows are stored already, as “{stored.name}”. Its target can be changed there.")
        else:
            setup = target.target_form(raw.cells, Setup(), name, suggest=True)
        if st.button("Open the stored one" if stored else "Use this file", type="primary"):
            build_portfolio(name, raw, setup)
            intake.forget("portfolio")
            state.go_to("portfolio", portfolio=store.portfolios.add(name, raw, setup))
    else:
        with st.container(horizontal=True):
            for key, title in SAMPLES.items():
                if st.button(title):
                    state.go_to("portfolio", portfolio=store.portfolios.add(*read_sample(key)))
if not has_any or uploaded:
    st.stop()

with choice, st.container(horizontal=True, vertical_alignment="bottom"):
    record = state.select_portfolio()
    warning = f"This erases “{record.name}” for good: its {record.rows:,} rows, and its runs, decisions and LLM calls."
    if deletion.confirmed("Delete", warning, "Erase it all", record.id):
        store.portfolios.erase(record.id)
        st.cache_resource.clear()
        st.rerun()
book = state.book(record)
text.finding(portfolio_verdict(book))
text.aside(" ".join([CAVEATS[book.schema.meaning] if book.schema.target else "", record.setup.credit]))
if st.button("Set up a run", type="primary", icon=":material/arrow_forward:"):
    state.go_to("new_run")

audit, columns, spread, outcome, sample, rows = st.tabs(
    ["Findings", "Dictionary", "Distributions", "Target", "Sample", "Rows"], key="portfolio tab"
)
with audit:
    dictionary.findings(record, book)
with columns:
    dictionary.editor(record, book)
with spread:
    column = st.selectbox("Column", all_groupings(book.portfolio))
    if column:
        table = distribution(book.portfolio, column)
        tables.chart(validation.distribution(table), table, "distribution")
with outcome:
    changed = target.target_form(
        book.portfolio.cells,
        book.schema.setup.with_settled(book.schema.target),
        f"{record.id} {hash(record.setup.model_dump_json())}",
    )
    if st.button("Save the target"):
        dictionary.save(record, book, changed)
with sample:
    design.sample_form(record, book)
with rows:
    text.aside(intake.describe(book.portfolio.layout))
    tables.rows(book.portfolio.cells, "portfolio rows")
    intake.skipped_lines(book.portfolio.layout, "stored")
