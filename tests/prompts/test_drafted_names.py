"""The meanings that the LLM drafts for raw names, in the prompts that score applicants."""

import pytest

import creditbench
from creditbench.estimators import LLMScorer
from creditbench.estimators.meanings import drafted_labels
from creditbench.portfolio.dictionary import Column
from creditbench.store.store import Store
from creditbench.studies.jobs import execute, requeue
from creditbench.studies.models import stored_llm
from creditbench.studies.results.guesses import guess_table
from creditbench.studies.results.rationales import for_test_row
from tests.books import loans, portfolio_of, study_of
from tests.fake_endpoint import completion, error
from tests.screens import go_to, opened_at, press, shown_text
from tests.wording import says

RAW = loans(100).rename(columns={"income": "INC"})[["INC", "amount", "default"]]
IN_WORDS = {"scorers": "llm", "serialization": "words", "test_rows": 6}
UNCONFIRMED = "1 unconfirmed meaning that it drafted for raw names, such as “monthly income” for “INC”"


def is_drafting(body):
    return "names one column" in body["messages"][0]["content"]


def drafted_names(endpoint):
    return sorted(body["messages"][-1]["content"] for body in endpoint.requests if is_drafting(body))


def records(endpoint):
    """The applicants as they were sent. There must be some."""
    sent = [body["messages"][-1]["content"] for body in endpoint.requests if not is_drafting(body)]
    assert sent
    return sent


def warnings(run):
    return " ".join(run.summary()["warnings"])


@pytest.mark.parametrize(
    ("name", "draft", "is_used"),
    [
        ("revol_util", "revolving credit utilization", True),
        ("annual_inc", "annual income", True),
        ("Ingresos", "income", True),
        ("MonthlyIncome", "Monthly income", False),
        ("income", "annual income of the applicant", False),
        ("DEBTINC", "", False),
    ],
)
def test_a_draft_replaces_a_name_only_if_it_spells_something_out(name, draft, is_used):
    column = Column(name=name, label=name, label_is_guessed=True, kind="number")
    assert drafted_labels([column], {name: draft}) == ({name: draft} if is_used else {})
    assert not drafted_labels([column.replace(label_is_guessed=False)], {name: draft})


@pytest.mark.slow
def test_a_run_is_planned_without_asking_and_its_drafts_are_confirmed_from_the_terminal(endpoint, cli_json, tmp_path):
    RAW.to_csv(file := tmp_path / "raw.csv", index=False)
    options = [file, "--target", "default", "--bad", 1, "--serialization", "words", *endpoint.flags]
    command = ["run", *options, "--scorers", "llm", "--test-rows", 6]
    planned = cli_json(*command, "--dry-run")["plan"]["calls"]
    assert "first asks the LLM for the meaning of 'INC', 'amount'" in " ".join(cli_json("prompt", *options)["warnings"])
    assert not endpoint.requests

    run = cli_json(*command)
    assert planned == len(endpoint.requests)
    assert UNCONFIRMED in " ".join(run["warnings"])
    assert all("monthly income: " in record and "inc:" not in record for record in records(endpoint))
    shown = cli_json("prompt", *options)
    assert "monthly income: " in shown["messages"][-1]["content"]
    assert not shown["warnings"]

    guesses = cli_json("guesses", run["run"], "--out", tmp_path / "dictionary.csv")["guesses"]
    assert [(guess["label"], guess["note"]) for guess in guesses] == [
        ("monthly income", "the meaning is the LLM's draft"),
        ("amount", ""),
    ]
    again = cli_json(*command, "--dictionary", tmp_path / "dictionary.csv")
    assert "draft" not in " ".join(again["warnings"])
    assert again["llm"]["calls"] == 0


def test_the_scorecard_and_the_prompt_share_their_drafts(endpoint):
    run = creditbench.run(portfolio_of(RAW), **IN_WORDS | {"scorers": "scorecard,llm"}, **endpoint.options)
    assert drafted_names(endpoint) == ["INC", "amount"]
    assert guess_table(study_of(run))["label"][0] == "monthly income"
    assert UNCONFIRMED in warnings(run)


def test_the_papers_forms_keep_the_name_even_where_a_draft_is_cached(endpoint):
    creditbench.run(portfolio_of(RAW), **IN_WORDS, **endpoint.options)
    endpoint.requests.clear()
    run = creditbench.run(portfolio_of(RAW), **IN_WORDS | {"serialization": "list"}, **endpoint.options)
    assert all("- inc: " in record for record in records(endpoint))
    assert "draft" not in warnings(run)


