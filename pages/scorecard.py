"""Scorecard: a card's points, its bins, and the grades."""

from functools import partial

from creditbench.app.panels import cards, grades, guesses
from creditbench.app.panels.bin_editor import bin_editor
from creditbench.app.panels.welcome import without_a_model
from creditbench.app.widgets import address, runs
from creditbench.app.widgets.frame import frame
from creditbench.studies.settings import RunSettings

chosen = frame("Scorecard")
if chosen.study:
    runs.status(chosen.study)
if not (model := chosen.model):
    without_a_model(chosen)
panels = {"Points": partial(cards.points, chosen, model)}
if (study := chosen.study_of_model) and not chosen.version:
    if model.tags.has_whole_points:
        panels["Bins"] = partial(bin_editor, study.of_kind(RunSettings), model.scorer)
    if model.tags.starts_from_beliefs:
        panels["The LLM's guesses"] = partial(guesses.confirmation_table, study.of_kind(RunSettings))
address.views("scorecard", {**panels, "Grades": partial(grades.grades, model, study)})
