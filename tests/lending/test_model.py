"""A run's scorer and its frozen version are one model at work."""

import pandas as pd
import pytest

import creditbench
from creditbench.lending.decisions import CODE_COLUMNS, REASON_COLUMNS
from creditbench.workbench import model as model_module
from creditbench.workbench.model import Model
from tests.books import loans, portfolio_of, study_of

RESULTS = ["decision", "grade", *REASON_COLUMNS, *CODE_COLUMNS]


@pytest.mark.parametrize("scorer", ["woe", "scorecard", "logistic"])
@pytest.mark.slow
def test_one_applicant_gets_the_reasons_of_a_batch_before_and_after_freezing(scorer, endpoint):
    run = creditbench.run(portfolio_of(loans(600)), scorers=scorer, **endpoint.options)
    run.choose_cutoff(scorer, cutoff=0.2, reason={"amount": "{value} is too much"})
    applicants = loans(40, seed=1)
    batch = run.score(applicants, scorer)[RESULTS]
    assert batch["reason_2"].nunique() > 2
    for model in (Model.of_run(study_of(run), scorer), run.freeze(scorer, "personal")):
        one_by_one = pd.DataFrame(map(model.decide, applicants.to_dict("records")))
        pd.testing.assert_frame_equal(one_by_one[RESULTS], batch)


def test_only_the_policy_of_a_runs_scorer_can_change():
    run = creditbench.run(portfolio_of(), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=1)
    model = Model.of_run(study_of(run), "logistic")
    version = run.freeze("logistic", "personal")
    applicant = loans(1).iloc[0].to_dict()
    assert model.decide(applicant)["decision"] == "approve"

    strict = model.policy.replace(cutoff=0)
    model.save_policy(strict)
    with pytest.raises(creditbench.InputError, match="frozen"):
        version.save_policy(strict)
    assert model.decide(applicant)["decision"] == "decline"
    assert version.decide(applicant)["decision"] == "approve"


def test_a_runs_baseline_is_worked_out_only_when_it_is_needed(monkeypatch):
    run = creditbench.run(portfolio_of(), scorers="logistic")
    asked = []
    baseline_of = model_module.baseline_of
    monkeypatch.setattr(model_module, "baseline_of", lambda *parts: asked.append(parts) or baseline_of(*parts))
    run.choose_cutoff("logistic", cutoff=0.2)
    run.score(loans(5), "logistic")
    assert not asked
    run.monitor(loans(50), "logistic")
    assert len(asked) == 1
