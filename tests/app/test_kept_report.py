"""A version keeps its report's figures: they outlive its run, travel in its file, and point to no borrower."""

import io
import json
import shutil
from copy import deepcopy
from random import Random

import docx
import openpyxl
import pytest

import creditbench
from creditbench.app.report.files import WRITERS, as_html, as_word
from creditbench.app.report.sheets import as_workbook
from creditbench.app.report.validation import validation_paper
from creditbench.errors import InputError
from creditbench.lending.report import MOST_ROWS, Table
from creditbench.store.model_files import version_file
from creditbench.store.store import Store
from creditbench.workbench.frozen import import_version
from creditbench.workbench.validation import validation_of
from tests.books import ROOT, loans, portfolio_of
from tests.fuzzing import damaged_json
from tests.stores import fitted_once
from tests.wording import says


@fitted_once
def run():
    table = loans(400).astype({"amount": object}).assign(religion=["Zqfaith"] * 4 + ["first", "second"] * 198)
    table.loc[5, "amount"], table.loc[6:8, "housing"] = "ask Zqname", "Zqboat"
    run = creditbench.run(portfolio_of(table, exclude="Zqfraud=loan_id='L0-00020'"), scorers="woe")
    run.choose_cutoff("woe", cutoff=0.3, decline_when=["Late=previous_late > 2", "Tent=housing = 'tent'"])
    run.freeze("woe", "p")
    return run


def paper_of(model):
    return validation_paper(validation_of(Store(), model, None))


def imported(document):
    return import_version(Store(), version_file("other", document))


def test_the_report_is_the_same_from_the_run_without_it_and_in_another_store(run, tmp_path, monkeypatch):
    page = as_html(paper_of("p@1"))
    assert validation_of(Store(), run.id, "woe").figures == creditbench.Model("p@1").kept_report
    Store().runs.delete(run.id)
    assert as_html(paper_of("p@1")) == page
    creditbench.Model("p@1").export(tmp_path / "p.json", "json")
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "empty"))
    assert as_html(paper_of(import_version(Store(), (tmp_path / "p.json").read_bytes()))) == page


def test_monitoring_stays_live_after_the_run_is_gone(run):
    Store().runs.delete(run.id)
    creditbench.Model("p@1").monitor(loans(200, 1), period="2025-01")
    validation = validation_of(Store(), "p@1", None)
    assert validation.ranking["n"].iloc[-1] == 200
    assert "2025-01" in str(validation.checks[3].finding)


def test_the_figures_name_no_rare_value_and_no_outcome_of_a_few_loans(run):
    figures = creditbench.Model("p@1").kept_report
    assert not [word for word in ("Zq", "L0-0") if word in figures.model_dump_json()]
    parts = [figures.grades, *figures.fairness, *figures.policy]
    for table in (part.frame() for part in parts if isinstance(part, Table) and "n" in part.columns):
        for row in table[table["n"] < 5].to_dict("records"):
            assert row.get("bad_rate", row.get("default_rate")).value is None
    tested = run.predictions()["bad"]
    curve = figures.roc.frame()
    steps = (curve["fpr"] * (tested == 0).sum() + curve["tpr"] * tested.sum()).diff().dropna()
    assert steps.round().min() >= 5


def test_a_version_of_an_earlier_release_reports_from_its_run_or_says_why_not(home):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "store-2.0.0.zip", home)
    validation = validation_of(Store(), "personal@1", None)
    assert validation.figures.ranking[1].n == len(validation.model.study.loans.test)
    Store().runs.delete(validation.model.run)
    with pytest.raises(InputError) as refusal:
        validation_of(Store(), "personal@1", None)
    assert says(str(refusal.value), "report-needs-its-run", model="personal@1")


def test_an_imported_files_figures_stay_text(run):
    document, text = Store().versions.document("p@1"), "=1+1<script>"
    table = {"title": text, "columns": {text: [text]}}
    document["report"] |= {"name": text, "data": [{"text": text}, table]}
    paper = paper_of(imported(document))
    assert b"<script" not in as_html(paper)
    assert text in [paragraph.text for paragraph in docx.Document(io.BytesIO(as_word(paper))).paragraphs]
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(as_workbook(paper))) for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == text} == {"s"}


def test_damaged_or_huge_figures_are_refused(run):
    document = Store().versions.document("p@1")
    for damage in [
        {"data": [{"columns": {"a": [1], "b": [1, 2]}}]},
        {"data": [{"columns": {"a": [{"value": 0.5}, "text"]}}]},
        {"data": [{"columns": {"a": [0] * (MOST_ROWS + 1)}}]},
        {"data": [{"columns": {"a": [0] * MOST_ROWS}}] * 61},
        {"data": [{"text": "x" * 40_000}]},
        {"data": [{"text": "x", "style": "callout"}]},
        {"roc": {"columns": {"scorer": ["woe"], "fpr": [1e300], "tpr": [0.5]}}},
        {"review": document["report"]["review"] | {"checks": []}},
    ]:
        with pytest.raises(InputError, match="damaged"):
            imported(document | {"report": document["report"] | damage})


@pytest.mark.slow
def test_figures_that_are_damaged_at_random_are_refused_or_written(run):
    document, written = Store().versions.document("p@1"), 0
    for seed in range(40):
        report = damaged_json(deepcopy(document["report"]), Random(seed))
        try:
            paper = paper_of(imported(document | {"report": json.loads(json.dumps(report))}))
        except (InputError, UnicodeEncodeError):
            continue
        written += bool(list(WRITERS.values())[seed % 3](paper))
    assert 0 < written < 40
