"""Freezing a model, importing one, and comparing two."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from creditbench.app.panels.promotion import promotion
from creditbench.app.widgets import address, deletion, intake, state, tables, text
from creditbench.app.widgets.applicants import may_question, warn_of_cautions
from creditbench.lending.later_sample import Watch
from creditbench.lending.succession import differences, dropped_rules
from creditbench.messages import Message
from creditbench.models.applicants import ApplicantReading
from creditbench.store.model_files import read_version
from creditbench.workbench import frozen, swaps
from creditbench.workbench.model import Model


def versions(model: Model) -> None:
    """The chosen scorer can be frozen, and the chosen version promoted or deleted."""
    stored = state.store().versions.all()
    if not model.version:
        _freeze(model)
    else:
        text.finding(f"{model.name} is frozen.", "Its model and its policy never change, and it does not need its run.")
        _show(model.encoder_notices())
        warn_of_cautions(model)
        name, _, number = model.name.partition("@")
        # Where the version before it is live, the promotion's card shows the same changes.
        if model.store.versions.last(name, before=int(number)) != model.store.promotions.live(name):
            _show(model.changes())
        promotion(model)
        warning = f"This deletes {model.name} for good, with its logged decisions and its monitoring packs."
        if deletion.confirmed("Delete", warning, "Delete this version", model.name):
            with text.errors_shown_here():
                state.store().versions.delete(model.name)
                st.rerun()
    if stored:
        with text.card("All versions", "To lend by one, choose it as the scorer at the top."):
            table = pd.DataFrame(stored).assign(frozen=lambda versions: pd.to_datetime(versions["frozen"]))
            table["live"] = table["model"].isin(state.store().promotions.all_live()).map({True: "live", False: ""})
            tables.figures(
                table, None, ["model", "live", "scorer", "cutoff", "cutoff_points", "frozen", "portfolio", "run"]
            )
    if len(stored) > 1:
        with text.card("Compare two versions on one file"):
            _compare([version["model"] for version in stored])
    import_form()


def _freeze(model: Model) -> None:
    if equal := frozen.frozen_as(model):
        text.finding(f"This scorer and its policy are frozen as {', '.join(equal)}.")
    else:
        text.finding(
            "This scorer's policy can still change.",
            "Freeze it to get a numbered version that never does. Every decision then names that version.",
        )
    warn_of_cautions(model)
    if model.policy.cutoff is None:
        address.link("Choose a cut-off first", "lend", "Policy")
        return
    with st.form("freeze", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", placeholder="personal", width=300).strip()
        is_submitted = st.form_submit_button("Freeze", type="primary", icon=":material/lock:")
    with text.errors_shown_here():
        last = frozen.last_version(model.store, name)
        # After a double click, the last version is the one that the first click made.
        if last and last.name not in equal:
            _succeed(model, name, last)
        elif is_submitted:
            address.go_to("lend", "Versions", scorer=frozen.freeze_once(model, name))


def _succeed(model: Model, name: str, last: Model) -> None:
    """A name that has a version takes a second step, in which what differs is shown."""
    successor = read_version(state.of_model(Model.document, model))
    if not (changes := differences(read_version(last.document()), successor)):
        text.note(f"No decision would differ from those of {last.name}.")
    else:
        _show([Message("against-version", model=last.name), *changes])
    dropped = dropped_rules(last.policy, model.policy)
    is_agreed = [
        st.checkbox(text.label(f"Drop the rule “{rule.reason}”"), key=f"drop {model.name} {last.name} {place}")
        for place, rule in enumerate(dropped)
    ]
    if st.button("Freeze as the next version", type="primary", disabled=not all(is_agreed)):
        address.go_to("lend", "Versions", scorer=frozen.freeze_once(model, name, [rule.reason for rule in dropped]))


def _show(changes: Sequence[object]) -> None:
    if changes:
        text.note("\n".join(map(str, changes)))


def import_form() -> None:
    """Offer to import a model that was exported as JSON."""
    with st.expander("Import a model"):
        if not (file := intake.kept_file("A model that was exported as JSON", "model")):
            return
        name = st.text_input("Under another name", placeholder="Its own name and number", width=300).strip()
        if st.button("Import", type="primary"):
            with text.errors_shown_here():
                model = frozen.import_version(state.store(), file.data, name or None)
                intake.forget("model")
                address.go_to("lend", "Versions", scorer=model)


def _compare(models: list[str]) -> None:
    left, right = st.columns(2)
    first, second = left.selectbox("First version", models, 1), right.selectbox("Second version", models)
    if not (file := intake.kept_file("The applicants", "swaps")):
        return
    with text.errors_shown_here():
        old, new, sides = state.frozen(first), state.frozen(second), iter(("first", "second"))
        compared = swaps.compare(
            old, new, file.data, ApplicantReading(), Watch(), lambda asking: may_question(asking, next(sides))
        )
        text.finding(compared.verdict)
        text.warn(*compared.warnings)
        tables.figures(compared.sets, None)
        tables.download(compared.applicants, "swaps", "Each applicant's decisions")
