"""Writing and keeping prompt variants of one's own."""

import streamlit as st

from creditbench.app.widgets import deletion, forms, state, text
from creditbench.app.widgets.drafts import Draft
from creditbench.app.widgets.state import kept
from creditbench.portfolio.split import SplitSettings
from creditbench.prompts.audit import prompt_warnings
from creditbench.prompts.prompt import transcript
from creditbench.prompts.settings import VARIANTS, PromptSettings
from creditbench.prompts.variants import built_in_template, check_template
from creditbench.store.portfolios import PortfolioRecord
from creditbench.studies.settings import RunSettings

_TO_REPLACE = "variant to replace"


def variants(record: PortfolioRecord) -> None:
    """A template beside the prompt that it gives. Edits are kept in this browser tab until they are saved."""
    text.aside(
        "A variant is the part of the system message that follows the task. It is a Jinja template, run in a sandbox. "
        "It can use columns (label, description, unit, block, direction), guidance, drivers (label, effect) and "
        "base_rate."
    )
    saved, (left, right) = state.store().variants, st.columns(2, border=True)
    with left:
        source = st.selectbox("Start from", forms.variants(), 1, forms.variant_name, **kept("variant source"))
        start = built_in_template(source) if source in VARIANTS else saved.template(source)
        draft = Draft.of(f"variant {source}")
        template = st.text_area("Template", height=260, **draft.input("template", start))
        own_name = "" if source in VARIANTS else source
        name = st.text_input("Name", placeholder="our-policy", **draft.input("name", own_name)).strip()
        _save_or_delete(source, name, template)
        check_template(template)
    with right:
        st.subheader("The prompt that it gives", anchor=False)
        loans = state.loans(record, SplitSettings())
        loans.check_usable()
        prompt = PromptSettings(variant=name or "draft", template=template)
        text.prompt(transcript(state.prompt_preview(record, RunSettings(prompt=prompt)).messages))
        text.warn(*prompt_warnings(loans.schema, prompt))


def _save_or_delete(source: str, name: str, template: str) -> None:
    saved = state.store().variants
    with st.container(horizontal=True):
        if st.button("Save", type="primary"):
            if saved.all().get(name, template) == template:
                _save(name, template)
            else:
                st.session_state[_TO_REPLACE] = name
        warning = f"This deletes the variant “{source}”. Runs that used it keep their own copy."
        if source not in VARIANTS and deletion.confirmed("Delete", warning, "Delete this variant", source):
            saved.delete(source)
            st.rerun()
    if st.session_state.get(_TO_REPLACE) == name:
        text.warn(f"There is a variant named “{name}” already, with another text. Replace it?")
        with st.container(horizontal=True):
            if st.button("Replace it"):
                _save(name, template)
                st.rerun()
            st.button("Keep the old one", on_click=st.session_state.pop, args=(_TO_REPLACE, None))


def _save(name: str, template: str) -> None:
    state.store().variants.save(name, template)
    st.session_state.pop(_TO_REPLACE, None)
    st.toast("Saved. It can now be chosen in a run or an ablation.")
