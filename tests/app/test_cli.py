import subprocess
import sys
import tomllib

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from tests.books import ROOT, loans


@pytest.mark.slow
def test_printed_aucs_equal_those_of_the_written_scores(cli, cli_json, endpoint, tmp_path):
    arguments = [
        "run",
        "sample:german",
        "--scorers",
        "logistic,xgboost,llm",
        *endpoint.flags,
        "--out",
        tmp_path / "p.csv",
    ]
    done = cli(*arguments)
    assert "200 LLM calls" in done.stderr
    assert f"Sent to {endpoint.url}" in done.stderr
    written, printed = pd.read_csv(tmp_path / "p.csv"), cli_json(*arguments)
    for name, figures in printed["scorers"].items():
        assert figures["n"] == 200
        assert figures["auc"] == pytest.approx(roc_auc_score(written["bad"], written[name]))
        assert f"{figures['auc']:.4f}" in done.stdout
    assert written["bad"].tolist() == creditbench.load("sample:german").outcomes[written["row"]].tolist()


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (b"", "--target default", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "--target default", "no table"),
        (None, "--target defualt", "Did you mean 'default'"),
        (None, "", "No target column"),
        (loans().assign(default=0).to_csv().encode(), "--target default --bad 1", "only one value"),
        (None, "--target default --scorers lightgmb", "Unknown scorer"),
        (None, "--target default --test-size 1.5", "test size"),
        (None, "--target default --llm gpt-4o", "local:HUB_ID_OR_FOLDER"),
        (None, "--target default --threshold high", "threshold"),
        (None, "--target default --encoding klingon", "klingon"),
        (None, "--target default --out missing/p.csv", "folder does not exist"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message_and_stores_nothing(cli, home, tmp_path, content, flags, cause):
    (tmp_path / "loans.csv").write_bytes(loans().to_csv().encode() if content is None else content)
    done = cli("run", tmp_path / "loans.csv", *flags.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert not home.exists()


def test_a_long_id_is_exported_unchanged(cli, tmp_path):
    table = loans().assign(loan_id=[str(9007199254740993 + 2 * n) for n in range(300)])
    table.to_csv(tmp_path / "in.csv", index=False)
    cli("run", tmp_path / "in.csv", "--target", "default", "--scorers", "logistic", "--out", tmp_path / "p.csv")
    written = pd.read_csv(tmp_path / "p.csv", dtype={"loan_id": str})
    assert written["loan_id"].tolist() == table["loan_id"][written["row"]].tolist()


def test_help_imports_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "creditbench", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "monitor" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "sklearn", "torch", "pyarrow", "streamlit"}


def test_the_version_is_that_of_the_package(cli):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert cli("--version").stdout == f"creditbench {declared}\n"


def test_the_help_groups_its_flags(cli):
    lines = cli("run", "--help").stdout.splitlines()
    assert {"Scorers:", "Reading the file:", "Language model:", "Cards:"} <= set(lines)


@pytest.mark.slow
def test_a_warning_is_said_once(cli, endpoint):
    said = cli("run", "sample:german", "--scorers", "scorecard,hybrid,llm", "--test-rows", 10, *endpoint.flags).stderr
    warnings = [line for line in said.splitlines() if line.startswith("Warning")]
    assert warnings
    assert len(warnings) == len(set(warnings))
