"""What each target needs beyond equal results."""

import openpyxl
import pandas as pd
import pytest
import sqlglot

import creditbench
from creditbench.exports.sql import DIALECTS
from tests.books import loans, portfolio_of
from tests.exports import targets
from tests.exports.test_equality import hostile


@pytest.fixture
def card():
    run = creditbench.run(portfolio_of(loans(800)), scorers="woe")
    run.choose_cutoff("woe", cutoff=0.2)
    return run.freeze("woe", "card")


@pytest.mark.slow
def test_each_dialect_but_sql_servers_is_one_select_that_reads_only_the_applicants(tmp_path):
    portfolio, _, _, policy = hostile()
    run = creditbench.run(portfolio, scorers="woe")
    run.choose_cutoff("woe", **policy)
    model = run.freeze("woe", "card")
    for dialect in DIALECTS.keys() - {"tsql"}:
        model.export(tmp_path / "card.sql", "sql", dialect=dialect)
        (query,) = sqlglot.parse((tmp_path / "card.sql").read_text("utf-8"), dialect)
        tables = {table.name for table in query.find_all(sqlglot.exp.Table)} - {cte.alias for cte in query.ctes}
        assert tables == {"applicants"}
        assert query.named_selects[:3] == ["loan_id", "pd", "decision"]


def test_text_in_a_column_of_numbers_is_referred_and_never_taken_for_zero(card, tmp_path):
    ordinary = loans(1).assign(income=9000.0, amount=2000.0, previous_late=0).to_dict("records")[0]
    records = [ordinary, ordinary | {"amount": "2000"}, ordinary | {"amount": "2.000,50"}]
    for format, target in (("sql", targets.in_sqlite), ("python", targets.in_python)):
        card.export(tmp_path / "card", format)
        found = target(tmp_path / "card", records, dict.fromkeys(ordinary, "text"))
        assert found["decision"].tolist() == ["approve", "approve", "refer"]
        assert found["flag"][2] == "amount: unreadable value"


@pytest.mark.slow
def test_a_loan_officer_types_an_applicant_into_the_workbook(card, tmp_path):
    cases = card.export(tmp_path / "card.xlsx", "xlsx")["cases"]
    applicant = {"income": 1500, "amount": 9000, "previous_late": 2, "housing": "RENT", "term": 24}
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    for label, cell in book["Applicant"].iter_rows(min_row=15, max_col=2):
        if not cell.protection.locked:
            cell.value = applicant[label.value.replace(" ", "_")]
    shown = list(targets.recalculated(book, tmp_path / "typed.xlsx")["Applicant"].iter_rows(values_only=True))
    results, expected = {row[0]: row[1] for row in shown}, card.score(pd.DataFrame([applicant])).iloc[0]
    assert [results[label] for label in ("Decision", "Grade", "Total points")] == expected[
        ["decision", "grade", "score"]
    ].tolist()
    assert results["PD"] == pytest.approx(expected["pd"])
    assert results["Reason 1"].startswith(expected["code_1"])
    assert sum(row[2] or 0 for row in shown[14:]) == expected["score"]
    assert shown[-1][0].startswith(f"{cases} of {cases} ")
