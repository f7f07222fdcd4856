"""An export says exactly how it was checked."""

import json

import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.exports import python
from creditbench.workbench.exporting import ExportOptions, export
from tests.books import loans, portfolio_of


def version_of(scorer):
    run = creditbench.run(portfolio_of(loans(600)), scorers=scorer)
    run.choose_cutoff(scorer, cutoff=0.1)
    return run.freeze(scorer, "personal")


def codes(made):
    return [sentence.code for sentence in made.proof.params["sentences"]]


@pytest.mark.slow
def test_only_a_file_that_was_run_is_said_to_have_been():
    card = version_of("woe")
    for options, was_run in [
        ({"format": "sql"}, True),
        ({"format": "sql", "dialect": "postgres"}, False),
        ({"format": "pmml"}, False),
    ]:
        made = export(card, ExportOptions(**options))
        assert made.file_was_run == was_run
        assert ("export-ran" in codes(made)) == was_run
        assert ("export-run-it-yourself" in codes(made)) != was_run


@pytest.mark.slow
def test_nothing_is_written_if_the_export_gives_another_result(monkeypatch, tmp_path):
    card = version_of("woe")
    module_text = python.module_text
    monkeypatch.setattr(python, "module_text", lambda program: module_text(program).replace("'decline'", "'refer'"))
    with pytest.raises(InputError, match="does not equal the model"):
        card.export(tmp_path / "card.py", "python")
    assert not list(tmp_path.glob("card.*"))


@pytest.mark.slow
def test_trees_count_the_cases_that_they_refer_and_the_model_declines():
    trees = version_of("lightgbm")
    made = export(trees, ExportOptions(format="python"))
    cases = json.loads(made.cases_file)["cases"]
    own = trees.score(pd.DataFrame([case["applicant"] for case in cases]), reasons=False)["decision"]
    differing = int((own != [case["expected"]["decision"] for case in cases]).sum())
    assert differing > 0
    agreement = made.proof.params["sentences"][1]
    assert agreement.code == "export-agreed-but-referred"
    assert agreement.params["referred"] == differing
