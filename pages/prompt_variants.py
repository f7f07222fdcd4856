"""Write and keep prompt variants of your own."""

import streamlit as st

from creditbench.app.widgets import forms, state, text
from creditbench.prompts.audit import prompt_warnings
from creditbench.prompts.settings import VARIANTS, PromptSettings
from creditbench.prompts.variants import built_in_template, check_template
from creditbench.studies.settings import RunSettings

st.title("Prompt variants", anchor=False)
text.aside(
    "A variant is the part of the system message that follows the task. It is a Jinja template, run in a sandbox, "
    "and can use columns (label, description, unit, block, direction), guidance, drivers (label, effect) and base_rate."
)
saved = state.store().variants
left, right = st.columns(2)
with left:
    source = st.selectbox("Start from", forms.variants(), 1, forms.variant_name)
    template = st.text_area(
        "Template",
        saved.template(source) or (built_in_template(source) if source in VARIANTS else ""),
        height=260,
        key=f"template {source}",
    )
    name = st.text_input(
        "Name", "" if source in VARIANTS else source, key=f"name {source}", placeholder="our-policy"
    ).strip()
    with st.container(horizontal=True):
        if st.button("Save", type="primary"):
            saved.save(name, template)
            st.toast("Saved. It can now be chosen in a run or an ablation.")
        if source not in VARIANTS and st.button("Delete", help="Runs that used it keep their own copy."):
            saved.delete(source)
            st.rerun()
    check_template(template)
with right:
    record = state.select_portfolio()
    book = state.book(record)
    book.check_usable()
    prompt = PromptSettings(variant=name or "draft", template=template)
    text.messages(state.prompt_preview(record, RunSettings(prompt=prompt)).messages)
    text.warn(*prompt_warnings(book.schema, prompt))
