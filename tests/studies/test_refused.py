"""Refused applicants: how they are read, what is inferred for them, and what an inferred outcome never touches."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench.errors import InputError
from creditbench.store.store import Store
from creditbench.studies.jobs import checked_split
from creditbench.studies.models import stored_scorer
from creditbench.studies.refused.gaps import find_gaps
from creditbench.studies.refused.inference import Inference
from creditbench.studies.settings import RunSettings
from creditbench.workbench.card_editor import CardEditor
from tests.books import codes, portfolio_of, study_of
from tests.old_policy import TRUE_ODDS, applicants
from tests.stores import fitted_once

LOANS, REFUSED, HIDDEN = applicants()


def book_with(refused, loans=LOANS, split=None, **options):
    return checked_split(portfolio_of(loans, **options), RunSettings(scorers="logistic", split=split or {}), refused)


def mean_pd(run, scorer, table):
    model = creditbench.Model.of_run(study_of(run), scorer)
    return model.score(table, reasons=False)["pd"].mean()


@fitted_once
def inferred():
    return creditbench.run(portfolio_of(LOANS), scorers="logistic,woe", rejects=REFUSED, reject_odds=TRUE_ODDS)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["fuzzy", "parcel"])
@pytest.mark.slow
def test_the_true_assumption_at_least_halves_the_error_in_the_bad_rate_of_all_applicants(method):
    loans, refused, hidden = applicants(6000)
    everyone, truth = pd.concat([loans.drop(columns="default"), refused]), np.mean([*loans["default"], *hidden])
    plain = creditbench.run(portfolio_of(loans), scorers="logistic")
    run = creditbench.run(portfolio_of(loans), scorers="logistic", rejects=refused, reject_method=method, reject_odds=3)
    error = abs(mean_pd(plain, "logistic", everyone) - truth)
    assert error > 0.04
    assert abs(mean_pd(run, "logistic", everyone) - truth) < error / 2
    assert abs(run.summary()["reject_inference"]["all_applicants_bad_rate"] - truth) < error / 2


@pytest.mark.parametrize("method", ["fuzzy", "parcel"])
def test_the_inferred_odds_are_the_stated_multiple_of_like_loans(method):
    book = book_with(REFUSED)
    loans, rows = book.sample(book.train), book.refused.train
    inference = Inference(book.refused, method, 4, seed=1)
    like = inference.likeness(loans, rows).like_rates
    added = inference.added_to(loans)
    theirs = added.take(added.inferred)
    assert np.average(theirs.y, weights=theirs.weights) == pytest.approx(np.mean(4 * like / (1 + 3 * like)), abs=0.003)
    assert theirs.weights.sum() / len(loans) == pytest.approx(len(REFUSED) / len(LOANS))
    assert added.scarcer_outcomes == loans.y.sum()


def test_no_test_and_no_count_includes_an_inferred_outcome(inferred):
    study, summary, tested = study_of(inferred), inferred.summary(), inferred.predictions()
    train = study.loans.train
    assert summary["reject_inference"]["rejects"] == len(REFUSED)
    assert summary["scorers"]["woe"]["n"] == len(LOANS) - len(train)
    assert summary["scorers"]["woe"]["auc"] == pytest.approx(roc_auc_score(tested["bad"].astype(int), tested["woe"]))
    assert study.scored("woe").train_rows.tolist() == train.tolist()
    assert {sum(factor.rows) for factor in stored_scorer(study, "woe").card_.factors} == {len(train)}
    editor = CardEditor(study, "woe")
    card = editor.effect(editor.saved).card
    assert card == stored_scorer(study, "woe").card_
    assert editor.bin_table(editor.saved, card, "burden")["bad"].sum() == LOANS["default"][train].sum()


def test_test_rows_teach_nothing():
    book = book_with(REFUSED)
    changed = REFUSED.copy()
    changed.loc[book.refused.test, "burden"] += 0.1
    first, second = (
        creditbench.run(portfolio_of(LOANS), scorers="logistic", rejects=own) for own in (REFUSED, changed)
    )
    assert first.predictions()["logistic"].tolist() == second.predictions()["logistic"].tolist()


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_a_calibrator_keeps_the_inference(inferred, method):
    calibrated = creditbench.run(
        portfolio_of(LOANS), scorers="logistic", rejects=REFUSED, reject_odds=3, calibrate=method
    )
    pds = [np.nanmean(study_of(run).scored("logistic").refused) for run in (inferred, calibrated)]
    assert pds[1] == pytest.approx(pds[0], abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    "scorers",
    [
        ["lightgbm", "scorecard"],
        pytest.param(["xgboost", "hist-gb", "random-forest", "hybrid", "short-card"], marks=pytest.mark.exhaustive),
    ],
)
def test_every_scorer_that_learns_gives_all_applicants_the_inferred_bad_rate(endpoint, scorers):
    options = {"rejects": REFUSED, "reject_odds": 3, "teacher": "scorecard", "llm_rows": 4}
    run = creditbench.run(portfolio_of(LOANS), scorers=[*scorers, "llm", "approve-all"], **options, **endpoint.options)
    study, found = study_of(run), run.summary()["reject_inference"]
    assert study.scored("llm").refused is None
    for name in scorers:
        result, share = study.scored(name), found["refused_share"]
        mean = (1 - share) * result.train.mean() + share * result.refused[study.loans.refused.train].mean()
        assert mean == pytest.approx(found["all_applicants_bad_rate"], abs=0.025), name


def test_a_file_as_people_save_it_is_read_like_a_clean_one(tmp_path):
    saved = REFUSED.iloc[:, ::-1].rename(columns=str.upper).assign(HOUSING=REFUSED["housing"].str.title(), note="x")
    saved.to_csv(tmp_path / "refused.csv", sep=";", decimal=",", index=False)
    pd.testing.assert_frame_equal(book_with(tmp_path / "refused.csv").refused.table, book_with(REFUSED).refused.table)


@pytest.mark.parametrize("theirs", [{}, {"rate": None}, {"rate": 0}])
def test_a_column_that_only_loans_have_is_not_scored(theirs):
    book = book_with(REFUSED.assign(**theirs), LOANS.assign(rate=np.random.default_rng(0).uniform(5, 20, len(LOANS))))
    assert book.schema.feature_names == ["bureau_score", "burden", "housing"]
    assert "refused-lack-scored" in codes(book)


def test_marked_rows_give_what_a_file_gives(inferred):
    both = pd.concat([LOANS.assign(channel="granted"), REFUSED.assign(channel="turned down", default=0)])
    portfolio = portfolio_of(both, refused_when="channel = 'turned down'")
    marked = creditbench.run(portfolio, scorers="logistic", reject_odds=TRUE_ODDS)
    assert marked.predictions()["logistic"].tolist() == pytest.approx(inferred.predictions()["logistic"].tolist())


def test_an_application_in_both_files_is_a_loan_but_a_shared_number_is_no_match():
    assert len(book_with(pd.concat([REFUSED, LOANS.head(7), REFUSED.head(2)])).refused) == len(REFUSED)
    renumbered = REFUSED.assign(application_id=LOANS["application_id"])
    assert len(book_with(renumbered).refused) == len(REFUSED)


def test_the_exclusions_apply_to_the_refused_too():
    book = book_with(REFUSED, exclude={"family": "housing = 'family'"})
    assert len(book.refused) == (REFUSED["housing"] != "family").sum()


def test_out_of_time_those_of_the_test_period_are_not_learned_from():
    loans = LOANS.assign(applied=pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(len(LOANS)) % 360, "D"))
    refused = REFUSED.head(30).assign(applied=["01/03/2023"] * 10 + ["01/11/2023"] * 15 + ["01/01/2025"] * 5)
    split = {"time_column": "applied", "test_from": "2023-10-01"}
    book = book_with(refused, loans, split, date_order="dmy")
    assert (len(book.refused.train), len(book.refused.test)) == (10, 15)
    assert book.refused.weights(book.refused.test, len(book.test)) == pytest.approx(np.ones(15))
    run = creditbench.run(portfolio_of(loans, date_order="dmy"), scorers="logistic", rejects=refused, **split)
    assert run.summary()["reject_inference"]["rejects"] == 25
    with pytest.raises(InputError, match="lack 'applied'"):
        book_with(REFUSED, loans, split)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rejects": pd.DataFrame({"name": ["a", "b"]})}, "none of the scored columns"),
        ({"rejects": LOANS}, "among the loans"),
        ({"rejects": "absent.csv"}, "refused applicants: Cannot read"),
        ({"rejects": REFUSED, "reject_odds": 0}, "reject.odds"),
        ({"reject_odds": 2}, "no refused applicants"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        creditbench.run(portfolio_of(LOANS), scorers="logistic", **options)
    assert creditbench.runs() == []


def test_gaps_name_the_old_rules_and_nothing_else():
    everyone = pd.concat([LOANS.drop(columns="default"), REFUSED], ignore_index=True)
    is_low = everyone["bureau_score"] < 600
    is_refused = is_low | ((everyone["housing"] == "rent") & (everyone["burden"] > 0.35))
    columns = book_with(REFUSED).schema.features
    first, second, *_ = find_gaps(columns, everyone[~is_refused], everyone[is_refused])
    assert first.where.startswith("bureau score is below 60")
    assert first.share_of_refused == pytest.approx(is_low.sum() / is_refused.sum(), abs=0.02)
    assert "'rent'" in second.where
    assert "burden is above 0.3" in second.where
    assert find_gaps(columns, everyone[::2], everyone[1::2]) == []


def test_a_refit_has_them_and_erasure_leaves_none(inferred, cli, cli_json):
    assert cli_json("refit", inferred.id)["reject_inference"] == inferred.summary()["reject_inference"]
    assert cli("delete", inferred.id, "--portfolio", "--yes").returncode == 0
    assert b"PAR1" not in Store().database.file.read_bytes()
