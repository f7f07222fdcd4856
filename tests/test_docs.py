"""The manual's examples run. A fake endpoint stands in for the default model, to keep them quick."""

import re
import shlex

import pytest

from tests.books import ROOT, loans

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("creditbench ")]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans().to_csv("loans.csv", index=False)
    # The first of these is approved, so that a person can decline them.
    loans(40, 1).drop(columns="default").to_csv("applicants.csv", index=False)


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and p.stem != "results"], ids=lambda page: page.stem)
@pytest.mark.slow
def test_commands(page, cli, endpoint):
    for line in commands(page):
        words = shlex.split(line)[1:]
        done = cli(*words, *(endpoint.flags if words[0] in ("run", "ablate", "curve") else []))
        assert done.returncode == 0, (line, done.stderr)
        assert done.stdout, line


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
@pytest.mark.slow
def test_python(page, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
        assert "AUC" in capsys.readouterr().out


@pytest.mark.parametrize(
    "line", re.findall(r"\| `((?:run|ablate|curve) [^`]*)`", (ROOT / "docs/papers.md").read_text(encoding="utf-8"))
)
@pytest.mark.slow
def test_the_papers_experiments_can_be_planned(line, cli_json, endpoint):
    command, *words = shlex.split(line)
    plan = cli_json(command, "sample:cooperative", *words, "--test-rows", 4, *endpoint.flags, "--dry-run")["plan"]
    assert (plan["calls"] > 0) == (command == "ablate" or "llm" in line)


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert not [link for page, link in links if not (page.parent / link).exists()]
