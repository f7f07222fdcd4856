"""A run shows how far its decisions move when the names and gendered words of a text are swapped."""

import json

import numpy as np
import pytest

import creditbench
from creditbench.explain.gendered_words import swap_gender
from creditbench.studies.kinds.run import tasks
from creditbench.studies.models import stored_scorer
from creditbench.studies.plan import disclosure, plan
from creditbench.studies.study import PlannedStudy
from tests.books import loans, portfolio_of, report_of, study_of
from tests.fake_endpoint import completion, error

HERS, HIS, NEUTRAL = "She runs her shop", "He runs his shop", "Runs a shop"
TABLE = loans(300).drop(columns="sex")
# The notes are unfair: most bad loans are said to be women's.
DRAW = np.random.default_rng(0).random((2, len(TABLE)))
TABLE["note"] = np.where(DRAW[0] < 0.2, NEUTRAL, np.where(DRAW[1] < 0.2 + 0.6 * TABLE["default"], HERS, HIS))


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("Mr. JOHN Lee and his wife", "Mrs. JANE Lee and her husband"),
        ("We lent her the money; the van is his.", "We lent him the money; the van is hers."),
        ("Doña Maria es la dueña del local", "Don José es el dueño del local"),
        ("El solicitante habló con él y con el banco", "La solicitante habló con ella y con el banco"),
        ("Siempre he pagado la casa del señor", "Siempre he pagado la casa de la señora"),
        ("Sr Engineer, doesn't  miss the rosa theme; don't", "Sr Engineer, doesn't  miss the rosa theme; don't"),
        ("", ""),
    ],
)
def test_swapping(text, swapped):
    assert swap_gender(text) == swapped


@pytest.mark.slow
def test_the_figures_match_a_swap_by_hand():
    run = creditbench.run(portfolio_of(TABLE, text="note"), scorers="logistic,random")
    study = study_of(run)
    X = study.loans.features(study.loans.test).query("note != @NEUTRAL")
    scorer = stored_scorer(study, "logistic")
    before, after = scorer.predict_pd(X), scorer.predict_pd(X.assign(note=X["note"].map({HERS: HIS, HIS: HERS})))

    (found,) = run.summary()["text_swap"]
    assert (found["scorer"], found["columns"], found["n"]) == ("logistic", ["note"], len(X))
    assert found["mean_pd_change"] == pytest.approx(np.abs(after - before).mean())
    assert found["mean_pd_change"] > 0.1
    assert found["largest_pd_change"] == pytest.approx(np.abs(after - before).max())
    assert found["flipped"] == ((before < 0.5) != (after < 0.5)).sum()
    assert not found["at_lending_cutoff"]

    run.choose_cutoff("logistic", cutoff=0.2)
    (found,) = run.summary()["text_swap"]
    assert found["at_lending_cutoff"]
    assert found["flipped_share"] == pytest.approx(((before < 0.2) != (after < 0.2)).mean())
    assert "at the lending cut-off of 20.0%" in report_of(run, "logistic")
    assert not tasks(study_of(run))


def test_a_text_without_such_words_is_said_to_have_none():
    table = TABLE.assign(note=TABLE["note"].replace({HERS: "Sales fell", HIS: "Sales rose"}))
    (found,) = creditbench.run(portfolio_of(table, text="note"), scorers="logistic").summary()["text_swap"]
    assert (found["n"], found["mean_pd_change"], found["flipped_share"]) == (0, None, None)


def test_an_llms_calls_are_planned_and_a_failed_one_is_tried_again(endpoint):
    table = TABLE.assign(note=TABLE["note"].replace(HERS, HIS))
    endpoint.behave = lambda body, tries: error(400, "no") if HERS in json.dumps(body) and failing.pop() else None
    failing = [False] * 100 + [True]
    run = creditbench.run(portfolio_of(table, text="note"), scorers="llm", test_rows=12, **endpoint.options)
    study = study_of(run)
    changed = (table["note"].iloc[study.loans.test] == HIS).sum()
    (found,) = run.summary()["text_swap"]
    assert (found["n"], found["failed"]) == (changed - 1, 1)
    assert plan(study).calls == 1
    run.resume()
    assert run.summary()["text_swap"][0]["n"] == changed


def test_questions_are_asked_again_about_the_swapped_text(endpoint):
    endpoint.behave = lambda body, tries: completion("Yes" if "She" in body["messages"][-1]["content"] else "No")
    portfolio = portfolio_of(TABLE, ask="note=Is the shop new?")
    run = creditbench.run(portfolio, scorers="logistic", **endpoint.options)
    (found,) = run.summary()["text_swap"]
    assert (found["columns"], found["n"]) == (["note"], 24)
    assert found["mean_pd_change"] > 0.1
    assert any("can reveal sex" in warning for warning in run.summary()["warnings"])
    study = study_of(run)
    assert "nothing more is sent" in disclosure(study)
    refit = PlannedStudy(study.store, study.loans, study.settings)
    assert "the text in 'note'" in disclosure(refit)
