"""Endpoints as they really behave: thinking models, proxies, slow replies, Ollama and llama.cpp."""

import sys
import time
from typing import get_args

import openai
import pytest

import creditbench
from creditbench import InputError, StoppedError
from creditbench.llm.runtimes.endpoint.connection import offered_models
from creditbench.llm.settings import OPENAI_MODEL, LLMSettings
from tests.books import portfolio_of, study_of
from tests.fake_endpoint import FakeEndpoint, completion, error

KEY = "gsk_0123456789abcdefghij"
THINKING = {
    "in a field": completion("", "length") | {"choices": [{"message": {"reasoning": "Hm"}, "finish_reason": "length"}]},
    "in the text": completion("<think>Hm", "length"),
    "in the counts": completion("", "length") | {"usage": {"completion_tokens_details": {"reasoning_tokens": 9}}},
}


def score(endpoint, **options):
    return creditbench.run(portfolio_of(), **{"scorers": "llm", "test_rows": 4, **endpoint.options, **options})


@pytest.fixture
def proxy(monkeypatch):
    """It answers in place of whichever host is asked for, so nothing leaves this machine."""
    with FakeEndpoint() as server:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, server.url.removesuffix("/v1"))
        yield server


def test_the_preset_is_in_the_sdk_has_prices_and_is_told_not_to_think(endpoint):
    assert OPENAI_MODEL in get_args(openai.types.ChatModel)
    usage = score(endpoint, llm=f"openai:{OPENAI_MODEL}", mode="likelihood").summary()["llm"]
    assert {(body["reasoning_effort"], body["temperature"]) for body in endpoint.requests} == {("none", 0)}
    assert usage["cost"] == pytest.approx(4 * (200 * 0.10 + 20 * 0.50) / 1e6)


def test_the_servers_own_models_are_offered(endpoint):
    settings = LLMSettings(model="openai:any", base_url=endpoint.url)
    assert offered_models(settings, None) == ()
    endpoint.pages["/v1/models"] = {"data": [{"id": "b"}, {"id": "a"}]}
    assert offered_models(settings, None) == ("a", "b")


@pytest.mark.parametrize("thought", THINKING)
def test_a_thinking_model_is_told_not_to_and_paid_once_for_it(endpoint, thought):
    endpoint.behave = lambda body, tries: None if body.get("reasoning_effort") == "none" else THINKING[thought]
    assert score(endpoint, concurrency=1).predictions()["llm"].notna().all()
    assert len(endpoint.requests) == 5


def test_a_model_that_must_think_gets_room_or_stops_the_run(endpoint):
    endpoint.behave = lambda body, tries: None if body["max_tokens"] > 2000 else THINKING["in the text"]
    assert score(endpoint, concurrency=1).predictions()["llm"].notna().all()
    assert len(endpoint.requests) == 6
    with pytest.raises(StoppedError, match="thinks before it answers"):
        score(endpoint, concurrency=1, mode="likelihood")
    assert len(endpoint.requests) == 8


def test_calls_to_this_machine_go_past_the_proxy_and_follow_no_redirect(endpoint, proxy):
    score(endpoint)
    endpoint.behave = lambda body, tries: (307, "", {"Location": f"{proxy.url}/chat/completions"})
    with pytest.raises(StoppedError, match="HTTP 307"):
        score(endpoint, shots=2)
    assert not proxy.requests
    assert not proxy.looked_up


@pytest.mark.parametrize("cloud", [False, True])
@pytest.mark.slow
def test_nothing_goes_to_another_machine_before_consent(endpoint, proxy, cli, monkeypatch, cloud):
    server = endpoint if cloud else proxy
    place = ["openai:big:120b-cloud", endpoint.url] if cloud else ["openai:big", "http://lender.invalid/v1"]
    command = ["run", "sample:german", "--scorers", "llm", "--test-rows", 3, "--llm", place[0], "--base-url", place[1]]
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *question, **options: False)
    refused = cli(*command)
    assert "outside this machine" in refused.stderr
    assert "Nothing was sent" in refused.stderr
    assert not server.requests
    assert not server.looked_up
    monkeypatch.setattr("typer.confirm", lambda *question, **options: True)
    assert cli(*command).returncode == 0
    assert len(server.requests) == 3