@pytest.mark.parametrize("reply", [completion("word " * 40), error(500, "down")])
def test_a_name_without_a_usable_draft_stays_and_is_named_and_a_resume_keeps_it(endpoint, reply):
    endpoint.behave = lambda body, tries: reply if body["messages"][-1]["content"] == "INC" else None
    run = creditbench.run(portfolio_of(RAW), **IN_WORDS, retries=0, **endpoint.options)
    assert says(warnings(run), "names-not-drafted", columns=["INC"])
    assert "no usable" in guess_table(study_of(run))["note"][0]
    endpoint.behave = lambda body, tries: None
    study = study_of(run)
    execute(requeue(study, study.settings.replace(sensitivity=["amount"])))
    assert all("inc: " in record for record in records(endpoint))


def test_a_study_that_was_scored_without_drafts_goes_on_without_them(endpoint, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("creditbench.studies.kinds.run.drafting_tasks", lambda *arguments: [])
        study = study_of(creditbench.run(portfolio_of(RAW), **IN_WORDS, **endpoint.options))
    execute(requeue(study, study.settings.replace(sensitivity=["amount"])))
    assert not drafted_names(endpoint)
    assert all("inc: " in record for record in records(endpoint))


def test_new_applicants_and_the_audit_of_rationales_go_by_the_runs_drafts(endpoint):
    run = creditbench.run(portfolio_of(RAW), **IN_WORDS, **endpoint.options)
    endpoint.behave = lambda body, tries: completion("something else") if is_drafting(body) else None
    assert "monthly income: " in stored_llm(study_of(run)).questions(RAW[:1])[0].messages[-1]["content"]
    rationale = for_test_row(study_of(run), 0)
    assert (rationale.text, rationale.mentions, rationale.flags) == ("The income decides it.", ["INC"], [])


@pytest.mark.slow
def test_each_cell_of_an_ablation_is_hinted_by_its_own_labels(endpoint):
    options = {"serializations": "words,list", "prompts": "shap", "scorers": "random", "test_rows": 4}
    run = creditbench.ablate(portfolio_of(loans().rename(columns={"income": "INC"})), **options, **endpoint.options)
    scoring = [str(body["messages"]) for body in endpoint.requests if not is_drafting(body)]
    listed = [text for text in scoring if "- inc: " in text]
    assert listed
    assert not any("monthly income" in text for text in listed)
    assert any("monthly income: " in text for text in scoring)
    assert UNCONFIRMED in warnings(run)
    assert UNCONFIRMED in shown_text(opened_at("prompts"))


def test_a_curve_drafts_once(endpoint):
    run = creditbench.curve(portfolio_of(RAW), **IN_WORDS, budgets="0,2", repeats=1, **endpoint.options)
    assert drafted_names(endpoint) == ["INC", "amount"]
    assert UNCONFIRMED in warnings(run)
    assert all("monthly income: " in record for record in records(endpoint))


def test_a_scorer_on_its_own_asks_unless_it_is_given_drafts(endpoint):
    X, y = RAW.drop(columns="default"), RAW["default"]
    scorer = LLMScorer(prompt={"serialization": "words"}, drafts={}, **endpoint.options).fit(X, y)
    assert "inc: " in scorer.questions(X)[0].messages[-1]["content"]
    assert not endpoint.requests
    scorer.set_params(drafts=None).fit(X, y)
    assert "monthly income: " in scorer.questions(X)[0].messages[-1]["content"]
    assert scorer.drafts_ == {"INC": "monthly income", "amount": "amount"}


@pytest.mark.slow
def test_drafts_are_confirmed_on_the_compare_page_and_stated_directions_stay(endpoint, work_at_once):
    creditbench.run(portfolio_of(RAW, dictionary=b"column,direction\nINC,-"), **IN_WORDS, **endpoint.options)
    workbench = opened_at("compare")
    assert UNCONFIRMED in shown_text(workbench)
    press(go_to(workbench, "compare", "The LLM's guesses"), "Confirm and refit")
    entry = next(entry for entry in Store().portfolios.all()[0].setup.dictionary if entry.column == "INC")
    assert (entry.label, entry.direction) == ("monthly income", "-")
    assert "draft" not in warnings(creditbench.Run(creditbench.runs()[0]["run"]))
