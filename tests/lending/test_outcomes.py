"""Later outcomes, joined to the log by id; and monitoring from that log."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench import InputError
from creditbench.app.report.files import as_html
from creditbench.app.report.monitoring import monitoring_paper
from creditbench.messages import Message
from creditbench.store.store import Store
from creditbench.workbench.decision_log import override
from creditbench.workbench.logged import known_outcomes
from tests.books import loans, portfolio_of
from tests.screens import control, opened_at, press, shown_text, upload
from tests.stores import fitted_once
from tests.wording import says

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LATER = loans(200, 1)
APPLICANTS = LATER.drop(columns="default")
OUTCOMES = LATER[["loan_id", "default"]]


@fitted_once
def run():
    fitted = creditbench.run(portfolio_of(loans(600)), scorers="woe")
    fitted.choose_cutoff("woe", cutoff=0.3, refer_band=0.1)
    fitted.freeze("woe", "p").score(APPLICANTS, reasons=False)
    return fitted


@pytest.fixture
def model(run):
    return creditbench.Model("p@1")


def scored():
    return Store().lending.batch(1).assign(default=LATER["default"])


def known(owner="p@1"):
    return known_outcomes(Store(), owner)["bad"].to_dict()


def table(*rows):
    return pd.DataFrame(rows, columns=["loan_id", "default"])


def test_every_row_of_a_file_is_accounted_for(run, cli_json, tmp_path):
    rows = {
        "L1-00000;1": "added",
        " l1-00001 ;0": "added",
        "L1-00001;0": "repeated",
        "L1-00002;0": "conflicting",
        "L1-00002;1": "conflicting",
        "L1-00003;": "blank_outcome",
        "L1-00004;sold": "unreadable_outcome",
        "L9-00000;1": "not_in_log",
        ";1": "no_id",
    }
    (file := tmp_path / "later.csv").write_text("\n".join(["Loan ID;Default", *rows]))
    found = cli_json("outcomes", "p", file, "--key", "loan_id", "--out", tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv")["join_result"].tolist() == list(rows.values())
    assert (found["rows"], found["matched"], found["bad"], found["good"]) == (9, 2, 1, 1)
    assert sum(found["unused"].values()) == 7
    assert found["granted_without_outcome"] == (scored()["decision"][2:] == "approve").sum()
    assert known() == {"L1-00000": 1, "L1-00001": 0}


def test_a_later_file_updates_an_outcome_and_no_file_counts_twice(model):
    first = table(("L1-00000", 0), ("L1-00001", 0))
    model.outcomes(first, key="loan_id")
    later = model.outcomes(table(("L1-00000", 1), ("L1-00002", 0)), key="loan_id")
    assert (later["good_to_bad"], later["added"]) == (1, 1)
    again = model.outcomes(first[::-1], key="loan_id")
    assert (again["file"], again["superseded"], again["unchanged"]) == (None, 1, 1)
    assert known() == {"L1-00000": 1, "L1-00001": 0, "L1-00002": 0}


def test_undoing_a_file_restores_the_earlier_outcomes_and_withdraws_its_packs(model, cli_json):
    model.outcomes(OUTCOMES, key="loan_id")
    before, sound = known(), model.monitor(from_log=True)
    wrong = model.outcomes(OUTCOMES.assign(default=1 - OUTCOMES["default"]), key="loan_id")
    misled = model.monitor(from_log=True)
    assert cli_json("outcomes", "p", "--undo", wrong["file"], "--by", "Risk")["withdrawn_packs"] == [misled["pack"]]
    assert known() == before
    assert model.monitor(from_log=True)["pack"] == sound["pack"]
    assert [file["undone_by"] for file in cli_json("log", "p@1")["outcomes"]] == ["", "Risk"]


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        (table(("X1", 1), ("X2", 0)), {}, "not in the log.*L1-00000"),
        (table(("1.23457E+15", 1)), {}, "last digits"),
        (table(("L1-00000", None)), {}, "outcome is blank"),
        (table(("L1-00000", "current")), {}, "Neither bad nor good: 'current'"),
        (OUTCOMES.rename(columns={"default": "status"}), {}, "--target"),
        (OUTCOMES.rename(columns={"loan_id": "contract"}), {"key": "contract"}, "--log-key"),
        (OUTCOMES, {"bad": "1", "good": "1.0"}, "both bad and good"),
    ],
)
def test_a_file_that_cannot_be_joined_is_refused_with_the_cause(model, file, options, cause):
    with pytest.raises(InputError, match=cause):
        model.outcomes(file, **{"key": "loan_id"} | options)
    assert not known()


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [
        ("status", ["written off", "paid"], {"bad": "Written off"}),
        ("status", ["late", "paid"], {"bad": ["late", "fraud"], "good": ["paid", "current"]}),
        ("repaid", [0, 1], {}),
    ],
)
def test_outcomes_may_be_written_otherwise_than_in_training(model, column, values, options):
    file = pd.DataFrame({"contract": ["L1-00000", "L1-00001"], column: values})
    model.outcomes(file, key="contract", log_key="loan_id", target=column, **options)
    assert known() == {"L1-00000": 1, "L1-00001": 0}


def test_another_column_is_never_taken_for_the_ids_of_earlier_files(model):
    model.outcomes(OUTCOMES[:5], key="loan_id")
    with pytest.raises(InputError, match="--log-key"):
        model.outcomes(OUTCOMES.rename(columns={"loan_id": "customer"}), key="customer")


def test_a_models_rule_reads_the_outcomes():
    book = loans(400)
    book["days_late"] = book.pop("default") * 120
    portfolio = creditbench.load(book, bad_when="days_late >= 90", good_when="days_late < 30")
    fitted = creditbench.run(portfolio, scorers="logistic")
    fitted.score(APPLICANTS[:5], "logistic", reasons=False)
    days = pd.DataFrame({"loan_id": APPLICANTS["loan_id"][:5], "Days late": ["95", "0", "3", "", "#REF"]})
    found = fitted.outcomes(days, "logistic", key="loan_id")
    assert (found["bad"], found["good"]) == (1, 2)
    assert (found["unused"]["blank_outcome"], found["unused"]["unreadable_outcome"]) == (1, 1)
    fitted.outcomes(days.replace("3", "45"), "logistic", key="loan_id")
    assert fitted.monitor(None, "logistic", from_log=True)["performance"]["labelled"] == 2


def test_single_calls_and_forms_get_their_outcomes(model):
    record = APPLICANTS.iloc[0].to_dict()
    model.decide(record | {"loan_id": 4711})
    screen = opened_at("lend", "One applicant", scorer="p@1")
    control(screen, "Reference").set_value("00815")
    press(screen, "Score")
    model.outcomes(table((4711.0, 1), (815.0, 0)), key="loan_id")
    assert known() == {"4711": 1, "00815": 0}
    pack = model.monitor(from_log=True)
    assert (pack["n"], pack["performance"]["labelled"]) == (202, 2)


def test_an_applicant_counts_once_by_the_decision_that_stood(model):
    declined = scored().query("decision == 'decline'").index[:2]
    override(Store(), 1, int(declined[0]), "approve", "A guarantor")
    again = model.score(APPLICANTS.loc[declined].assign(amount=APPLICANTS["amount"].min(), previous_late=0))
    found = model.outcomes(OUTCOMES.loc[declined], key="loan_id")
    model.score(APPLICANTS.loc[declined].assign(term=12, income=9000, amount=3000, previous_late=0))
    pack = model.monitor(from_log=True)
    assert (found["scored_several_times"], pack["n"]) == (2, 200)
    assert pack["performance"]["expected_bad"] == pytest.approx(scored()["pd"][declined[0]] + again["pd"][1])


def test_a_bare_name_covers_every_version_and_a_trial_takes_no_loan(run, model, cli_json):
    model.promote()
    run.choose_cutoff("woe", cutoff=0.9)
    challenger = run.freeze("woe", "p")
    challenger.score(APPLICANTS, reasons=False)
    challenger.promote()
    challenger.score((newer := loans(30, 2)).drop(columns="default"), reasons=False)
    found = creditbench.Model("p").outcomes(pd.concat([LATER, newer]), key="loan_id")
    assert (found["models"], found["matched"]) == (["p@1", "p@2"], 230)
    pack = cli_json("monitor", "p", "--from-log")
    judged = [(each["model"], each["performance"]["labelled"]) for each in (pack, *pack["other_versions"])]
    assert judged == [("p@2", 30), ("p@1", 200)]
    creditbench.Model("p").undo_outcomes(found["file"])
    assert not known("p@1") | known("p@2")


@pytest.mark.parametrize("true_rate", [None, 0.1])
def test_the_pack_equals_that_of_a_file_made_by_hand(run, true_rate):
    run.choose_cutoff("woe", true_default_rate=true_rate)
    model = run.freeze("woe", "q")
    opened = np.repeat(["2025-01-15", "2025-02-15"], 100)
    first = model.score(APPLICANTS.assign(opened=opened)[:120], reasons=False)
    second = model.score(APPLICANTS.rename(columns=str.title).assign(opened=opened).iloc[120:, ::-1], reasons=False)
    is_granted = pd.concat([first["decision"], second["decision"]]).to_numpy() == "approve"
    model.outcomes(OUTCOMES[is_granted], key="loan_id")
    from_log = model.monitor(from_log=True)
    by_hand = model.monitor(LATER.assign(opened=opened, default=LATER["default"].where(is_granted)))
    for part in (
        "n",
        "period",
        "verdict",
        "score_psi",
        "features",
        "bins",
        "approvals",
        "performance",
        "grades",
        "months",
    ):
        assert from_log[part] == by_hand[part], part
    assert from_log["performance"]["labelled"] == is_granted.sum()
    january = model.monitor(from_log=True, until="2025-01-15")
    assert (january["n"], january["period"]) == (100, "2025-01")
    assert january["performance"]["bad"] == LATER["default"][:100][is_granted[:100]].sum()


def test_a_decision_without_an_outcome_is_never_good(model):
    model.score(loans(30, 2).assign(default=0), reasons=False)
    assert model.monitor(from_log=True)["performance"] is None
    model.outcomes(OUTCOMES[:80], key="loan_id")
    pack, first = model.monitor(from_log=True), scored()[:80]
    assert (pack["n"], pack["performance"]["labelled"]) == (230, 80)
    assert pack["performance"]["auc"] == pytest.approx(roc_auc_score(first["default"], first["pd"]))
    declined = first.query("decision == 'decline'")
    assert says(pack["warnings"], "outcome-of-declined", rows=len(declined), bad=declined["default"].sum())


def test_overridden_loans_are_set_against_the_models_own_approvals(model):
    rows = scored()
    groups = {
        "model_approved": rows.query("decision == 'approve'")[1:],
        "decline_approved": rows.query("decision == 'decline'")[:8],
        "referral_approved": rows.query("decision == 'refer'")[:4],
    }
    for row in [*groups["decline_approved"].index, *groups["referral_approved"].index]:
        override(Store(), 1, row, "approve", "Known to us")
    override(Store(), 1, int(rows.query("decision == 'approve'").index[0]), "decline", "A forged payslip")
    model.outcomes(pd.concat(groups.values())[["loan_id", "default"]], key="loan_id")
    pack = model.monitor(from_log=True)
    assert [row["route"] for row in pack["fared"]] == list(groups)
    for row, own in zip(pack["fared"], groups.values(), strict=True):
        interval = binomtest(own["default"].sum(), len(own)).proportion_ci(method="wilson")
        assert (row["logged"], row["n"], row["bad"]) == (len(own), len(own), own["default"].sum())
        assert row["default_rate_ci"] == pytest.approx(list(interval))
        assert row["mean_pd"] == pytest.approx(own["pd"].mean())
    assert says(pack["warnings"], "granted-loans-only", rows=0)
    assert str(Message("route-decline-approved")) in as_html(monitoring_paper(pack, [])).decode()


def test_a_list_of_only_the_defaults_gets_a_warning(model):
    assert says(model.outcomes(OUTCOMES.query("default == 1"), key="loan_id")["warnings"], "only-bad-outcomes")
    assert says(model.monitor(from_log=True)["warnings"], "only-bad-outcomes")


def test_a_period_without_applicants_is_refused(run, cli):
    done = cli("monitor", "p@1", "--from-log", "--until", "2001-01-01")
    assert done.returncode == 2
    assert "no applicant in that period" in done.stderr


def test_outcomes_go_with_their_version(model):
    model.outcomes(OUTCOMES, key="loan_id")
    Store().versions.delete("p@1")
    assert Store().outcomes.of("p@1") == []


@pytest.mark.slow
def test_the_app_joins_outcomes_and_monitors_the_log(run):
    screen = opened_at("lend", "Log", scorer="p@1")
    upload(screen, OUTCOMES)
    press(screen, "Join to the log")
    assert len(known()) == 200
    screen = opened_at("lend", "Monitoring", scorer="p@1")
    press(screen, "Make the pack from the log")
    approved = scored().query("decision == 'approve'")
    assert f"{approved['default'].mean():.1%}" in shown_text(screen)
    press(opened_at("lend", "Log", scorer="p@1"), "Undo this file")
    assert not known()
