"""Runs: follow and manage the stored studies, start a new run, or judge scores that were made elsewhere."""

from functools import partial

from creditbench.app.panels import history, new_run
from creditbench.app.panels.welcome import welcome
from creditbench.app.widgets import address, state
from creditbench.app.widgets.frame import frame

chosen = frame("Runs")
if not chosen.portfolio:
    welcome(chosen)
panels = {"History": partial(history.history, chosen)} if state.store().runs.all() else {}
address.views(
    "runs",
    {
        **panels,
        "New run": partial(new_run.new_run, chosen.portfolio),
        "Outside scores": partial(new_run.outside_scores, chosen.portfolio),
    },
)
