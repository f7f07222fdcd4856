"""Choosing a language model."""

import streamlit as st

from creditbench.app.widgets import state, text
from creditbench.app.widgets.state import kept
from creditbench.llm.runtimes.endpoint.connection import offered_models, try_connection
from creditbench.llm.settings import DEFAULT_MODEL, ENDPOINT_PRESETS, LIST_PRICES, OPENAI_MODEL, LLMSettings
from creditbench.messages import Message

_LOCAL = "On this machine"


def key_input(url: str, purpose: str) -> None:
    """A field for the key to that address."""
    keys, widget = state.api_keys(), f"key {purpose} {url}"
    st.session_state[widget] = keys.get(url, "")
    st.text_input(
        "API key",
        type="password",
        key=widget,
        on_change=lambda: keys.update({url: st.session_state[widget]}),
        help="Kept in memory, for this address only. Leave it empty to use CREDITBENCH_API_KEY, or none.",
    )


def _model_list(where: str, url: str, chosen: str) -> None:
    """The server's own list, so that a preset cannot go stale unnoticed."""
    slot, widget = f"models at {url}", f"pick at {url}"
    if st.button("List the server's models", icon=":material/list:", type="tertiary"):
        anyone = LLMSettings(model="openai:any", base_url=url)
        st.session_state[slot] = offered_models(anyone, state.api_key(anyone))
    if (offered := st.session_state.get(slot)) is None:
        return
    if not offered:
        text.warn("The server gave no list. Check its address and the key.")
        return
    st.selectbox(
        "The server's models",
        offered,
        None,
        key=widget,
        on_change=lambda: st.session_state.update({f"model {where}": st.session_state[widget] or ""}),
    )
    if chosen and chosen not in offered:
        text.warn(f"The server does not list {chosen}.")


def llm_form() -> LLMSettings:
    """The inputs for a model. Stops the screen while an endpoint has no model's name."""
    left, right = st.columns([1, 2])
    advice = str(Message("stronger-model"))
    where = left.selectbox("Where the model runs", [_LOCAL, *ENDPOINT_PRESETS], help=advice, **kept("llm where"))
    if where == _LOCAL:
        default = DEFAULT_MODEL.removeprefix("local:")
        name = right.text_input(
            "Model", default, help="A Hugging Face id, a folder or a GGUF file.", **kept("local model")
        )
        return LLMSettings(model=f"local:{name.strip()}")
    name = right.text_input("Model", OPENAI_MODEL if where == "OpenAI" else "", **kept(f"model {where}")).strip()
    address, secret, mode = st.columns([2, 2, 1])
    url = address.text_input("Base URL", ENDPOINT_PRESETS[where], **kept(f"url {where}")).strip().rstrip("/")
    with secret:
        key_input(url, "new")
    how = mode.selectbox("Mode", ["json", "likelihood"], help="Likelihood needs log-probabilities.", **kept("llm mode"))
    _model_list(where, url, name)
    listed = LIST_PRICES.get(name, (None, None))
    pace, patience, price_in, price_out, limit = st.columns(5)
    options = {
        "concurrency": pace.number_input("Calls at once", 1, 256, None, placeholder="To suit", **kept("concurrency")),
        "timeout": patience.number_input("Time-out, s", 1, 3600, 60, **kept("timeout")),
        "price_in": price_in.number_input("$ a million in", 0.0, value=listed[0], **kept(f"in {name}")),
        "price_out": price_out.number_input("$ a million out", 0.0, value=listed[1], **kept(f"out {name}")),
        "max_cost": limit.number_input("Cost limit, $", 0.0, value=None, **kept("max cost")),
    }
    if not name:
        text.note("Type the name of a model that this server has.")
        st.stop()
    settings = LLMSettings(model=f"openai:{name}", base_url=url, mode=how, **options)
    if st.button("Test connection", help="Sends one short question with no applicant's data."):
        with text.errors_shown_here():
            text.finding(try_connection(settings, state.api_key(settings)))
    return settings
