"""Data: add a portfolio, and settle its target, its sample and its dictionary."""

from functools import partial

import streamlit as st

from creditbench.app.panels import design, dictionary, portfolio, projects, questions
from creditbench.app.widgets import address, state
from creditbench.app.widgets.frame import frame
from creditbench.portfolio.split import SplitSettings

record = frame("Data").portfolio
portfolio.remains()
projects.restored()
if not record:
    portfolio.add()
    st.stop()
loans = state.loans(record, SplitSettings())
portfolio.headline(record, loans)
address.views(
    "data",
    {
        "Findings": partial(dictionary.findings, record, loans),
        "Columns": partial(portfolio.columns, loans),
        "Dictionary": partial(dictionary.editor, record, loans),
        "Target": partial(portfolio.outcome, record, loans),
        "Sample": partial(design.sample_form, record, loans),
        "Questions": partial(questions.question_form, record, loans),
        "Rows": partial(portfolio.rows, loans),
        "Add a portfolio": portfolio.add,
    },
)
