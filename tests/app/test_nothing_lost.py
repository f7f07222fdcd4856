"""A second click, a second upload or a stale tab changes nothing that was not asked for."""

import pytest

import creditbench
from creditbench.store.store import Store
from tests.books import loans, portfolio_of
from tests.screens import control, drawn, enter, opened_at, press, shown_text, upload


@pytest.mark.parametrize(("screen", "caption"), [("runs", "Delete this run"), ("data", "Erase it all")])
@pytest.mark.slow
def test_a_second_click_deletes_no_second_record(screen, caption):
    for seed in range(2):
        creditbench.run(portfolio_of(loans(60, seed)), scorers="logistic")
    first, second = opened_at(screen), opened_at(screen)
    assert "“table”" in shown_text(first)
    press(first, caption)
    # This page still shows the first record, as a browser does until the first click is answered.
    press(second, caption)
    assert len(creditbench.runs()) == 1


@pytest.mark.slow
def test_the_same_rows_under_a_new_name_keep_their_stored_target():
    creditbench.run(
        portfolio_of(table := loans().dropna().astype({"income": int, "amount": int}), bad="0"), scorers="logistic"
    )
    upload(workbench := opened_at("data", "Add a portfolio"), table, "renamed.csv")
    press(workbench, "Open the stored one")
    assert [record.setup.bad for record in Store().portfolios.all()] == [("0",)]


@pytest.mark.slow
def test_a_stale_tab_does_not_turn_protected_columns_back_on():
    creditbench.run(portfolio_of(include_protected=True), scorers="logistic")
    stale, other = opened_at("data"), opened_at("data")
    enter(other, "Score the protected columns too", False)
    assert not control(drawn(stale), "Score the protected columns too").value
    assert not Store().portfolios.all()[0].setup.include_protected


def test_a_variant_is_replaced_only_after_a_question(stocked):
    Store().variants.save("ours", "The old text.")
    enter(workbench := opened_at("prompts", "Variants"), "Template", "The new text.")
    enter(workbench, "Name", "ours")
    press(workbench, "Save")
    assert "Replace it?" in shown_text(workbench)
    assert Store().variants.template("ours") == "The old text."
    press(workbench, "Replace it")
    assert Store().variants.template("ours") == "The new text."
