"""The verdict says what text adds: the AUC with and without it, on the same test rows."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench.metrics.estimate import Estimate
from creditbench.studies.kinds.run import tasks
from creditbench.studies.results.text_value import TextValue
from tests import meaningful_notes
from tests.books import portfolio_of, report_of, study_of
from tests.worded_notes import noted_loans


def test_it_is_the_gain_over_a_run_without_the_text():
    run = creditbench.run(portfolio_of(noted_loans(), text="note"), scorers="logistic,random")
    plain = creditbench.run(portfolio_of(noted_loans()), scorers="logistic")
    summary, study = run.summary(), study_of(run)
    outcomes = study.loans.outcomes(study.loans.test)
    with_it, without = (roc_auc_score(outcomes, study_of(each).scored("logistic").test) for each in (run, plain))
    value = summary["text_value"]
    assert (value["scorer"], value["columns"], value["n"]) == ("logistic", ["note"], len(outcomes))
    assert [value["auc_with"], value["auc_without"]] == pytest.approx([with_it, without])
    assert 0 < value["added_auc_ci"][0] < value["added_auc"] == pytest.approx(with_it - without)
    assert value["verdict"] in summary["verdict"]
    assert f"{with_it:.3f} with 'note' and {without:.3f} without" in value["verdict"]
    assert not tasks(study)
    assert plain.summary()["text_value"] is None


def test_noise_adds_nothing_and_that_is_said():
    summary = creditbench.run(portfolio_of(noted_loans(truthful=0.5), text="note"), scorers="logistic").summary()
    assert summary["text_value"]["added_auc"] == 0
    assert "The text adds nothing that can be seen" in summary["verdict"]
    assert any("'note' is left out of the model" in warning for warning in summary["warnings"])


@pytest.mark.parametrize(
    ("added", "words"),
    [
        (Estimate(0.02, -0.001, 0.04), "The text adds nothing that can be seen."),
        (Estimate(0.02, 0.001, 0.04), "The text adds to the ranking."),
        (Estimate(-0.02, -0.04, -0.001), "The text adds nothing, and makes the ranking worse."),
        (Estimate.undefined("no bad loans"), "What the text adds cannot be measured: no bad loans."),
    ],
)
def test_the_verdict_follows_the_interval(added, words):
    assert str(TextValue("woe", ["note"], [], 100, Estimate(0.7), Estimate(0.68), added).verdict).startswith(words)


@pytest.mark.slow
def test_the_scorer_is_chosen_on_training_rows_and_the_report_repeats_it():
    run = creditbench.run(portfolio_of(noted_loans(), text="note"), scorers="logistic,woe")
    study = study_of(run)
    results = {name: study.scored(name) for name in study.model_names}
    held_out = {name: roc_auc_score(study.loans.outcomes(own.train_rows), own.train) for name, own in results.items()}
    assert run.summary()["text_value"]["scorer"] == max(held_out, key=held_out.get)
    assert "The text adds to the ranking." in report_of(run, "woe")


@pytest.mark.slow
@pytest.mark.parametrize(("scorer", "judged"), [("scorecard", "scorecard"), ("llm", "logistic")])
def test_a_run_without_plain_ml_says_it_too(scorer, judged, endpoint):
    run = creditbench.run(portfolio_of(noted_loans(), text="note"), scorers=scorer, llm_rows=10, **endpoint.options)
    value = run.summary()["text_value"]
    assert value["scorer"] == judged
    assert value["added_auc"] > 0.05


@pytest.mark.slow
def test_refused_applicants_and_tuning_leave_the_gain():
    refused = noted_loans(150, seed=2).drop(columns="default")
    portfolio = portfolio_of(noted_loans(), text="note")
    run = creditbench.run(portfolio, scorers="logistic", rejects=refused, reject_method="parcel", tune=True, trials=2)
    assert run.summary()["text_value"]["added_auc"] > 0.05


@pytest.mark.slow
def test_the_real_encoder_carries_meaning_over_to_new_wording_and_noise_costs_nothing(real_encoder):
    def tested(effect, seed):
        table = meaningful_notes.book(2000, seed, effect)
        return creditbench.run(portfolio_of(table, text="note"), scorers="logistic", **meaningful_notes.SPLIT)

    runs = [tested(effect=1.2, seed=seed) for seed in range(3)]
    book = study_of(runs[0]).loans
    trained, new = (
        set(book.features(rows)["note"].str.split(". ", regex=False).explode()) for rows in (book.train, book.test)
    )
    assert not trained & new
    # One book's gain varies by about 0.03 with the draw of its 600 test loans.
    assert np.mean([run.summary()["text_value"]["added_auc"] for run in runs]) >= 0.08

    values = [tested(effect=0, seed=seed).summary()["text_value"] for seed in (1, 2)]
    assert min(value["added_auc"] for value in values) > -0.005
    assert all("adds nothing" in value["verdict"] for value in values)
