"""A text column becomes one score, which is learned without the row's own outcome."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench import InputError
from creditbench.binning.bins import Bins
from creditbench.estimators import LightGBM, Logistic, RandomForest, Scorecard, WoECard
from creditbench.estimators.hints import shap_hints
from creditbench.estimators.text_scores import TextScores
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.sample import Sample
from creditbench.studies.models import stored_scorer
from creditbench.workbench.card_editor import CardEditor
from tests.books import portfolio_of, study_of
from tests.worded_notes import FILLERS, noted_loans

COLUMNS = ["income", "amount", "previous_late", "note"]
BOOK, NEW = noted_loans(), noted_loans(1000, seed=1)
X, Y = BOOK[COLUMNS], BOOK["default"]


def sample_of(table, **fields):
    return Sample(table[["amount", "note"]], table["default"].to_numpy(np.int8), texts=("note",), **fields)


@pytest.mark.parametrize("periods", [None, np.arange(400) // 10], ids=["shuffled", "dated"])
def test_training_scores_and_new_scores_are_log_odds_on_one_scale(periods):
    step = TextScores()
    held_out, new = step.learn(sample_of(BOOK, periods=periods)).X[["note"]], step.transform(NEW)[["note"]]
    assert roc_auc_score(Y, held_out) == pytest.approx(roc_auc_score(NEW["default"], new), abs=0.05)
    assert new["note"].std() == pytest.approx(held_out["note"].std(), rel=0.1)
    assert LogisticRegression(C=1e6).fit(new, NEW["default"]).coef_[0, 0] == pytest.approx(1, abs=0.2)


def test_where_the_text_is_noise_its_training_scores_say_nothing_of_the_outcome(monkeypatch):
    """The folds of dated rows differ in their bad rates, so their intercepts would rank the outcomes backwards."""
    monkeypatch.setattr("creditbench.estimators.text_scores.chosen_variance", lambda *_: 0.03)
    monkeypatch.setattr("creditbench.estimators.text_head._to_log_odds", lambda *_: 1.0)
    book = noted_loans(1500, truthful=0.5)
    book["default"] = np.random.default_rng(3).random(1500) < np.linspace(0.02, 0.7, 1500)
    scores = TextScores().learn(sample_of(book, periods=np.arange(1500))).X["note"]
    assert roc_auc_score(book["default"], scores) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("periods", [None, np.arange(450)], ids=["shuffled", "dated"])
def test_a_borrowers_repeated_note_is_no_evidence(periods):
    random = np.random.default_rng(0)
    book = noted_loans(150).assign(note=[" ".join(random.choice(FILLERS, 6)) for _ in range(150)])
    repeated = sample_of(book.loc[book.index.repeat(3)].sample(frac=1, random_state=0), periods=periods)
    assert "note" in TextScores().learn(repeated).X
    assert "note" not in TextScores().learn(replace(repeated, borrowers=repeated.X.index.to_numpy())).X


def test_weights_decide_what_a_text_means():
    both = pd.concat([BOOK, BOOK.assign(default=1 - Y)], ignore_index=True)
    step = TextScores()
    step.learn(sample_of(both, weights=np.repeat([1.0, 9.0], 400), borrowers=np.tile(np.arange(400), 2)))
    assert roc_auc_score(NEW["default"], step.transform(NEW)["note"]) < 0.2


def test_inferred_and_unlabelled_rows_are_scored_and_teach_nothing():
    plain, with_others = TextScores(), TextScores()
    plain.learn(sample_of(BOOK))
    both = pd.concat([BOOK, NEW.assign(default=[1] * 500 + [-1] * 500)], ignore_index=True)
    scored = with_others.learn(sample_of(both, inferred=np.repeat([False, True, False], [400, 500, 500])))
    assert with_others.heads_ == plain.heads_
    np.testing.assert_allclose(scored.X["note"][400:], plain.transform(NEW)["note"])


@pytest.mark.parametrize(
    ("book", "code"), [(noted_loans(truthful=0.5), "text-no-evidence"), (BOOK.head(28), "text-few-labels")]
)
def test_a_text_that_is_left_out_changes_no_pd_and_that_is_said(book, code):
    model = Logistic(text="note").fit(book[COLUMNS], book["default"])
    without = Logistic().fit(book[COLUMNS[:-1]], book["default"])
    assert [warning.code for warning in model.fit_warnings()] == [code]
    np.testing.assert_array_equal(model.predict_pd(NEW.drop(columns="note")), without.predict_pd(NEW))


def test_a_folds_refit_uses_the_texts_that_the_model_uses():
    """Otherwise the PDs that calibrate a model could come from fits that lack its strongest factor."""
    refit = Logistic(text="note").fit(X, Y).copy_to_refit()
    assert refit.fit(X.head(28), Y.head(28)).text_columns == ["note"]
    refit = Logistic(text="note").fit(X.head(28), Y.head(28)).copy_to_refit()
    assert refit.fit(X, Y).text_columns == []


def test_noise_alone_gives_every_text_one_pd():
    book = noted_loans(truthful=0.5)
    pds = Logistic(text=["note"]).fit(book[["note"]], book["default"]).predict_pd(NEW)
    np.testing.assert_allclose(pds, book["default"].mean(), atol=1e-3)


@pytest.mark.parametrize(
    "model",
    [
        LightGBM(text=["note"]),
        RandomForest(10, text=["note"]),
        Scorecard(text=["note"]),
        WoECard(dictionary={"note": {"kind": "text"}}),
    ],
    ids=lambda model: model.title,
)
def test_a_score_may_stand_for_its_text_and_risk_only_rises_with_it(model):
    model.fit(X, Y)
    np.testing.assert_array_equal(model.predict_pd(NEW.assign(**model.text_scores(NEW))), model.predict_pd(NEW))
    tried = NEW.loc[NEW.index[:10].repeat(41)].assign(note=np.tile(np.linspace(-4, 4, 41), 10))
    pds = model.predict_pd(tried).reshape(10, 41)
    assert (np.diff(pds) >= -1e-12).all()
    assert (pds[:, -1] > pds[:, 0]).all()


def test_a_stored_model_holds_no_text_and_a_blank_has_no_score(fake_encoder):
    model = Logistic(text=["note"]).fit(X, Y)
    stored = json.dumps(model.dump())
    assert "salary" not in stored
    loaded = Logistic().load(json.loads(stored))
    assert loaded.text_encoder == model.text_encoder
    np.testing.assert_array_equal(loaded.predict_pd(NEW), model.predict_pd(NEW))
    scores = loaded.text_scores(pd.DataFrame({"note": ["lost job", "<b>lost</b>  job", " ", None]}))["note"]
    assert scores[0] == scores[1] > 0
    assert scores[2:].isna().all()


def test_a_text_column_that_is_not_there_is_named():
    with pytest.raises(InputError, match="'notes' is not among"):
        Logistic(text=["notes"]).fit(X, Y)


def test_a_texts_bins_read_in_words():
    words = [label.split(" (")[0] for label in Bins(edges=[-1, -0.1, 0.1, 0.8], of_text=True).labels]
    readings = ["much safer", "safer", "about average", "riskier", "much riskier"]
    assert words == [*(f"reads {reading}" for reading in readings), "not provided"]
    assert Bins(edges=[-1], of_text=True).labels[1] == "reads average or riskier (score over -1)"


@pytest.mark.slow
def test_the_editor_and_given_bins_reproduce_a_card_with_a_text(tmp_path):
    portfolio = portfolio_of(BOOK, text="note")
    study = study_of(creditbench.run(portfolio, scorers="woe"))
    editor = CardEditor(study, "woe")
    card = editor.effect(editor.saved).card
    assert editor.saved.kept["note"].of_text
    assert card == stored_scorer(study, "woe").points_card()
    (tmp_path / "bins.json").write_text(editor.saved.as_json())
    again = study_of(creditbench.run(portfolio, scorers="woe", bins=tmp_path / "bins.json"))
    np.testing.assert_allclose(again.scored("woe").test, study.scored("woe").test)


def test_hints_rank_a_text_and_quote_none():
    columns = [Column(name="amount", label="amount", kind="number"), Column(name="note", label="note", kind="text")]
    hints = shap_hints(columns, X, Y.to_numpy(np.int8), seed=1)
    assert (hints.drivers[0].label, hints.drivers[0].effect) == ("note", "what it says bears on the risk")
    assert list(hints.signs) == ["amount"]
