"""What programs rely on. An entry leaves `released_surface.json` only with an upgrade step in the changelog."""

import inspect
import json
from pathlib import Path

import pytest
import typer

import creditbench
from creditbench import estimators
from creditbench.app.cli.main import app
from tests.books import loans

RELEASED = Path(__file__).with_name("released_surface.json")


def python_surface():
    public = {name: getattr(creditbench, name) for name in creditbench.__all__}
    for owner in (creditbench.Run, creditbench.Model):
        public |= {f"{owner.__name__}.{name}": item for name, item in vars(owner).items() if inspect.isfunction(item)}
    public |= {f"estimators.{name}": getattr(estimators, name) for name in estimators.__all__}
    has_signature = {name: item for name, item in public.items() if not name.endswith("Error")}
    return {
        name: list(inspect.signature(item).parameters) if name in has_signature else [] for name, item in public.items()
    }


def flags():
    commands = typer.main.get_command(app).commands
    return {
        name: sorted(o for p in command.params for o in p.opts + p.secondary_opts if o.startswith("--"))
        for name, command in commands.items()
    }


def paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    return {
        path
        for key, item in value.items()
        if key != "undefined"
        for path in {prefix + key, *paths(item, f"{prefix}{key}.")}
    }


def json_keys(cli_json, endpoint, folder):
    loans().assign(opened="2024-01-31").to_csv(file := folder / "loans.csv", index=False)
    data, llm = [file, "--target", "default", "--bad", "1"], ["--test-rows", "20", "--llm-rows", "16", *endpoint.flags]
    run = cli_json("run", *data, *llm, "--scorers", "logistic,llm", "--calibrate", "platt")
    printed = {
        "run": run,
        "inspect": cli_json("inspect", *data),
        "prompt": cli_json("prompt", *data),
        "evaluate": cli_json("evaluate", *data, "--scores", "amount,term"),
        "ablate": cli_json("ablate", *data, *llm, "--prompts", "neutral,expert", "--scorers", "random"),
        "curve": cli_json("curve", *data, "--scorers", "logistic", "--budgets", "20"),
        "runs": cli_json("runs"),
        "cutoff": cli_json("cutoff", run["run"], "--scorer", "logistic", "--gain", 0.15, "--loss", 0.6),
        "score": cli_json("score", run["run"], file, "--scorer", "logistic", "--out", folder / "out.csv"),
        "monitor": cli_json("monitor", run["run"], file, "--scorer", "logistic"),
    }
    printed |= handed_over(cli_json, data, endpoint, folder)
    return {command: sorted(paths(values)) for command, values in printed.items()}


def handed_over(cli_json, data, endpoint, folder):
    card, file = ["latest", "--scorer", "woe"], data[0]
    cli_json("run", *data, "--scorers", "woe,scorecard", *endpoint.flags)
    cli_json("cutoff", "latest", "--scorer", "scorecard", "--cutoff", 0.5)
    cli_json("freeze", "latest", "--scorer", "scorecard", "--name", "personal")
    cli_json("cutoff", *card, "--cutoff", 0.01)
    printed = {"freeze": cli_json("freeze", *card, "--name", "personal")}
    batch = cli_json("score", "personal@2", file, "--out", folder / "out.csv")["batch"]
    return printed | {
        "guesses": cli_json("guesses", "latest"),
        "override": cli_json("override", batch, "--row", 0, "--decision", "approve", "--reason", "Known to us"),
        "monitor a version": cli_json("monitor", "personal@2", file, "--period", "2024-02"),
        "outcomes": cli_json("outcomes", "personal@2", file, "--key", "loan_id"),
        "monitor the log": cli_json("monitor", "personal@2", "--from-log"),
        "log": cli_json("log", "personal@2"),
        "compare": cli_json("compare", "personal@1", "personal@2", file),
        "export": cli_json("export", "personal@2", "--format", "json", "--out", folder / "model.json"),
        "import": cli_json("import", folder / "model.json"),
        "report": cli_json("report", "personal@2", "--out", folder / "report.xlsx"),
        "runs and versions": cli_json("runs"),
        "archive": cli_json("archive", "latest", "--out", folder / "project.zip"),
        "restore": cli_json("restore", folder / "project.zip"),
    }


def missing(part, present):
    released = json.loads(RELEASED.read_text())[part]
    assert released
    return {
        name: gone
        for name, items in released.items()
        if (gone := {name} - present.keys() or set(items) - set(present[name]))
    }


def test_python_names_and_arguments_stay():
    assert not missing("python", python_surface())


def test_commands_and_flags_stay():
    assert not missing("flags", flags())


@pytest.mark.slow
def test_json_keys_stay(cli_json, endpoint, tmp_path):
    assert not missing("json", json_keys(cli_json, endpoint, tmp_path))
