"""Every screen, in the states that a store can be in."""

import html
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import creditbench
from creditbench import app, pages
from creditbench.estimators.registry import SCORERS
from creditbench.store.store import Store
from creditbench.studies.jobs import execute
from creditbench.studies.models import stored_llm
from creditbench.studies.study import Study
from creditbench.workbench.assessment import logged_applicant
from tests.books import HOSTILE, loans, portfolio_of, study_of
from tests.fake_endpoint import completion

SCREENS = sorted(file for file in Path(pages.__file__).parent.glob("*.py") if file.stem != "__init__")
FOLDED = {
    "comparison": [{"comparison tab": "Robustness"}, {"comparison tab": "Across runs"}],
    "rationales": [{"rationales tab": "What they mention"}, {"rationales tab": "What the LLM uses"}],
    "ablations": [{"ablation tab": "Prompts"}, {"ablation tab": "Grow the grid"}],
    "drivers": [{"permutation": True}],
    "fairness": [{"proxies": True}],
}


def full(endpoint):
    table = loans().assign(housing=HOSTILE * 50).rename(columns={"term": HOSTILE[4], "sex": f"sex {HOSTILE[2]}"})
    portfolio, options = portfolio_of(table), {"test_rows": 30, **endpoint.options}
    creditbench.ablate(portfolio, shots="0,2", repeats=2, validation_rows=10, **options)
    creditbench.curve(portfolio, budgets="0,20", repeats=2, **options)
    run = creditbench.run(portfolio, scorers=list(SCORERS), calibrate="platt", probe_rows=4, name=HOSTILE[4], **options)
    run.score(table.head(9), "hybrid")


def unlabelled(endpoint):
    creditbench.run(
        creditbench.load(loans(30).drop(columns="default")),
        scorers="scorecard,llm",
        default_rate=0.1,
        **endpoint.options,
    )


def one_test_row(endpoint):
    creditbench.run(portfolio_of(loans(40)), scorers="logistic,llm", test_rows=1, **endpoint.options)


def every_call_failed(endpoint):
    endpoint.behave = lambda body, tries: completion("no")
    for start, options in ((creditbench.run, {"scorers": "llm"}), (creditbench.ablate, {})):
        with pytest.raises(creditbench.StoppedError):
            start(portfolio_of(), test_rows=4, retries=0, **options, **endpoint.options)


def outside_scores(endpoint):
    creditbench.evaluate(portfolio_of(), scores="amount")


def empty(endpoint):
    """A first visit."""


@pytest.mark.parametrize("fill", [empty, full, unlabelled, one_test_row, every_call_failed, outside_scores])
@pytest.mark.slow
def test_every_screen_draws_and_parses_no_users_text(fill, endpoint):
    fill(endpoint)
    workbench = AppTest.from_file(str(Path(app.__file__).parent / "streamlit_app.py"), default_timeout=120).run()
    for screen in SCREENS:
        for opened in [{}, *FOLDED.get(screen.stem, [])]:
            for key, value in opened.items():
                workbench.session_state[key] = value
            workbench.switch_page(str(screen.resolve())).run()
            assert not [(screen.stem, error.message, error.stack_trace[-2:]) for error in workbench.exception]
            assert workbench.title and not workbench.warning
            widgets = [*workbench.button, *workbench.selectbox, *workbench.number_input, *workbench.expander]
            parsed = [each.value for each in [*workbench.markdown, *workbench.caption, *workbench.subheader]] + [
                w.label for w in widgets
            ]
            assert not [text for text in parsed if "![x](" in text or "<script>" in text], screen.stem
            assert not [each for each in workbench.get("html") if "<script>" in each.proto.body], screen.stem
            assert not [each for each in workbench.get("plotly_chart") if r"\u003cscript" in each.proto.spec], (
                screen.stem
            )


def opened_at(screen):
    workbench = AppTest.from_file(str(Path(app.__file__).parent / "streamlit_app.py"), default_timeout=120).run()
    return workbench.switch_page(str(Path(pages.__file__).with_name(f"{screen}.py").resolve())).run()


def press(workbench, caption):
    next(button for button in workbench.button if button.label == caption).click().run()
    assert not workbench.exception


def shown_text(workbench):
    return html.unescape(" ".join(each.proto.body for each in workbench.get("html")))


@pytest.fixture
def work_at_once(monkeypatch):
    """In place of a worker process."""
    monkeypatch.setattr("creditbench.app.widgets.runs.launch", lambda home, run, key: execute(Study(Store(), run)))


def test_the_dashboard_gives_the_librarys_advice_and_tests_on_more_applicants(endpoint, work_at_once):
    run = creditbench.run(portfolio_of(), scorers="logistic,llm", test_rows=20, **endpoint.options)
    workbench = opened_at("dashboard")
    assert run.summary()["llm_value"]["verdict"] in shown_text(workbench)
    press(workbench, "Score them, as a new run")
    assert "On 40 applicants its AUC" in shown_text(workbench) and len(endpoint.requests) == 40


def test_confirming_the_guesses_states_them_in_the_dictionary(endpoint, work_at_once):
    unlabelled = creditbench.load(loans().drop(columns="default").rename(columns={"income": "INC"}))
    creditbench.run(unlabelled, scorers="scorecard", default_rate=0.1, **endpoint.options)
    workbench = opened_at("scorecard")
    assert "rests on the LLM's guesses" in shown_text(workbench)
    press(workbench, "Confirm and refit")
    entry = Store().portfolios.all()[0].setup.dictionary[1]
    assert (entry.column, entry.label, entry.direction) == ("INC", "monthly income", "-")
    assert "guesses" not in " ".join(creditbench.Run(creditbench.runs()[0]["run"]).summary()["warnings"])


def test_a_curve_with_failed_calls_counts_them_and_resumes(endpoint, work_at_once):
    endpoint.behave = lambda body, tries: completion("no") if len(endpoint.requests) <= 3 else None
    creditbench.curve(portfolio_of(), scorers="llm", budgets="0", retries=0, concurrency=1, **endpoint.options)
    workbench = opened_at("learning_curve")
    assert "3 LLM calls failed" in shown_text(workbench)
    press(workbench, "Resume")
    assert "failed" not in shown_text(workbench) and len(endpoint.requests) == 63


def test_a_logged_applicant_is_read_back_as_the_llm_scored_them(endpoint):
    run = creditbench.run(portfolio_of(), scorers="logistic,llm", test_rows=4, **endpoint.options)
    expected, study = run.score(loans(6, 1), "llm", reasons=False)["pd"], study_of(run)
    logged = study.store.lending.batch(study.store.lending.batches(run.id)[0]["id"])
    assert stored_llm(study).predict_pd(logged_applicant(study, logged, 4))[0] == expected[4]
