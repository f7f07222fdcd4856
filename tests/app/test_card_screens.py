"""Designing a sample and editing a card's bins, on the screens."""

import pytest

import creditbench
from creditbench.store.store import Store
from creditbench.studies.results.cards import whole_card
from tests.books import loans, portfolio_of, study_of
from tests.screens import control, enter, errors, go_to, opened_at, press, shown_text


def editor_of_a_new_run():
    run = creditbench.run(portfolio_of(loans(600)), scorers="woe")
    return run, opened_at("scorecard", "Bins")


@pytest.mark.slow
def test_expressions_are_added_and_removed_and_a_wrong_one_is_not_stored():
    creditbench.run(portfolio_of(), scorers="logistic")
    workbench = opened_at("data", "Sample")
    control(workbench, "Reason").set_value("long loans")
    control(workbench, "Exclude when").set_value("term > 36")
    press(workbench, "Add the exclusion")
    long_loans = (loans()["term"] > 36).sum()
    assert f"long loans,{long_loans},{300 - long_loans}" in shown_text(workbench)
    press(workbench, "Remove it")

    control(workbench, "New column").set_value("burden")
    control(workbench, "Worked out as").set_value("amount / incme")
    control(workbench, "Add the column").click()
    assert "incme" in errors(workbench.run())[0]
    control(workbench, "Worked out as").set_value("amount / income")
    press(workbench, "Add the column")
    assert Store().portfolios.all()[0].setup.derive == {"burden": "amount / income"}
    press(workbench, "Remove it")
    assert Store().portfolios.all()[0].setup == portfolio_of().schema.setup


@pytest.mark.slow
def test_an_edit_is_undone_and_another_is_saved_with_its_parent(work_at_once):
    run, workbench = editor_of_a_new_run()
    before = shown_text(workbench)
    press(workbench, "Drop the factor")
    assert "the analyst dropped it" in shown_text(workbench)
    assert "against the saved card" in shown_text(workbench)
    press(workbench, "Undo")
    assert shown_text(workbench) == before

    enter(workbench, "Factor", "income")
    enter(workbench, "Bins to merge", [0, 1])
    enter(workbench, "Note", "too few loans")
    press(workbench, "Apply")
    press(workbench, "Save as a new run")
    saved = creditbench.Run(creditbench.runs()[0]["run"])
    old, new = (whole_card(study_of(each)).plan_.kept["income"].edges for each in (run, saved))
    assert new == old[1:]
    assert saved.summary()["parent"] == run.id
    assert "too few loans" in shown_text(go_to(workbench, "scorecard"))


@pytest.mark.slow
def test_an_impossible_edit_is_explained_and_changes_nothing():
    _, workbench = editor_of_a_new_run()
    enter(workbench, "Factor", "income")
    enter(workbench, "Bins to merge", [0, 2])
    control(workbench, "Apply").click()
    assert "neighbouring" in errors(workbench.run())[0]
    assert control(workbench, "Undo").disabled
