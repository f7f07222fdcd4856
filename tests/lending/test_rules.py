"""The lender's rules: slips in them, what they catch, and stored ones."""

import json

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.lending.version import VersionDocument, fingerprint
from creditbench.portfolio.building import build_portfolio
from creditbench.store.store import Store
from creditbench.workbench.frozen import import_version
from tests.books import FAULTS, fault, loans, portfolio_of
from tests.exports import targets
from tests.stores import fitted_once

KNOCK_OUTS = ["Fraud=bureau='fraud'", "Written off=bureau='written off'"]
KINDS = dict.fromkeys(["income", "amount", "order", "util"], "number") | dict.fromkeys(["select", "bureau", "region"])
GOOD = {"income": 9000.0, "amount": 2000.0, "term": 12, "previous_late": 0, "housing": "own"}


@fitted_once
def run():
    return creditbench.run(fault("rules.csv"), scorers="woe", drop=["bureau"])


@pytest.mark.parametrize("name", ["rules.mixed_case.csv", "rules.spacing.csv"])
@pytest.mark.slow
def test_every_spelling_of_a_knock_out_is_declined_everywhere(run, name, tmp_path):
    run.choose_cutoff("woe", cutoff=0.3, decline_when=KNOCK_OUTS)
    model = run.freeze("woe", "card")
    records = pd.read_csv(FAULTS / name, dtype={"region": str}).assign(util=20).to_dict("records")
    assert model.score(FAULTS / name)["decision"].tolist() == ["decline"] * 3
    assert [model.decide(record)["decision"] for record in records] == ["decline"] * 3
    for format, target in (("sql", targets.in_sqlite), ("python", targets.in_python)):
        model.export(tmp_path / "card", format, key="none")
        assert target(tmp_path / "card", records, KINDS)["decision"].tolist() == ["decline"] * 3


def test_each_rule_says_how_many_training_rows_it_catches(run, cli):
    table = pd.read_csv(FAULTS / "rules.csv").drop(index=run.predictions()["row"])
    found = run.choose_cutoff("woe", cutoff=0.3, decline_when=KNOCK_OUTS, refer_when="Low=income < 2000")["rules"]
    expected = [0, (table["bureau"] == "written off").sum(), (table["income"] < 2000).sum()]
    assert [rule["caught"] for rule in found] == expected
    assert (found[2]["unchecked"], found[2]["training_rows"]) == (table["income"].isna().sum(), len(table))
    assert "caught" in cli("cutoff", run.id, "--scorer", "woe", "--cutoff", "0.3").stdout.lower()


@pytest.mark.parametrize(
    "written", ["order=0", "order==0", "order=0 AND amount>5000", "amount>5000 AND order=0", "bureau='clear'"]
)
def test_an_exclusion_without_its_reason_is_refused_with_the_right_form(written):
    with pytest.raises(InputError, match="has no reason") as error:
        fault("rules.csv", exclude=[written])
    assert f"`Your reason={written.replace('==', '=')}`" in str(error.value)


def test_a_run_says_what_each_exclusion_removed_and_a_reason_may_be_a_columns_name(cli):
    data = [FAULTS / "rules.csv", "--target", "default", "--bad", "1", "--exclude", "order=order=0"]
    rows = (pd.read_csv(FAULTS / "rules.csv")["order"] == 0).sum()
    assert f"The exclusion 'order' removed {rows} of" in cli("run", *data, "--scorers", "logistic").stdout
    assert creditbench.Run(creditbench.runs()[0]["run"]).summary()["exclusions"] == [{"reason": "order", "rows": rows}]


def test_a_stored_portfolio_with_a_slip_opens_with_a_warning():
    portfolio = fault("rules.csv")
    setup = portfolio.schema.setup.replace(exclude={"order": "0"})
    assert "stored-slip" in {
        found.code for found in build_portfolio("old", portfolio.raw, setup, setup).schema.findings
    }


def document_of(**options):
    run = creditbench.run(portfolio_of(**options), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.5, decline_when="Large=amount > 8000")
    return run, Store().versions.document(run.freeze("logistic", "personal").name)


def imported(document):
    whole = {"model": "other", "fingerprint": fingerprint(document), "version": document}
    return creditbench.Model(import_version(Store(), json.dumps(whole).encode(), "other"))


def test_stored_terms_are_never_used(tmp_path):
    _, document = document_of(derive=["burden=amount / term"])
    original = VersionDocument(**document)
    code = {"operation": "step", "kind": "number", "parts": [], "value": f"open({str(tmp_path / 'ran')!r}, 'w')"}
    document["policy"]["rules"][0]["holds"]["parts"][1] = code
    document["inputs"]["columns"][-1]["term"]["parts"][0] = code
    assert VersionDocument(**document).as_json() == original.as_json()
    assert imported(document).decide(GOOD | {"amount": 8001.0})["reason_1"] == "Large"
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_stored_rule_with_a_slip_refers_with_its_cause(tmp_path):
    run, document = document_of()
    document["policy"]["rules"][0]["expression"] = "1000<amount<2000"
    model = imported(document)
    Store().lending.save_policy(run.id, "logistic", VersionDocument(**document).policy)
    assert "chains two comparisons" in " ".join(model.export(tmp_path / "model.py", "python")["warnings"])
    exported = targets.in_python(tmp_path / "model.py", [GOOD], {}).iloc[0].rename({"flag": "flags"})
    for found in (model.decide(GOOD), run.score(pd.DataFrame([GOOD]), "logistic").iloc[0], exported):
        assert found["decision"] == "refer"
        assert '1000 < "amount" AND "amount" < 2000' in found["flags"]
    kept = run.choose_cutoff("logistic", decline_when=["Large=1000<amount<2000", "Late=previous_late > 3"])
    assert "chains two comparisons" in " ".join(kept["warnings"])


def test_a_derived_column_keeps_the_meaning_that_its_model_was_trained_on():
    _, document = document_of(derive=["inverse=POWER(term, -1)"])
    # As release 2 stored POWER(term, -1): blank unless the term is positive.
    stored = json.loads((FAULTS.parent / "power_in_release_2.json").read_bytes())
    assert document["inputs"]["columns"][-1]["term"] != stored
    document["inputs"]["columns"][-1]["term"] = stored
    assert VersionDocument(**document).as_json()["inputs"]["columns"][-1]["term"] == stored


def test_an_unreadable_cell_never_slips_past_a_rule():
    table = loans().assign(cards=np.zeros(300))
    run = creditbench.run(portfolio_of(table), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.5, decline_when="Cards=COALESCE(cards, 0) > 0")
    scored = run.score(pd.DataFrame([GOOD | {"cards": cell} for cell in ("", "three", "3")]), "logistic")
    assert scored["decision"].tolist() == ["approve", "refer", "decline"]
