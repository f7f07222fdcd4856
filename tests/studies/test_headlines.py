"""Each headline follows from the table under it."""

import creditbench
from creditbench.app.figures import shown
from creditbench.app.report import validation_report
from creditbench.metrics.estimate import Estimate
from tests.books import portfolio_of, study_of


def test_an_eighth_is_shown_as_twelve_and_a_half_percent():
    run = creditbench.run(portfolio_of(), scorers="logistic")
    run.choose_cutoff("logistic", gain=0.125)
    assert "a gain of 12.5%" in validation_report(study_of(run))
    assert shown("approval_rate", Estimate(1 / 8)) == "12.5%"
