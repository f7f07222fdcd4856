"""Freezing under a name that has a version."""

import pytest

import creditbench
from creditbench import InputError
from creditbench.store.model_files import version_file
from creditbench.store.store import Store
from creditbench.workbench.frozen import frozen_as, import_version
from creditbench.workbench.model import Model
from tests.books import portfolio_of, study_of
from tests.screens import control, enter, opened_at, press, shown_text
from tests.stores import fitted_once

RULES = {"Long": "term > 40", "Late": "previous_late > 2"}


@fitted_once
def run():
    fitted = creditbench.run(portfolio_of(), scorers="logistic")
    fitted.choose_cutoff("logistic", cutoff=0.187, decline_when=RULES)
    assert fitted.freeze("logistic", "auto").changes() == []
    return fitted


def held():
    return [version["model"] for version in Store().versions.all()]


def test_what_differs_is_shown(run, cli):
    later = creditbench.run(portfolio_of(), scorers="logistic", drop=["housing"])
    rules = {"decline_when": RULES | {"Late": "previous_late > 3"}, "refer_when": "Large=amount > 9000"}
    later.choose_cutoff("logistic", cutoff=0.25, refer_band=0.05, **rules)
    assert cli("freeze", later.id, "--scorer", "logistic", "--name", "auto").stdout.splitlines()[1:] == [
        "What differs from auto@1:",
        f"The run was {run.id}, and is now {later.id}.",
        "The cut-off was 18.7%, and is now 25%.",
        "The referral limit was none, and is now 30%.",
        "No longer scored: 'housing'.",
        "The rule 'Late' (decline when previous_late > 2) is now 'Late' (decline when previous_late > 3).",
        "The rule 'Large' is new: refer when amount > 9000.",
    ]


@pytest.mark.parametrize("softened", [{}, {"Long": RULES["Long"]}])
def test_a_rule_is_dropped_only_when_that_is_asked_for(run, softened, cli_json):
    run.choose_cutoff("logistic", decline_when={"Late": RULES["Late"]}, refer_when=softened)
    for drop_rule in ((), "Late"):
        with pytest.raises(InputError, match=r"lacks what auto@1 has: 'Long' \(decline when term > 40\)"):
            run.freeze("logistic", "auto", drop_rule=drop_rule)
    with pytest.raises(InputError, match="'Late' is not among"):
        run.freeze("logistic", "auto", drop_rule=["Long", "Late"])
    assert held() == ["auto@1"]
    found = cli_json("freeze", run.id, "--scorer", "logistic", "--name", "auto", "--drop-rule", "Long")
    assert "The rule 'Long' is dropped: decline when term > 40." in found["changes"]
    assert run.freeze("logistic", "auto").name == "auto@3"


@pytest.mark.slow
def test_the_screen_shows_what_differs_and_waits_for_each_dropped_rule(run):
    run.choose_cutoff("logistic", cutoff=0.3, decline_when={"Late": RULES["Late"]})
    control(workbench := opened_at("lend", "Versions", scorer="logistic"), "Name").set_value("auto")
    press(workbench, "Freeze")
    assert "The cut-off was 18.7%, and is now 30%." in shown_text(workbench)
    assert control(workbench, "Freeze as the next version").disabled
    assert held() == ["auto@1"]
    enter(workbench, "Drop the rule “Long”", True)
    press(workbench, "Freeze as the next version")
    assert held() == ["auto@2", "auto@1"]


def test_a_run_knows_its_version_although_its_stored_rule_is_now_read_otherwise(run):
    store = Store()
    document = store.versions.document("auto@1")
    document["policy"]["rules"][0]["holds"]["operation"] = "ge"
    store.lending.save_policy(run.id, "logistic", document["policy"])
    import_version(store, version_file("old@1", document))
    assert "old@1" in frozen_as(Model.of_run(study_of(run), "logistic"))
