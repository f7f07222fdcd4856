"""Files that are no plain text: workbooks, archives, Parquet and the statistics packages' own."""

import gzip
import io
import uuid
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import creditbench
from creditbench import InputError
from tests.books import FAULTS, fault, loans, portfolio_of, roles, warnings_of


def parquet_of(**columns):
    pq.write_table(
        pa.table(columns),
        buffer := io.BytesIO(),
        compression="zstd",
        store_schema=False,
        dictionary_pagesize_limit=1 << 24,
    )
    return buffer.getvalue()


def test_parquet_uuids_and_decimals():
    ids = [uuid.uuid5(uuid.NAMESPACE_DNS, str(n)) for n in range(3)]
    amounts = pa.array([Decimal("1.234"), Decimal("0"), None], pa.decimal128(20, 3))
    tiny = pa.array([Decimal("0E-10"), Decimal("1E-8"), Decimal("25000")], pa.decimal128(30, 10))
    portfolio = creditbench.load(parquet_of(key=pa.array([i.bytes for i in ids], pa.uuid()), amount=amounts, tiny=tiny))
    assert portfolio.cells["key"].tolist() == list(map(str, ids))
    assert portfolio.table["amount"][:2].tolist() == [
        1.234,
        0,
    ]
    assert portfolio.table["tiny"].tolist() == [0, 1e-8, 25000]
    assert not portfolio.schema.findings
    assert creditbench.load(pd.DataFrame({"a": [Decimal("1.234"), None], "b": 1})).table["a"][0] == 1.234


@pytest.mark.parametrize("nested", [False, True])
def test_a_small_parquet_file_that_expands_without_limit_is_refused(nested):
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 20_000), pa.array(["x" * 100_000]))
    data = parquet_of(a=pa.ListArray.from_arrays([0, 20_000], texts) if nested else texts)
    with pytest.raises(InputError, match="would unpack"):
        creditbench.load(data)


def workbook_of(rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for column, number_format in dict(formats).items():
        for cell in book.active[column]:
            cell.number_format = number_format
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_workbook_gives_percentages_and_errors_as_they_are_shown():
    rows = [["rate", "typed", "ratio"], [0.07, 12, "#DIV/0!"], [0.01234, 13, 1.5], [1.2, 14, 2]]
    cells = creditbench.load(workbook_of(rows, {"A": "0.0%", "B": '0"%"'})).cells
    assert cells.to_numpy().tolist() == [["7%", "12", "#DIV/0!"], ["1.2340%", "13", "1.5"], ["120%", "14", "2"]]


def test_a_side_table_is_left_out_and_a_spacer_is_not():
    portfolio = fault("side_table.xlsx")
    assert (list(portfolio.cells), len(portfolio.cells)) == (["score", "default", "grade"], 120)
    assert "stands apart" in warnings_of(portfolio)
    spaced = loans(40).assign(**{"": ""})[["income", "amount", "", "term", "default"]]
    assert list(portfolio_of(spaced.to_csv(index=False).encode()).cells) == ["income", "amount", "term", "default"]


def test_each_loan_has_the_branch_of_its_merged_cell():
    branches = fault("merged_cells.xlsx").table["branch"]
    assert branches.notna().sum() == 200
    assert set(branches[:20]) == {"North"}


def test_a_stray_cell_is_named():
    with pytest.raises(InputError, match="stray cell at J1048576"):
        fault("stray_cell.xlsx")


def test_a_total_is_no_loan():
    table = fault("total_row.csv", target="Impago").table
    assert len(table) == 400
    assert table["Importe"].mean() == pytest.approx(21221.01, abs=0.005)


@pytest.mark.parametrize(
    "template", ["{body}Yhteensä,{total},\nKeskiarvo,5000,\n", "Kaikki,{total},\n{body}", "{body}All,{total},9\n"]
)
def test_a_total_is_found_by_its_sum_under_any_label(template):
    table = loans(40)[["loan_id", "amount", "default"]]
    body = table.to_csv(index=False, header=False)
    text = "id,amount,default\n" + template.format(body=body, total=table["amount"].sum())
    assert portfolio_of(text.encode()).table["amount"].tolist() == table["amount"].tolist()


@pytest.mark.parametrize("name", ["spss.sav", "sas.xpt"])
def test_spss_and_sas(name):
    table = fault(name).table
    assert len(table) == 120
    assert table.iloc[0].tolist() == [5500, 13900, 0.35, "rent", 0]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_a_files_own_labels_and_codes_are_used(write, tmp_path):
    table = pd.DataFrame({"v1": [1, 2] * 15, "v2": range(10, 310, 10), "v3": [1, 1, 2] * 10, "y": [0, 0, 1] * 10})
    meanings = {
        "v1": {1: "rent", 2: "own"},
        "v2": {10: "lowest"},
        "v3": {1: "male", 2: "female"},
        "y": {0: "paid", 1: "lost"},
    }
    write(table, tmp_path / "f", column_labels=["housing", "income", None, None], variable_value_labels=meanings)
    for bad in ("1", "lost"):
        portfolio = creditbench.load(tmp_path / "f", target="y", bad=bad)
        assert portfolio.outcomes.sum() == 10
        assert portfolio.table.iloc[1, :2].tolist() == ["own", 20]
    assert portfolio.schema.column("v2").label == "income"
    assert roles(portfolio)["v3"] == "protected"


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def test_archives():
    data = (FAULTS / "percent.csv").read_bytes()
    for packed, options in (
        (gzip.compress(data), {}),
        (zipped(a=data, README="x"), {}),
        (zipped(a="x", b=data), {"sheet": "b"}),
    ):
        pd.testing.assert_frame_equal(creditbench.load(packed, **options).cells, creditbench.load(data).cells)
    with pytest.raises(InputError, match="Name one of: 'a', 'b'"):
        creditbench.load(zipped(a=data, b=data))
    with pytest.raises(InputError, match="damaged"):
        creditbench.load(gzip.compress(data)[:-20])


def test_ansi_is_an_encoding():
    assert creditbench.load("a,b\n1,é\n2,ñ".encode("cp1252"), encoding="ANSI").cells["b"].tolist() == ["é", "ñ"]


def test_comments_in_arff():
    text = (
        "@relation x % r\n@attribute a numeric % n\n@attribute b string\n@data % d\n1,'5% off' % one, two\n% c\n2,12%\n"
    )
    assert creditbench.load(text.encode()).cells.to_numpy().tolist() == [["1", "5% off"], ["2", "12%"]]
