"""Monitoring packs: making one from the log or a later file, and reading those that a version has kept."""

from typing import Any

import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.panels.handover import paper_buttons
from creditbench.app.report.monitoring import monitoring_paper
from creditbench.app.widgets import forms, intake, tables, text
from creditbench.app.widgets.applicants import ORDERS, applicant_file, progress_bar
from creditbench.app.widgets.state import kept
from creditbench.lending.later_sample import Watch
from creditbench.messages import Message
from creditbench.models.applicants import ApplicantFile
from creditbench.portfolio.sample.target import target_values
from creditbench.workbench.log_watching import LogPart, log_packs
from creditbench.workbench.model import Model
from creditbench.workbench.packs import FARED_COLUMNS, Pack, pack_history, standing, uncleared, withdraw, withdrawals
from creditbench.workbench.watching import monitoring_pack

_COLUMNS_SHOWN, _VALUES_OFFERED = 25, 100


def monitoring(model: Model) -> None:
    """Make and show monitoring packs. A run's scorer shows only its latest pack, which is not kept."""
    slot, answer = f"pack of {model.name}", st.container()
    history = model.store.packs.of(model.owner)
    is_first = not history and slot not in st.session_state
    if model.store.lending.batches(model.owner):
        with st.expander("Check the log", expanded=is_first):
            _from_the_log(model, slot)
    with st.expander("Check a later file", expanded=is_first):
        text.aside("Upload later applicants to see what has drifted. With their outcomes, performance is checked too.")
        if file := applicant_file(model, "monitoring", with_reasons=False):
            watch = _watch(file)
            if st.button("Make the pack", type="primary"):
                with text.errors_shown_here(), progress_bar(model.progress):
                    st.session_state[slot] = monitoring_pack(model, file, watch)
                    st.rerun()
    packs = history[::-1] or list(filter(None, [st.session_state.get(slot)]))
    if not model.version:
        text.aside("Packs are kept as a history only for a frozen version.")
    if not packs:
        return
    with answer:
        stored = _chosen(packs, st.session_state.get(slot))
        pack = Pack.of(stored)
        text.warn(*withdrawals([stored]))
        text.finding(pack.verdict)
        text.warn(*dict.fromkeys([*map(str, uncleared(history)), *pack.warnings]))
        paper_buttons(lambda: monitoring_paper(stored, history), "monitoring-pack")
        if history and not stored["withdrawal"]:
            _withdrawal_form(model, stored["pack"])
    _details(pack, history)
    text.aside(stored["thresholds"])


def _from_the_log(model: Model, slot: str) -> None:
    text.aside("It takes the logged applicants with the PDs that they got, and any outcomes that the Log has.")
    first, second, third, fourth, fifth, sixth = *st.columns(3), *st.columns(3)
    with first:
        since = forms.day("Applicants from", None, "By default, the log's first day.", "log since")
    with second:
        until = forms.day("Up to", None, "By default, the log's last day.", "log until")
    with third:
        months = forms.window_months("log window", "As in the run")
    with fourth:
        as_of = forms.day("Outcomes observed on", None, "By default, the log's last day.", "log as of")
    period = (
        fifth.text_input("File this pack under", placeholder="The latest month", **kept("log period")).strip() or None
    )
    order = sixth.selectbox("Dates", list(ORDERS), None, ORDERS.__getitem__, placeholder="Detect", **kept("log dates"))
    if st.button("Make the pack from the log", type="primary"):
        with text.errors_shown_here(), st.spinner("Reading the log"):
            watch = Watch(window_months=months, as_of=as_of, period=period)
            st.session_state[slot] = log_packs([model], watch, LogPart(since=since, until=until, date_order=order))
            st.rerun()


