import html
import io
import re
import subprocess

import docx
import numpy as np
import openpyxl
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench.app.report.files import as_html, as_word
from creditbench.app.report.sheets import as_workbook
from creditbench.app.report.validation import validation_paper
from creditbench.store.store import Store
from creditbench.workbench.validation import validation_of
from tests.books import HOSTILE, loans, portfolio_of, with_cutoff
from tests.exports.targets import converted, needed


def paper_of(model, scorer=None):
    return validation_paper(validation_of(Store(), model, scorer))


@pytest.mark.parametrize("scorer", ["scorecard", "llm", "deny-all"])
@pytest.mark.slow
def test_the_report_is_whole_offline_and_inert_in_each_format(endpoint, scorer):
    table = loans().rename(columns={"amount": "<script>\x02"}).assign(sex=HOSTILE * 50)
    run = creditbench.run(
        portfolio_of(table), scorers=["logistic", scorer], calibrate="platt", name="<img src=x>", **endpoint.options
    )
    paper = paper_of(with_cutoff(run).id, scorer)
    page = re.sub('<img alt="[^"]*" src="data:image/png;base64,[^"]*">', "", as_html(paper).decode())
    assert "&lt;script&gt;" in page
    assert "<td>=1+1</td>" in page
    assert not re.search(r"<script|<img|<link|href=|\bnan\b", page)
    assert f"{run.summary()['scorers']['logistic']['auc']:.3f}" in page
    word = docx.Document(io.BytesIO(as_word(paper)))
    assert set(HOSTILE) <= {cell.text for table in word.tables for row in table.rows for cell in row.cells}
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(as_workbook(paper))) for row in sheet for cell in row]
    assert "=1+1" in [cell.value for cell in cells]
    assert not any(cell.data_type == "f" for cell in cells)


def test_a_report_without_outcomes_does_not_recommend_the_model(endpoint):
    run = creditbench.run(
        creditbench.load(loans().drop(columns="default")), scorers="scorecard", default_rate=0.1, **endpoint.options
    )
    page = html.unescape(as_html(paper_of(run.id)).decode())
    assert "not validated" in page
    assert "Not recommended" in page


@pytest.mark.slow
def test_the_summary_has_scikit_learns_gini_and_scipys_ks_for_test_and_later_loans(cli_json, tmp_path):
    run = with_cutoff(creditbench.run(portfolio_of(loans(1000)), scorers="woe"))
    model, later = run.freeze("woe", "card"), loans(500, seed=1)
    model.monitor(later, period="2025-01")
    cli_json("report", model.name, "--out", tmp_path / "report.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "report.xlsx")["2 Gini and KS"].iter_rows(min_row=2, values_only=True)
    tested = run.predictions()
    samples = [(loans(1000)["default"][tested["row"]], tested["woe"]), (later["default"], model.score(later)["pd"])]
    for row, (bad, pds) in zip(rows[1:], samples, strict=True):
        bad, pds = np.array(bad) == 1, np.array(pds)
        assert row[3] == pytest.approx(2 * roc_auc_score(bad, pds) - 1)
        assert row[6] == pytest.approx(ks_2samp(pds[bad], pds[~bad]).statistic)


@pytest.mark.slow
def test_the_summary_takes_two_pages_in_libreoffice(cli_json, tmp_path):
    run = with_cutoff(creditbench.run(creditbench.load("sample:german"), scorers="woe,logistic"))
    cli_json("report", run.id, "--out", tmp_path / "report.docx")
    command = [needed("pdftotext"), converted(tmp_path / "report.docx", "pdf"), "-"]
    pages = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")
    assert "Recommendation" in pages[0]
    assert "Limits" in pages[1]
    assert pages[2].startswith("Appendix A")
    assert len(pages) < 12
