import json
import time

import pytest

import creditbench
from creditbench import InputError, StoppedError
from creditbench.llm.runtimes.endpoint.connection import try_connection
from creditbench.llm.settings import LLMSettings, key_variable
from tests.books import portfolio_of
from tests.fake_endpoint import completion, error, sensible_pd, sensible_reply

KEY = "sk-test-0123456789"
FAULTS = {
    "429": lambda: error(429, "slow down", headers={"Retry-After": "0"}),
    "500": lambda: error(500, "oops"),
    "hang": lambda: time.sleep(1.5),
    "html": lambda: (200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
    "null choices": lambda: {"choices": None},
    "null content": lambda: completion(None),
    "prose": lambda: completion("I would rather not."),
    "cut off": lambda: completion('{"default_probability": 0.2}', "length"),
    "out of range": lambda: completion('{"default_probability": 7}'),
}


def score(endpoint, **options):
    return creditbench.run(portfolio_of(), **{"scorers": "llm", "test_rows": 8, **endpoint.options, **options})


@pytest.mark.parametrize("mode", ["json", "likelihood"])
@pytest.mark.slow
def test_scores_are_the_servers_and_a_rerun_is_free(endpoint, mode):
    endpoint.delay = 0.05
    run = score(endpoint, mode=mode, concurrency=3)
    assert sorted(run.predictions()["llm"]) == pytest.approx(sorted(map(sensible_pd, endpoint.requests)))
    assert creditbench.prompt(portfolio_of(), test_rows=8, mode=mode, **endpoint.options) in [
        r["messages"] for r in endpoint.requests
    ]
    assert endpoint.most_at_once == 3
    usage = score(endpoint, mode=mode).summary()["llm"]
    assert (usage["calls"], usage["cached"], len(endpoint.requests)) == (0, 8, 8)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_loses_no_score(endpoint, fault):
    endpoint.behave = lambda body, tries: FAULTS[fault]() if tries == 1 else None
    assert score(endpoint, timeout=1).predictions()["llm"].notna().all()


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_a_lasting_fault_invents_none_and_is_tried_again(endpoint, fault):
    endpoint.behave = lambda body, tries: FAULTS[fault]() if '"rent"' in body["messages"][-1]["content"] else None
    run = score(endpoint, timeout=1, retries=1)
    renters = (portfolio_of().table["housing"][run.predictions()["row"]] == "rent").tolist()
    assert run.predictions()["llm"].isna().tolist() == renters
    assert run.summary()["llm"]["failed"] == sum(renters) > 0
    assert run.summary()["scorers"]["llm"]["n"] == 8 - sum(renters)
    endpoint.behave = lambda body, tries: None
    assert run.resume().summary()["llm"]["calls"] == sum(renters)
    assert run.predictions()["llm"].notna().all()


@pytest.mark.slow
def test_retry_after_is_honoured(endpoint):
    times = []
    endpoint.behave = lambda body, tries: (
        times.append(time.monotonic()) or (tries == 1 and error(429, "wait", headers={"Retry-After": "1"}))
    )
    score(endpoint, test_rows=1)
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("reply", "options", "cause"),
    [
        (error(401, f"wrong key {KEY}"), {}, "refused the API key"),
        (error(429, "pay up", "insufficient_quota"), {}, "quota"),
        (error(404, "no such model"), {}, "no such model"),
        (error(400, "logprobs is not supported"), {"mode": "likelihood"}, "no log-probabilities"),
        (completion("No"), {"mode": "likelihood"}, "no log-probabilities"),
        (completion("{}") | {"usage": {"prompt_tokens": 256}}, {"shots": 80}, "cuts long prompts"),
    ],
)
def test_a_fatal_fault_stops_at_once_and_the_run_resumes(endpoint, reply, options, cause):
    endpoint.behave = lambda body, tries: reply
    with pytest.raises(StoppedError, match=cause):
        score(endpoint, scorers="logistic,llm", concurrency=2, **options)
    assert len(endpoint.requests) <= 2
    run = creditbench.Run(creditbench.runs()[0]["run"])
    assert (run.summary()["status"], list(run.summary()["scorers"])) == ("stopped", ["logistic"])
    endpoint.behave = lambda body, tries: None
    assert run.resume().summary()["scorers"]["llm"]["n"] == 8


def test_rejected_parameters_are_adjusted_once_and_recorded(endpoint):
    def picky(body, tries):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return error(400, "'temperature' does not support 0") if "temperature" in body else None

    endpoint.behave = picky
    usage = score(endpoint, concurrency=1).summary()["llm"]
    assert usage["adjustments"] == ["max_tokens sent as max_completion_tokens", "temperature dropped"]
    assert (usage["failed"], len(endpoint.requests)) == (0, 10)


def test_the_cost_limit_is_never_passed(endpoint):
    prices = {"price_in": 1000, "price_out": 1000, "test_rows": 20}
    with pytest.raises(StoppedError, match="cost limit"):
        score(endpoint, max_cost=4, **prices)
    assert 0 < len(endpoint.requests) * 0.22 <= 4
    summary = creditbench.Run(creditbench.runs()[0]["run"]).resume(max_cost=10).summary()
    assert summary["llm"]["cost"] == pytest.approx(20 * 0.22)
    assert len(endpoint.requests) == 20


def test_a_label_that_disagrees_is_counted_and_does_not_decide(endpoint):
    endpoint.behave = lambda body, tries: completion('{"default_probability": 0.2, "prediction": 1}') | {"usage": None}
    summary = score(endpoint).summary()
    assert summary["scorers"]["llm"]["tp"] == 0
    assert "In 8 calls" in " ".join(summary["warnings"])


def test_both_answer_orders_are_averaged_in_log_odds(endpoint):
    run = score(endpoint, mode="likelihood", both_orders=True, test_rows=1)
    first, second = map(sensible_pd, endpoint.requests)
    odds = (first / (1 - first) * second / (1 - second)) ** 0.5
    assert run.predictions()["llm"][0] == pytest.approx(odds / (1 + odds))


def test_the_openai_key_goes_elsewhere_only_by_choice(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    score(endpoint)
    assert KEY not in json.dumps(endpoint.headers)
    score(endpoint, shots=2, api_key_env="OPENAI_API_KEY")
    assert endpoint.headers[-1]["authorization"] == f"Bearer {KEY}"
    assert key_variable(LLMSettings(model="openai:any")) == "OPENAI_API_KEY"


@pytest.mark.slow
def test_no_key_is_stored_or_printed(endpoint, monkeypatch, cli, home, tmp_path):
    monkeypatch.setenv("CREDITBENCH_API_KEY", KEY)
    endpoint.behave = lambda body, tries: (
        error(500, KEY) if "no checking" in str(body) else sensible_reply(body) | {"echo": KEY}
    )
    done = cli(
        "run",
        "sample:german",
        *endpoint.flags,
        "--scorers",
        "llm",
        "--test-rows",
        12,
        "--retries",
        0,
        "--out",
        tmp_path / "p.csv",
    )
    assert "[key]" in done.stderr
    assert KEY not in done.stdout + done.stderr
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
    with pytest.raises(InputError, match="no password"):
        LLMSettings(model="openai:x", base_url="http://me:secret@127.0.0.1/v1")


def test_a_connection_can_be_tried(endpoint):
    settings = LLMSettings(model="openai:fake", base_url=endpoint.url)
    assert "answered in json mode" in try_connection(settings, None)
    endpoint.behave = lambda body, tries: FAULTS["html"]()
    with pytest.raises(StoppedError, match="no chat completion"):
        try_connection(settings, None)
