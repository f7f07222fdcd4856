"""Every screen, in the states that a store can be in."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import creditbench
from creditbench import app, pages
from creditbench.estimators.registry import SCORERS
from tests.books import HOSTILE, loans, portfolio_of
from tests.fake_endpoint import completion
from tests.screens import errors

SCREENS = sorted(file for file in Path(pages.__file__).parent.glob("*.py") if file.stem != "__init__")
FOLDED = {
    "comparison": [{"comparison tab": "Robustness"}, {"comparison tab": "Across runs"}],
    "rationales": [{"rationales tab": "What they mention"}, {"rationales tab": "What the LLM uses"}],
    "ablations": [{"ablation tab": "Prompts"}, {"ablation tab": "Grow the grid"}],
    "scorecard": [{"card tab": "Edit the bins"}],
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
            assert workbench.title and not workbench.warning and not errors(workbench), screen.stem
            widgets = [*workbench.button, *workbench.selectbox, *workbench.number_input, *workbench.expander]
            parsed = [each.value for each in [*workbench.markdown, *workbench.caption, *workbench.subheader]] + [
                w.label for w in widgets
            ]
            assert not [text for text in parsed if "![x](" in text or "<script>" in text], screen.stem
            assert not [each for each in workbench.get("html") if "<script>" in each.proto.body], screen.stem
            assert not [each for each in workbench.get("plotly_chart") if r"\u003cscript" in each.proto.spec], (
                screen.stem
            )
