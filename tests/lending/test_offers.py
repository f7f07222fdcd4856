"""What is said where no counter-offer can be made."""

import numpy as np

import creditbench
from creditbench.workbench import assessment
from creditbench.workbench.model import Model
from tests.books import loans, portfolio_of, study_of, with_cutoff


def test_no_offer_denies_nothing_that_would_be_approved():
    table = (
        loans(600).assign(default=lambda t: (t["amount"] < 4000) ^ (np.arange(600) % 7 == 0)).astype({"default": int})
    )
    study = study_of(with_cutoff(creditbench.run(portfolio_of(table), scorers="logistic"), 0.3))
    model, applicant = Model.of_run(study, "logistic"), study.loans.features(study.loans.test[:1]).assign(amount=2000.0)
    curve = assessment.pd_curve(model, applicant, "amount")
    assert curve.loc[curve["decision"] == "approve", "value"].min() > 2000
    about_the_amount, about_the_term = map(str, assessment.offers(model, applicant))
    assert about_the_amount.startswith("No smaller amount that was tried")
    assert about_the_term.startswith("No other term that was tried")
    without_an_amount = assessment.offers(model, applicant.assign(amount=np.nan))
    assert [message.params["label"] for message in without_an_amount] == ["term"]
