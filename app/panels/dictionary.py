"""Reviewing what was inferred about a portfolio's columns, and overriding it."""

from typing import get_args

import pandas as pd
import streamlit as st

from creditbench.app.widgets import address, state, tables, text
from creditbench.app.widgets.drafts import Draft, TableDraft, discard_button
from creditbench.messages import listing
from creditbench.portfolio.building import build_portfolio
from creditbench.portfolio.dictionary import Kind, Role, dictionary_frame, entries_from_rows, read_dictionary
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.dates import SixDigits
from creditbench.store.portfolios import PortfolioRecord

_HELP = {
    "label": "The plain name that prompts and reasons use.",
    "description": "What it measures, with no hint of risk.",
    "block": "A named group of columns, such as loan.",
    "codes": "1=rent;2=owner",
    "missing": "Values that are codes, and no amounts: -9;99999999",
    "valid_min": "The lowest number that is possible. An applicant with a lower one is never approved.",
    "valid_max": "The highest number that is possible. An applicant with a higher one is never approved.",
}
_CHOICES = {
    "role": get_args(Role),
    "direction": ("+", "-"),
    "kind": get_args(Kind),
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy"),
    "six_digits": get_args(SixDigits),
}


def save(record: PortfolioRecord, loans: SplitPortfolio, setup: PortfolioSettings, *drafts: Draft) -> None:
    """Store a setup if the file can be read with it, and then discard the drafts that went into it."""
    with text.errors_shown_here():
        checked = build_portfolio(record.name, loans.portfolio.raw, setup, record.setup)
        if is_new := checked.schema.setup != record.setup:
            state.store().portfolios.save_setup(record.id, checked.schema.setup)
        for draft in drafts:
            draft.discard()
        if is_new or drafts:
            st.rerun()


def findings(record: PortfolioRecord, loans: SplitPortfolio) -> None:
    """Each finding with its remedies, and each column that is not scored with its reason."""
    setup = loans.schema.setup
    for name in loans.schema.text_features:
        said, remedy = st.columns([4, 1], vertical_alignment="center")
        said.text(f"{name} is scored as text. The first run downloads an encoder, which reads it on this machine.")
        if remedy.button("Turn it off", key=f"text off {name}", width="stretch"):
            save(record, loans, setup.with_entry(name, role=None, kind=None))
    if not loans.schema.findings:
        text.note("The audit found nothing to warn about.")
    for number, finding in enumerate(loans.schema.findings):
        message, remedies = st.columns([4, 1], vertical_alignment="center")
        with message:
            text.warn(finding.message)
        for caption, fields in finding.remedies.items():
            if remedies.button(text.label(caption), key=f"remedy {number} {caption}", width="stretch"):
                save(record, loans, setup.with_entry(finding.column or "", **fields))
    # A column whose finding offers its role back is not listed a second time.
    told = {each.column for each in loans.schema.findings if any("role" in remedy for remedy in each.remedies.values())}
    left_out = [column for column in loans.schema.columns if column not in loans.schema.features]
    if unscored := [column for column in left_out if column.role != "target" and column.name not in told]:
        st.subheader("Not scored", anchor=False)
    for column in unscored:
        reason, remedy = st.columns([4, 1], vertical_alignment="center")
        reason.text(f"{column.name} ({column.role}): {column.reason}")
        caption = "Score it"
        if column.role == "protected":
            caption = "Not protected"
        if column.kind != "date" and remedy.button(caption, key=f"score {column.name}", width="stretch"):
            save(record, loans, setup.with_entry(column.name, role="feature"))
    if loans.schema.protected:
        explanation = "Protected columns are audited either way. Scoring them is unlawful in many places."
        # With the stored value in its key, a tab that still shows an older one cannot bring that back.
        key = f"protected {record.id} {setup.include_protected}"
        wanted = st.toggle("Score the protected columns too", setup.include_protected, key=key, help=explanation)
        if wanted != setup.include_protected:
            save(record, loans, setup.replace(include_protected=wanted))


def _drafts(record: PortfolioRecord) -> tuple[TableDraft, Draft]:
    """Of the dictionary's table, and of the guidance below it."""
    return TableDraft.of(f"dictionary {record.id}"), Draft.of(f"guidance {record.id}")


def target_draft(record: PortfolioRecord) -> Draft:
    """The unsaved edits of what counts as bad."""
    return Draft.of(f"target {record.id}")


def warn_of_unsaved_edits(record: PortfolioRecord) -> None:
    """Warn that a run would not use the portfolio's unsaved edits, if it has any."""
    for part, drafts in {"dictionary": _drafts(record), "target": (target_draft(record),)}.items():
        if any(draft.edits for draft in drafts):
            text.warn(f"The {part} of “{record.name}” has edits that are not saved, so a run would not use them.")
            address.link(f"Save the {part}", "data", part.capitalize())


def editor(record: PortfolioRecord, loans: SplitPortfolio) -> None:
    """The dictionary as a table to edit, download or replace."""
    setup = loans.schema.setup
    stated = dictionary_frame(setup.dictionary)
    shown = stated.copy()
    shown.insert(1, "in effect", pd.Series([f"{column.role}, {column.kind}" for column in loans.schema.columns]))
    config = {name: st.column_config.TextColumn(help=explanation, width=170) for name, explanation in _HELP.items()}
    config |= {name: st.column_config.SelectboxColumn(options=["", *options]) for name, options in _CHOICES.items()}
    config["column"] = st.column_config.TextColumn(pinned=True)
    text.aside(
        "An empty cell means: infer it. A direction of + says that more is riskier. Plain labels help the LLM most."
    )
    cells, advice = _drafts(record)
    edited = cells.editor(shown, column_config=config, disabled=["column", "in effect"])
    guidance = st.text_area(
        "Guidance for the expert prompt",
        placeholder="What your credit team knows about these borrowers.",
        **advice.input("guidance", setup.guidance),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        is_to_be_saved = st.button("Save the dictionary", type="primary")
        discard_button(cells, advice)
        tables.download(stated, "dictionary", "Download it")
    if is_to_be_saved:
        with text.errors_shown_here():
            entries = entries_from_rows(edited.drop(columns="in effect").to_dict("records"))
            save(record, loans, setup.replace(dictionary=entries, guidance=guidance), cells, advice)
    if unsaved := [*(f"{field} of {column}" for column, field in cells.edits), *advice.edits]:
        text.note(f"Not saved yet: {listing(unsaved)}. Edits are kept in this browser tab until you save them.")
    if file := st.file_uploader("Or replace it with a dictionary file", key=cells.key("file")):
        with text.errors_shown_here():
            save(record, loans, setup.replace(dictionary=read_dictionary(file.getvalue())), cells)
