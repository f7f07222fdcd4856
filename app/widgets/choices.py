"""What this browser tab has chosen: the portfolio, the run, the scorer or version, and the batch.

The choices are kept here alone. Every box shows them, and the address mirrors them.
"""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from creditbench.app.widgets import text
from creditbench.store.versions import is_version

# Each choice, with those that lapse when it changes. `scorer` may name a frozen version. `listed` is a study that
# History has open and the head of the page cannot show, such as an ablation.
_LAPSING = {
    "portfolio": ("run", "ablation", "curve", "listed", "batch"),
    "run": ("listed", "batch"),
    "scorer": ("listed", "batch"),
    "batch": (),
    "ablation": (),
    "curve": (),
    "listed": (),
}
_LINKED = "choices that came by a link"
_DEAD_LINKS = "links that lead nowhere"


def _held() -> dict[str, str | None]:
    return st.session_state.setdefault("choices", {})


def chosen(what: str) -> str | None:
    """The current choice of that kind, or None if there is none yet."""
    return _held().get(what)


def choose(**choices: str | None) -> None:
    """Make these choices, and let those lapse that depended on the old ones. None forgets one."""
    _change(choices)
    mirror()


def _change(choices: Mapping[str, str | None]) -> None:
    held = _held()
    changed = {what for what, key in choices.items() if key != held.get(what)}
    lapsed = [other for what in changed for other in _LAPSING[what]]
    # A scorer's name means the same in another run. A version would bring its own run back.
    if changed & {"portfolio", "run"} and is_version(held.get("scorer") or ""):
        lapsed.append("scorer")
    held.update({**dict.fromkeys(lapsed), **choices})


def settle(**choices: str | None) -> None:
    """Fill in what follows from the other choices. Nothing lapses, and the address waits for `mirror`."""
    _held().update(choices)


def read_address() -> None:
    """Take up what a link, a bookmark or the Back button has put in the address."""
    named = {what: st.query_params[what] for what in _LAPSING if st.query_params.get(what)}
    st.session_state[_LINKED] = {what: key for what, key in named.items() if key != chosen(what)}
    _change(named)


def mirrored(address: Mapping[str, str]) -> dict[str, str]:
    """Those parameters of an address, with the choices in them."""
    return {what: key for what, key in {**address, **_held()}.items() if key}


def mirror() -> None:
    """Write the choices into the address, all at once, since each writing is a step in the browser's history."""
    address = st.query_params.to_dict()
    if mirrored(address) != address:
        st.query_params.from_dict(mirrored(address))


def selector(what: str, caption: str, names: Mapping[str, str], usual: str | None = None, **options: Any) -> str:
    """The box for a choice, to be followed by `publish`.

    Unless one of the `names` is chosen, the `usual` one becomes the choice, or else the first.
    """
    current = chosen(what)
    if current is None or current not in names:
        if what in st.session_state[_LINKED]:
            problem = f"The link names the {what} “{current}”, which is not there. You are looking at another."
            st.session_state.setdefault(_DEAD_LINKS, []).append(problem)
        current = usual if usual is not None and usual in names else next(iter(names))
    settle(**{what: current})
    box(caption, names, current, lambda picked: choose(**{what: picked}), **options)
    return current


def publish() -> None:
    """After a row of selectors: mirror them, and say so if a link asked for something else."""
    mirror()
    text.warn(*st.session_state.pop(_DEAD_LINKS, []))


def box(
    caption: str, names: Mapping[str, str], current: str | None, on_pick: Callable[[str], None], **options: Any
) -> None:
    """A box that shows `current`, and remembers nothing itself."""
    key = f"box of {caption}"

    def picked() -> None:
        # After a renaming, the browser may send a caption that is no longer listed.
        if st.session_state[key] in names:
            on_pick(st.session_state[key])

    st.session_state[key] = current
    st.selectbox(caption, list(names), format_func=names.__getitem__, key=key, on_change=picked, **options)
