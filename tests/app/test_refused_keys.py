"""A refused key's message points to where this user gives one."""

import pytest

import creditbench
from creditbench import StoppedError
from creditbench.app.worker import launch
from creditbench.studies.jobs import requeue
from tests.books import portfolio_of, study_of, wait_for_workers
from tests.fake_endpoint import error
from tests.screens import control, opened_at, shown_text


@pytest.fixture
def refused(endpoint, monkeypatch):
    monkeypatch.setenv("OUR_KEY", "an-expired-key")
    endpoint.behave = lambda body, tries: error(401, "no")
    with pytest.raises(StoppedError, match="Put a valid key in the variable OUR_KEY"):
        creditbench.run(portfolio_of(), scorers="llm", test_rows=2, api_key_env="OUR_KEY", **endpoint.options)
    return creditbench.Run(creditbench.runs()[0]["run"])


def test_a_screen_points_to_its_own_field(refused):
    workbench = opened_at("compare")
    assert "Put a valid key in the field “API key”" in shown_text(workbench)
    assert "OUR_KEY" not in shown_text(workbench)
    assert control(workbench, "API key").value == ""


@pytest.mark.slow
def test_a_typed_key_comes_before_the_runs_variable(refused, endpoint, home):
    endpoint.behave = lambda body, tries: None
    study = study_of(refused)
    requeue(study, study.settings)
    launch(home, refused.id, "a-typed-key")
    wait_for_workers()
    assert endpoint.headers[-1]["authorization"] == "Bearer a-typed-key"
