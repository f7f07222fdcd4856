import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.estimators.registry import SCORERS
from creditbench.lending import what_if
from creditbench.lending.policy import Policy
from creditbench.studies.models import credit_model
from creditbench.workbench.decision_log import decision_log
from tests.books import COMMAND, FAULTS, fault, loans, portfolio_of, public_file, study_of, with_cutoff
from tests.fake_endpoint import completion
from tests.stores import fitted_once
from tests.wording import says

ORDINARY = {
    "loan_id": "9007199254740993",
    "income": "3000",
    "amount": "5000",
    "term": "24",
    "previous_late": "0",
    "housing": "own",
}
RISKY = ORDINARY | {"income": "1500", "amount": "9000", "previous_late": "2"}


@fitted_once
def run():
    return with_cutoff(creditbench.run(portfolio_of(), scorers="logistic"))


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_stored_model_gives_its_runs_pds_again(endpoint):
    run = creditbench.run(
        portfolio_of(), scorers=list(SCORERS), calibrate="platt", test_rows=12, training_rows=20, **endpoint.options
    )
    stored = run.predictions()
    applicants = loans().iloc[stored["row"]]
    for name in SCORERS:
        np.testing.assert_allclose(run.score(applicants, name, reasons=False)["pd"], stored[name], atol=1e-12)
        assert run.score(applicants.head(1), name)["pd"][0] == pytest.approx(stored[name][0], abs=1e-12)


@pytest.mark.slow
def test_new_applicants_in_a_new_process_in_any_order_or_dialect(tmp_path):
    run = creditbench.run(
        creditbench.load(public_file("loan_prediction_train.csv"), target="Loan_Status", bad="N"), scorers="lightgbm"
    )
    source = public_file("loan_prediction_test_unlabelled.csv")
    command = [sys.executable, *COMMAND, "score", run.id, source, "--scorer", "lightgbm", "--out", tmp_path / "out.csv"]
    subprocess.run(command, check=True)
    scored, table = pd.read_csv(tmp_path / "out.csv"), pd.read_csv(source)
    assert len(scored) == scored["pd"].count() == 367
    assert list(scored)[:12] == list(table)
    changed = table[table.columns[::-1]].rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    np.testing.assert_allclose(run.score(changed.encode("utf-16"), "lightgbm")["pd"], scored["pd"], atol=1e-12)


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"housing": "boat"}, "housing: unseen category 'boat'"),
        ({"amount": "900000"}, "amount: 900000 is far outside the training range"),
        ({"income": "-5"}, "income: -5 is far outside the training range"),
        ({"income": "ask Ana"}, "income: unreadable value 'ask Ana'"),
        ({"term": ""}, "term: blank, which training never had"),
        ({"housing": " OWN "}, ""),
    ],
)
def test_doubtful_rows_are_flagged_and_referred(run, change, flag):
    scored = run.score(pd.DataFrame([ORDINARY, ORDINARY | change]), "logistic")
    assert scored["flags"].tolist() == ["", flag]
    assert scored["pd"].notna().all()
    assert scored["decision"].tolist() == ["approve", "refer" if flag else "approve"]


def test_a_category_seen_only_in_test_rows_is_scored_and_flagged(run):
    table = loans()
    table.loc[run.predictions()["row"][0], "housing"] = "boat"
    first = creditbench.run(portfolio_of(table), scorers="lightgbm").predictions().iloc[0]
    assert "unseen category 'boat'" in first["flags"]
    assert 0 < first["lightgbm"] < 1


def test_a_missing_column_is_named(run):
    with pytest.raises(InputError, match="lacks the column 'amount'"):
        run.score(loans(5).drop(columns="amount"), "logistic")


def test_a_thousands_mark_is_read_by_the_training_range(run):
    scored = run.score(pd.DataFrame([ORDINARY | {"income": "3.000", "amount": "5.000"}]), "logistic")
    assert scored["pd"][0] == run.score(pd.DataFrame([ORDINARY]), "logistic")["pd"][0]
    assert scored["amount"][0] == "5000"


@pytest.mark.slow
def test_percentages_match_fractions():
    table = loans().assign(rate=np.linspace(0.05, 0.25, 300).round(3))
    percents = table.assign(rate=[f"{100 * rate:.1f}%" for rate in table["rate"]])
    for trained in (table, percents):
        run = creditbench.run(portfolio_of(trained), scorers="logistic")
        np.testing.assert_allclose(run.score(table, "logistic")["pd"], run.score(percents, "logistic")["pd"], atol=1e-6)


def test_the_output_keeps_every_cell_as_text_and_is_logged(run, cli, tmp_path):
    pd.DataFrame([ORDINARY | {"note": "=1+1", "pd": "old"}, RISKY | {"note": "007", "pd": "old"}]).to_csv(
        tmp_path / "in.csv", index=False
    )
    cli("score", run.id, tmp_path / "in.csv", "--scorer", "logistic", "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert written[["loan_id", "note", "pd_input"]].to_numpy().tolist() == [
        ["9007199254740993", "'=1+1", "old"],
        ["9007199254740993", "007", "old"],
    ]
    study = study_of(run)
    (batch,) = decision_log(study.store, study.id).itertuples()
    assert (batch.source, batch.scorer, batch.cutoff) == ("in.csv", "logistic", 0.5)
    assert study.store.lending.batch(batch.batch)["decision"].tolist() == ["approve", "decline"]
    assert (
        "overwritten"
        in cli("score", run.id, tmp_path / "in.csv", "--scorer", "logistic", "--out", tmp_path / "in.csv").stderr
    )