def _chosen(packs: list[dict[str, Any]], just_made: dict[str, Any] | None) -> dict[str, Any]:
    """At first the one that was just made, or the kept one that it turned out to be."""
    numbers = [pack["pack"] for pack in packs]
    first = numbers.index(just_made["pack"]) if just_made and just_made["pack"] in numbers else 0
    captions = list(map(_caption, packs))
    key = f"pack {len(packs)} {first}"
    chosen = packs[st.selectbox("Pack", range(len(packs)), first, captions.__getitem__, key, width=420)]
    if just_made and just_made["kept_already"] and chosen["pack"] == just_made["pack"] and not chosen["withdrawal"]:
        text.note(Message("pack-kept-already", pack=chosen["pack"], period=chosen["period"]))
    return chosen


def _caption(pack: dict[str, Any]) -> str:
    caption = f"{pack['period']} · {pack['source']}"
    return caption if pack["pack"] is None else f"{pack['pack']} · {caption}"


def _withdrawal_form(model: Model, number: int) -> None:
    with st.popover("Withdraw", key=f"withdraw {number}"), st.form(f"withdrawal {number}", border=False):
        text.aside("For a pack that was made in error. It stays in the history, and no longer counts for the report.")
        reason = st.text_input("Why")
        if st.form_submit_button("Withdraw this pack", type="primary"):
            with text.errors_shown_here():
                withdraw(model.store, model.owner, number, reason)
                st.rerun()


def _watch(file: ApplicantFile) -> Watch:
    cells, (first, second, third) = file.portfolio.cells, st.columns(3)
    dates = [column.name for column in file.portfolio.schema.columns if column.kind == "date"]
    key = intake.identity_of("monitoring")
    time_column = first.selectbox("Report by the month of", dates, None, placeholder="Detect", **kept(f"{key} dates"))
    target = second.selectbox("Outcome column", list(cells), None, placeholder="As in the run", **kept(f"{key} target"))
    values = list(target_values(cells[target]))[:_VALUES_OFFERED] if target else []
    bad = third.multiselect("Counts as bad", values, placeholder="As in the run", **kept(f"{key} bad {target}"))
    with first:
        months = forms.window_months("pack window", "As in the run")
    with second:
        as_of = forms.day("Outcomes as of", None, "By default, the file's latest date.", "pack as of")
    period = third.text_input("File it under", placeholder="The latest month", **kept(f"{key} period")).strip() or None
    return Watch(time_column=time_column, target=target, bad=bad, window_months=months, as_of=as_of, period=period)


def _details(pack: Pack, history: list[dict[str, Any]]) -> None:
    if len(pack.fared):
        with text.card("How overridden loans fared"):
            text.note(pack.fared_verdict)
            tables.figures(pack.fared, "overridden-loans", FARED_COLUMNS)
    left, right = st.columns(2)
    with left, text.card("Drift by column"):
        tables.chart(lending.drift(pack.features.head(_COLUMNS_SHOWN), "name"), pack.features, "drift")
    with right, text.card("Approvals and overrides"):
        tables.figures(pack.approvals, "approval-rates")
        text.aside(pack.overrides)
    if len(pack.moved_bins):
        with text.card("The bins of the columns that moved"):
            tables.figures(pack.moved_bins, "moved-bins")
    if len(pack.grades):
        with text.card("Observed against expected defaults, by grade"):
            tables.chart(lending.observed_and_expected(pack.grades, "grade"), pack.grades, "pack-grades")
            tables.figures(pack.grades, None)
    if len(pack.months):
        with text.card("By vintage"):
            _vintages(pack)
    if len(history) > 1:
        with text.card("History"):
            if len(packs := pack_history(standing(history))):
                tables.chart(lending.gini_over_time(packs, "period", pack.validated_gini), packs, "history")
            tables.figures(pack_history(history), None)


def _vintages(pack: Pack) -> None:
    if len(vintages := pack.vintages):
        left, right = st.columns(2)
        with left:
            tables.chart(lending.observed_and_expected(vintages, "month"), vintages, "vintage-rates")
        with right:
            tables.chart(lending.gini_over_time(vintages, "month", pack.validated_gini), vintages, "vintage-gini")
    figures = ["month", "n", "psi", "light", "approval_rate", "labelled", "loans", "bad", "expected_bad", "gini"]
    tables.figures(pack.months, "months", figures)
