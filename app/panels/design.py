"""Designing the sample: exclusions, refused applicants, weights and derived columns."""

import streamlit as st

from creditbench.app.panels import dictionary
from creditbench.app.widgets import tables, text
from creditbench.app.widgets.expressions import named_expressions
from creditbench.portfolio.sample.waterfall import vintages, waterfall
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store.portfolios import PortfolioRecord


def sample_tables(loans: SplitPortfolio, time_column: str | None) -> None:
    """The waterfall and, where there are dates, the default rate of each vintage."""
    left, right = st.columns(2)
    with left:
        tables.figures(waterfall(loans), "waterfall")
    if len(by_vintage := vintages(loans, time_column)):
        with right:
            tables.figures(by_vintage, "vintages")


def sample_form(record: PortfolioRecord, loans: SplitPortfolio) -> None:
    """Edit the sample's design. Each change is stored at once, if the file can be read with it."""
    setup = loans.schema.setup
    sample_tables(loans, loans.schema.time_column())
    text.aside("A performance window and a test period belong to a run, and are set under Runs, New run, More options.")

    st.subheader("Exclusions", anchor=False)
    captions = {"Reason": "Staff loans", "Exclude when": "employer = 'own staff'"}
    if (exclude := named_expressions(setup.exclude, captions, "Add the exclusion", record.id)) != setup.exclude:
        dictionary.save(record, loans, setup.replace(exclude=exclude))

    with st.expander("Rows that are refused applicants", expanded=bool(setup.refused_when)):
        refused_when = st.text_input(
            "Refused when",
            setup.refused_when or "",
            key=f"refused when {record.id} {setup.refused_when}",
            placeholder="decision = 'refused'",
            help="Such rows are no loans. A run infers their outcomes, so that its PDs hold for all who apply.",
        )
        if (refused_when.strip() or None) != setup.refused_when:
            dictionary.save(record, loans, setup.replace(refused_when=refused_when.strip() or None))

    st.subheader("Derived columns", anchor=False, help="They are worked out for new applicants too.")
    captions = {"New column": "burden", "Worked out as": 'instalment / "monthly income"'}
    if (derive := named_expressions(setup.derive, captions, "Add the column", record.id)) != setup.derive:
        dictionary.save(record, loans, setup.with_derived(derive))

    st.subheader("Weights", anchor=False)
    numbers = [column.name for column in loans.schema.columns if column.kind == "number" and not column.expression]
    weight = st.selectbox(
        "Weight column",
        numbers,
        numbers.index(setup.weight_column) if setup.weight_column in numbers else None,
        # With the stored value in its key, a tab that still shows an older one cannot bring that back.
        key=f"weight {record.id} {setup.weight_column}",
        placeholder="None: each row is one loan",
        help="How many loans each row stands for, as when only one good loan in ten was kept.",
        width=400,
    )
    if weight != setup.weight_column:
        dictionary.save(record, loans, setup.replace(weight_column=weight))
