"""The word `latest` names the newest run wherever a run is named."""

import pytest
import typer

import creditbench
from creditbench.app.cli.main import app
from tests.books import portfolio_of

NAMING_A_RUN = {
    name: parameter
    for name, command in typer.main.get_command(app).commands.items()
    for parameter in command.params
    if parameter.metavar in ("RUN", "MODEL") and parameter.param_type_name == "argument"
}


def a_run():
    return creditbench.run(portfolio_of(), scorers="logistic").id


def test_delete_latest_deletes_only_the_newest_run(cli):
    older = a_run()
    newer = a_run()
    done = cli("delete", "latest", "--yes")
    assert done.returncode == 0, done.stderr
    assert newer in done.stdout
    assert [run["run"] for run in creditbench.runs()] == [older]


def test_python_opens_the_latest_run_and_stays_with_it():
    first = a_run()
    opened = creditbench.Run("latest")
    second = a_run()
    assert opened.summary()["run"] == first
    assert creditbench.Run("latest").id == second


def test_every_command_that_takes_a_run_knows_latest(cli):
    assert {"delete", "show", "score", "log"} <= NAMING_A_RUN.keys()
    with pytest.raises(creditbench.InputError, match="no run yet"):
        creditbench.Run("latest")
    for command in NAMING_A_RUN:
        done = cli(command, "latest")
        assert done.returncode == 2, command
        assert "no run yet" in done.stderr, command
