"""A second click, a second upload or a stale tab changes nothing that was not asked for."""

import pytest

import creditbench
from tests.books import loans, portfolio_of
from tests.screens import opened_at, press, shown_text


@pytest.mark.parametrize(("screen", "caption"), [("runs", "Delete this run"), ("portfolio", "Erase it all")])
def test_a_second_click_deletes_no_second_record(screen, caption):
    for seed in range(2):
        creditbench.run(portfolio_of(loans(60, seed)), scorers="logistic")
    first, second = opened_at(screen), opened_at(screen)
    assert "“table”" in shown_text(first)
    press(first, caption)
    # This page still shows the first record, as a browser does until the first click is answered.
    second.session_state["selected listed"] = second.session_state["selected portfolio"] = "gone"
    press(second, caption)
    assert len(creditbench.runs()) == 1