@pytest.mark.parametrize(("name", "is_asked"), [("house", True), ("library/House:latest", True), ("house:7b", False)])
@pytest.mark.slow
def test_a_cloud_model_under_another_name_needs_consent(endpoint, cli, monkeypatch, name, is_asked):
    copied = {"name": "house:latest", "remote_model": "big:120b", "remote_host": "https://cloud.invalid:443"}
    endpoint.pages["/api/tags"] = {"models": [{"name": "house:7b"}, copied]}
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *question, **options: False)
    model = ["--llm", f"openai:{name}", "--base-url", endpoint.url]
    done = cli("run", "sample:german", "--scorers", "llm", "--test-rows", 3, *model)
    assert ("outside this machine" in done.stderr) == is_asked
    assert len(endpoint.requests) == (0 if is_asked else 3)


@pytest.mark.parametrize(
    "opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 500 No\r\n\r\n"]
)
def test_a_reply_that_drips_times_out(endpoint, opening):
    sent = []

    def drip():
        yield opening
        for _ in range(300):
            time.sleep(0.1)
            sent.append(1)
            yield b"x"

    endpoint.behave = lambda body, tries: drip()
    with pytest.raises(StoppedError, match="did not answer in time"):
        score(endpoint, timeout=0.5, retries=0, test_rows=1)
    assert len(sent) < 300


def test_a_huge_reply_is_a_failed_call(endpoint):
    endpoint.behave = lambda body, tries: completion("x" * 5_000_000)
    with pytest.raises(StoppedError, match="larger than 4 MB"):
        score(endpoint, test_rows=1)
    assert len(endpoint.requests) == 1


@pytest.mark.slow
def test_a_swapped_model_gets_no_answers_from_the_cache_and_scores_nobody_for_the_old_run(endpoint):
    def load(size):
        endpoint.pages["/v1/models"] = {"data": [{"id": "m.gguf", "owned_by": "llamacpp", "meta": {"size": size}}]}

    load(1)
    run = score(endpoint)
    assert score(endpoint).summary()["llm"]["calls"] == 0
    load(2)
    assert score(endpoint).summary()["llm"]["calls"] == 4
    with pytest.raises(InputError, match="changed since this run"):
        creditbench.Run(run.id).score(portfolio_of().cells.head(2), "llm")


@pytest.mark.slow
def test_ollama_gets_one_call_at_a_time_and_no_prompt_that_it_would_cut(endpoint):
    endpoint.pages["/api/ps"], endpoint.delay = {"models": []}, 0.05
    score(endpoint)
    assert endpoint.most_at_once == 1
    with pytest.raises(InputError, match=r"takes 4,096.*--context-tokens"):
        score(endpoint, shots=90)
    assert len(endpoint.requests) == 4
    endpoint.pages["/api/ps"] = {"models": [{"name": "fake:latest", "context_length": 32768}]}
    assert score(endpoint, shots=90).summary()["llm"]["calls"] == 4


def test_a_403_does_not_blame_the_key(endpoint):
    endpoint.behave = lambda body, tries: error(403, "Country not supported")
    with pytest.raises(StoppedError, match=r"region.*Country not supported") as stop:
        score(endpoint)
    assert "key" not in str(stop.value)


@pytest.mark.parametrize("typed", [KEY, f"sk-{KEY}"])
def test_a_key_typed_as_its_variable_is_refused_and_never_repeated(endpoint, cli, tmp_path, typed):
    run = score(endpoint)
    for command in (["run", "sample:german", *endpoint.flags], ["resume", run.id]):
        done = cli(*command, "--api-key-env", typed)
        assert done.returncode == 2
        assert "is not set" in done.stderr
        assert KEY not in done.stdout + done.stderr
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


@pytest.mark.slow
def test_a_key_that_an_earlier_release_stored_stays_out_of_the_report(endpoint, cli, tmp_path):
    study = study_of(score(endpoint))
    study.store.runs.update(study.id, settings=study.settings.replace(llm=study.settings.llm.replace(api_key_env=KEY)))
    assert cli("report", study.id, "--out", tmp_path / "report.html").returncode == 0
    assert KEY not in (tmp_path / "report.html").read_text(encoding="utf-8")
