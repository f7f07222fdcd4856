import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench import InputError
from creditbench.lending.drift import performance
from creditbench.metrics.estimate import Estimate
from tests.books import loans, portfolio_of
from tests.stores import fitted_once
from tests.wording import says


@fitted_once
def run():
    return creditbench.run(portfolio_of(loans(3000)), scorers="logistic")


@pytest.mark.parametrize("scorer", ["logistic", "random-forest"])
@pytest.mark.slow
def test_a_planted_shift_turns_red_and_a_random_half_stays_green(scorer):
    table = loans(1000)
    run = creditbench.run(portfolio_of(table), scorers=scorer)
    half = table.sample(frac=0.5, random_state=0)
    found = run.monitor(half, scorer)
    assert {found["score_light"], *(feature["light"] for feature in found["features"])} == {"green"}
    assert found["performance"]["auc"] < 0.9
    shifted = run.monitor(half.assign(income=half["income"] * 0.6, housing="boat"), scorer)
    assert {feature["name"] for feature in shifted["features"] if feature["light"] == "red"} == {"income", "housing"}
    assert shifted["score_light"] == "red"


def test_months_show_when_the_outcomes_stop_following_the_scores(run):
    later = loans(2000, 1).assign(applied=["2025-01-15", "2025-02-15"] * 1000)
    later.loc[1::2, "default"] = np.random.default_rng(0).permutation(later["default"][1::2])
    january, february = run.monitor(later, "logistic")["months"]
    assert (january["month"], february["auc_light"]) == ("2025-01", "red")
    assert january["auc_light"] != "red"
    assert run.monitor(later.drop(columns="default"), "logistic")["performance"] is None


@pytest.mark.parametrize(
    ("rows", "rate", "light"), [(5000, 0.032, "red"), (125, 0.032, "amber"), (5000, 0.016, "green")]
)
def test_rare_defaults_that_double_are_never_green(rows, rate, light):
    outcomes = (np.arange(rows) < round(rate * rows)).astype(np.int8)
    assert performance(outcomes, np.full(rows, 0.015), Estimate(0.7))["calibration_light"] == light


def test_outcomes_written_as_one_and_zero_count_and_the_reading_is_said():
    run = creditbench.run(
        portfolio_of(loans().replace({"default": {0: "paid", 1: "lost"}}), bad="lost"), scorers="logistic"
    )
    found = run.monitor(loans(200, 1), "logistic")
    assert found["performance"]["default_rate"] == loans(200, 1)["default"].mean()
    assert says(found["warnings"][0], "bad-value-assumed", values=["1"], target="default")


def test_a_code_that_meant_good_in_training_is_not_guessed_at():
    run = creditbench.run(portfolio_of(loans().assign(default=lambda t: t["default"] + 1), bad="2"), scorers="logistic")
    with pytest.raises(InputError, match="Say which value is bad"):
        run.monitor(loans(200, 1), "logistic")
    scored = run.score(loans(200, 1), "logistic", reasons=False)
    expected = roc_auc_score(loans(200, 1)["default"], scored["pd"])
    assert run.monitor(loans(200, 1), "logistic", bad=1)["performance"]["auc"] == pytest.approx(expected)


def test_months_are_those_of_the_application_and_not_of_birth(run):
    later = loans(200, 1).assign(date_of_birth=["1980-05-21", "1991-07-30"] * 100, applied="2025-01-15")
    found = run.monitor(later, "logistic")
    assert (found["time_column"], [month["month"] for month in found["months"]]) == ("applied", ["2025-01"])


@pytest.mark.slow
def test_protected_columns_keep_their_bands_and_get_a_psi():
    ages = np.random.default_rng(0).integers(20, 70, 600)
    run = creditbench.run(portfolio_of(loans(600).assign(age=ages)), scorers="logistic")
    found = run.monitor(loans(600, 1).assign(age=np.where(np.arange(600) < 450, ages // 4 + 15, ages)), "logistic")
    bands = [row["group"] for row in found["approvals"] if row["column"] == "age"]
    assert bands == [
        row["group"]
        for row in run.monitor(loans(600).assign(age=ages), "logistic")["approvals"]
        if row["column"] == "age"
    ]
    lights = pd.DataFrame(found["features"]).set_index("name")["light"]
    assert (lights["age"], lights["sex"]) == ("red", "green")
