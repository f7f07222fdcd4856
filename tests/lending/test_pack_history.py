"""What a version's monitoring packs add up to: only evidence clears a light."""

import numpy as np
import pytest

import creditbench
from creditbench import InputError
from creditbench.app.report.files import as_html
from creditbench.app.report.validation import validation_paper
from creditbench.lending import review
from creditbench.store.store import Store
from creditbench.workbench.packs import in_order
from creditbench.workbench.validation import validation_of
from tests.books import loans, portfolio_of
from tests.screens import control, opened_at, press, shown_text


@pytest.fixture
def model():
    run = creditbench.run(portfolio_of(loans(1500)), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.3)
    return run.freeze("logistic", "p")


def failing(seed=1):
    """The applicants are as before, but their outcomes have nothing to do with them."""
    return loans(800, seed).assign(default=np.random.default_rng(seed).integers(0, 2, 800))


def stability():
    (check,) = (check for check in validation_of(Store(), "p@1", None).checks if check.topic == "Stability")
    return check


@pytest.mark.slow
def test_a_failure_stands_until_there_is_evidence_on_the_same_question(model):
    red = model.monitor(failing(), period="2025-01")["performance"]
    assert (red["auc_light"], red["calibration_light"]) == ("red", "red")
    model.monitor(loans(40, 2), period="2025-02")
    assert stability().result == "failed"
    latest = model.monitor(loans(800, 3).drop(columns="default"), period="2025-03")
    assert stability().result == "failed"
    assert "the ranking stays red from pack 1" in str(stability().finding)
    assert "stays red" in latest["warnings"][0]
    model.monitor(loans(800, 4), period="2024-12")
    assert stability().result == "failed"
    model.monitor(loans(1500, 5), period="2025-04")
    assert stability().result != "failed"


@pytest.mark.slow
def test_the_same_loans_are_one_pack_under_any_name_order_or_period(model, cli_json, tmp_path):
    first = model.monitor(later := loans(300, 1), period="2025-01")
    model.score(loans(5, 2), reasons=False)
    later.sample(frac=1, random_state=0).to_csv(tmp_path / "copy.csv", index=False)
    again = model.monitor(tmp_path / "copy.csv", period="2025-06")
    assert len(cli_json("log", "p@1")["packs"]) == 1
    assert again["pack"] == first["pack"]
    assert "kept already" in again["warnings"][-1]
    model.withdraw(first["pack"], "The wrong month")
    assert not model.monitor(later, period="2025-06")["kept_already"]


@pytest.mark.slow
def test_a_withdrawn_pack_is_kept_and_shown_and_no_longer_counts(model, cli, cli_json):
    number = model.monitor(failing(), period="2025-01")["pack"]
    assert "needs a reason" in cli("withdraw", "p@1", "--pack", number, "--reason", " ").stderr
    with pytest.raises(InputError, match="has no pack 9"):
        model.withdraw(9, "A slip")
    assert stability().result == "failed"
    cli_json("withdraw", "p@1", "--pack", number, "--reason", "Another <product>", "--by", "desk 2")
    assert model.withdraw(number, "A second thought")["reason"] == "Another <product>"
    assert [pack["withdrawn"] for pack in cli_json("log", "p@1")["packs"]] == ["Another <product>"]
    assert stability().result == "condition"
    assert "withdrawn by desk 2" in str(stability().finding)
    validation = validation_of(Store(), "p@1", None)
    assert validation.ranking["n"].iloc[-1] == 0
    paper = as_html(validation_paper(validation)).decode()
    assert paper.count("Another &lt;product&gt;") == 2
    assert "no monitoring pack yet" not in paper


@pytest.mark.slow
def test_the_screen_shows_a_standing_light_and_withdraws_a_pack(model):
    model.monitor(failing(), period="2025-01")
    model.monitor(loans(40, 2), period="2025-02")
    workbench = opened_at("lend", "Monitoring", scorer="p@1")
    assert "stays red from pack 1" in shown_text(workbench)
    control(workbench, "Why").set_value("A test file")
    press(workbench, "Withdraw this pack")
    assert "Pack 2 (2025-02) was withdrawn" in shown_text(workbench)


def pack(n=1000, score="green", column="green", **performance):
    if performance:
        ranking = {"auc": 0.75, "auc_ci": [0.7, 0.8], "auc_change": 0, "auc_light": "green"}
        calibration = {"default_rate": 0.2, "mean_pd": 0.2, "calibration_gap": 0, "calibration_light": "green"}
        performance = {"labelled": n, "bad": n // 5} | ranking | calibration | performance
    figures = {"n": n, "effective_n": n, "failed": 0, "score_light": score, "performance": performance}
    features = [{"name": "income", "scored": True, "light": column}]
    return {"pack": 1, "period": "2025-01", "verdict": "", "features": features} | figures


RANKS_BADLY = pack(auc=0.6, auc_change=-0.2, auc_light="red")


@pytest.mark.parametrize(
    ("packs", "result"),
    [
        ([pack()], "passed"),
        ([pack(column="red")], "condition"),
        ([pack(score="amber", auc_light="red")], "failed"),
        ([pack(40, "unclear", "unclear")], "condition"),
        ([pack(score="red"), pack(99)], "failed"),
        ([pack(score="red"), pack(100)], "passed"),
        ([pack(score="red"), pack(150, "unclear")], "failed"),
        ([pack(score="red"), pack() | {"effective_n": 60}], "failed"),
        ([pack(score="red"), pack(score="amber")], "condition"),
        ([pack(score="amber"), pack(40)], "condition"),
        ([pack(column="red"), pack(40)], "condition"),
        ([pack(), pack(40, "red")], "failed"),
        ([RANKS_BADLY, pack(bad=29)], "failed"),
        ([RANKS_BADLY, pack(bad=30)], "passed"),
        ([RANKS_BADLY, pack(auc_change=-0.15, auc_ci=[0.55, 0.75], auc_light="amber")], "failed"),
        ([RANKS_BADLY, pack(auc_change=-0.06, auc_light="amber")], "condition"),
        ([pack(calibration_light="red"), pack(calibration_gap=-0.06, calibration_light="amber")], "failed"),
        ([pack(calibration_light="red"), pack(calibration_gap=-0.03, calibration_light="amber")], "condition"),
    ],
)
def test_the_stability_check_follows_the_lights_that_stand(packs, result):
    check = review.stability_check(None, False, packs)
    assert check.result == result
    assert str(check.finding)


@pytest.mark.parametrize(
    ("periods", "order"),
    [
        (["2025-10", "2025-9", "2025-Q1"], [2, 1, 0]),
        (["March", "April", "May"], [0, 1, 2]),
        (["2025 second half", "2025 first half"], [0, 1]),
    ],
)
def test_packs_are_in_the_calendars_order_or_else_as_they_were_made(periods, order):
    packs = [{"pack": number, "period": period} for number, period in enumerate(periods)]
    assert [each["pack"] for each in in_order(packs)] == order
