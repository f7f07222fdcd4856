"""Promoting a version in the app, and what its Log shows of daily use."""

import pytest

import creditbench
from creditbench.store.store import Store
from tests.books import loans, portfolio_of
from tests.screens import control, go_to, opened_at, press, shown_text, upload
from tests.wording import says


@pytest.mark.slow
def test_a_version_is_promoted_used_by_its_name_and_demoted():
    run = creditbench.run(portfolio_of(), scorers="logistic")
    for cutoff in (0.2, 0.3):
        run.choose_cutoff("logistic", cutoff=cutoff)
        run.freeze("logistic", "personal")
    creditbench.Model("personal@1").promote()
    workbench = opened_at("lend", "Versions", scorer="personal@2")
    control(workbench, "Why").set_value("Minute 12")
    press(workbench, "Make this version live")
    assert Store().promotions.of("personal")[-1]["reason"] == "Minute 12"

    creditbench.Model("personal").score(loans(5))
    go_to(workbench, "lend", "A file", scorer="personal")
    upload(workbench, loans(5).iloc[::-1])
    press(workbench, "Score and log")
    assert says(shown_text(workbench), "scored-before", batch=1, model="personal@2")

    go_to(workbench, "lend", "Versions", scorer="personal")
    press(workbench, "Undo the promotion")
    assert Store().promotions.live("personal") == "personal@1"