def test_reasons_are_the_largest_contributions_in_plain_words():
    run = with_cutoff(
        creditbench.run(
            portfolio_of(loans(2000), dictionary=b"column,label,unit\nincome,monthly pay,EUR"), scorers="logistic"
        )
    )
    approved, declined = (
        run.score(pd.DataFrame([ORDINARY, RISKY]), "logistic").filter(like="reason").to_numpy().tolist()
    )
    assert not any(approved)
    assert declined[0] == "monthly pay: 1500 EUR"
    assert {"amount: 9000", "previous late: 2"} <= set(declined)
    assert "housing: own" not in declined


def test_a_blank_reads_not_provided():
    table = loans(600).assign(income=lambda t: t["income"].mask((t["default"] == 1) & (t.index % 3 == 0)))
    run = with_cutoff(creditbench.run(portfolio_of(table), scorers="lightgbm"))
    assert "income: not provided" in run.score(pd.DataFrame([RISKY | {"income": ""}]), "lightgbm").iloc[0].tolist()


def test_the_llms_reasons_come_from_replacement_and_no_score_is_no_approval(endpoint):
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="llm", test_rows=4, **endpoint.options))
    endpoint.behave = lambda body, tries: (
        completion("no") if '"income": 3000' in body["messages"][-1]["content"] else None
    )
    failed, declined = run.score(pd.DataFrame([ORDINARY, RISKY | {"income": "1200"}]), "llm").to_dict("records")
    assert np.isnan(failed["pd"])
    assert (failed["decision"], failed["flags"]) == ("refer", "no score")
    assert (declined["decision"], declined["reason_1"]) == ("decline", "income: 1200")


def test_a_counter_offer_is_the_smallest_change_that_is_approved():
    study, policy = study_of(creditbench.run(portfolio_of(loans(2000)), scorers="logistic")), Policy(cutoff=0.25)
    applicant = study.loans.features(study.loans.test[:1]).assign(income=2800.0, amount=14000.0, previous_late=0.0)
    model, training = credit_model(study, "logistic"), study.loans.features(study.loans.train)
    offer = what_if.counter_offers(model, policy, applicant, training)["amount"]
    pds = credit_model(study, "logistic").pds(
        pd.concat([applicant.assign(amount=offer["value"] * factor) for factor in (1, 1.1)])
    )
    assert pds[0] < 0.25 <= pds[1]
    assert offer["value"] < 14000
    assert what_if.counter_offers(model, Policy(cutoff=0.001), applicant, training) == {"amount": None, "term": None}


@pytest.mark.slow
def test_a_constant_or_dropped_column_refers_nobody(cli_json, tmp_path):
    table = loans().dropna().assign(fee=25, channel="branch")
    run = with_cutoff(creditbench.run(portfolio_of(table), scorers="logistic", drop=["housing"]))
    table.head(9).assign(fee=30, channel="web", housing="boat").to_csv(tmp_path / "in.csv", index=False)
    found = cli_json("score", run.id, tmp_path / "in.csv", "--scorer", "logistic", "--out", tmp_path / "out.csv")
    assert found["decisions"]["refer"] == 0
    assert says(found["warnings"][0], "constant-in-training", column="fee")
    assert "9 applicants" in found["warnings"][0]
    without = creditbench.run(portfolio_of(table.drop(columns="housing")), scorers="logistic")
    assert run.predictions()["logistic"].equals(without.predictions()["logistic"])


def test_columns_that_are_not_scored_come_back_unaltered(run):
    passed = {"file_no": ["1.234.567", "12.345"], "paid": ["1.250,50", "7,5"], "code": ["007", "1e5"]}
    scored = run.score(
        pd.DataFrame([ORDINARY, RISKY]).assign(**passed).to_csv(sep=";", index=False).encode(), "logistic"
    )
    assert scored[list(passed)].to_dict("list") == passed


def test_with_a_strict_cut_off_every_decline_names_a_factor():
    run = creditbench.run(fault("percent.csv"), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.05)
    declined = run.score(FAULTS / "percent.applicants.csv", "logistic").query("decision == 'decline'")
    assert len(declined) == 163
    assert declined["reason_1"].str.match("income|utilisation").all()


def test_the_best_value_of_a_factor_is_never_a_reason():
    run = creditbench.run(portfolio_of(loans(2000)), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.05)
    given = run.score(loans(300, 1), "logistic").filter(like="reason").stack()
    assert "previous late: 2" in set(given)
    assert "previous late: 0" not in set(given)


def test_a_counter_offer_is_never_one_that_would_be_referred():
    study = study_of(creditbench.run(portfolio_of(loans(2000)), scorers="logistic"))
    applicant = study.loans.features(study.loans.test[:1]).assign(amount=14000.0, housing="boat")
    offers = what_if.counter_offers(
        credit_model(study, "logistic"), Policy(cutoff=0.5), applicant, study.loans.features(study.loans.train)
    )
    assert offers == {"amount": None, "term": None}
