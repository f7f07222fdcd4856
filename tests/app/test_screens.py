"""Every screen, in the states that a store can be in."""

import pytest

import creditbench
from creditbench.estimators.registry import SCORERS
from creditbench.store.store import Store
from tests.books import HOSTILE, loans, portfolio_of, with_cutoff
from tests.fake_endpoint import completion
from tests.screens import VIEWS, go_to, opened_at

FOLDED = {
    "Ranking": ["robustness", "across runs"],
    "Reliability": ["recalibrate"],
    "Subgroups": ["proxies"],
    "Drivers": ["permutation", "llm uses"],
    "Rationales": ["mentions"],
    "Ablations": ["trade-offs", "grow"],
    "One applicant": ["every scorer"],
    "Policy": ["swaps"],
}


def full(endpoint):
    table = loans().assign(housing=HOSTILE * 50).rename(columns={"term": HOSTILE[4], "sex": f"sex {HOSTILE[2]}"})
    portfolio, options = portfolio_of(table), {"test_rows": 30, **endpoint.options}
    creditbench.ablate(portfolio, shots="0,2", repeats=2, validation_rows=10, **options)
    creditbench.curve(portfolio, budgets="0,20", repeats=2, **options)
    run = creditbench.run(portfolio, scorers=list(SCORERS), calibrate="platt", probe_rows=4, name=HOSTILE[4], **options)
    run.score(table.head(9), "hybrid")
    run.choose_cutoff(
        "woe", gain=0.15, loss=0.6, decline_when={HOSTILE[4]: "amount > 9000"}, grades={HOSTILE[2]: 0.2, "rest": 1}
    )
    run.freeze("woe", "card").monitor(table.assign(opened="2024-01-31"))
    return ["hybrid", "card@1", "llm"]


def only_a_version(endpoint):
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="woe"))
    run.freeze("woe", "card").score(loans(5))
    Store().portfolios.erase(Store().portfolios.all()[0].id)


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


@pytest.mark.parametrize(
    "fill", [empty, full, only_a_version, unlabelled, one_test_row, every_call_failed, outside_scores]
)
@pytest.mark.slow
def test_every_panel_draws_and_parses_no_users_text(fill, endpoint):
    first, *others = fill(endpoint) or [""]
    visits = [(page, first) for page in VIEWS] + [(page, scorer) for scorer in others for page in ("scorecard", "lend")]
    workbench = opened_at("compare")
    for page, scorer in visits:
        for view in [tab.label for tab in go_to(workbench, page, scorer=scorer).tabs] or [None]:
            go_to(workbench, page, view, FOLDED.get(view, []), scorer=scorer)
            assert workbench.title
            assert not workbench.warning
            assert view in [None, *VIEWS[page]]
            widgets = [*workbench.button, *workbench.selectbox, *workbench.number_input, *workbench.expander]
            parsed = [each.value for each in [*workbench.markdown, *workbench.caption, *workbench.subheader]]
            assert not [
                text for text in parsed + [w.label for w in widgets] if "![x](" in text or "<script>" in text
            ], view
            assert not [each for each in workbench.get("html") if "<script>" in each.proto.body], view
            assert not [each for each in workbench.get("plotly_chart") if r"\u003cscript" in each.proto.spec], view
