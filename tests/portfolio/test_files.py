import csv
import io
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.portfolio.files import refusals
from creditbench.portfolio.files.export import csv_text
from creditbench.portfolio.files.layout import ReadOptions
from creditbench.portfolio.files.reader import read_table
from tests.books import loans, public_file

HEADER = "id,amount,región,default"
ROWS = [f"A{n},{1000 + 37 * n},{['Bogotá', 'Cali', 'Medellín'][n % 3]},{int(n % 4 == 0)}" for n in range(12)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
TOTAL = sum(1000 + 37 * n for n in range(12))
AS_SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "single quotes": "\n".join("'" + line.replace(",", "','") + "'" for line in CLEAN.splitlines()),
    "title": "Loan book, March 2024\n\n" + CLEAN,
    "padded title and notes": "Loan book,,,\nExported by:,Ana,,\n,,,\n" + CLEAN,
    "comment": "# made by the core system, v2\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Loan,,Applicant,Outcome\n" + CLEAN,
    "units": CLEAN.replace("default\n", "default\n,(COP),,\n"),
    "blank rows": CLEAN.replace("A5", "\n,,,\nA5"),
    "repeated header": CLEAN.replace("A7", HEADER + "\nA7"),
    "total": CLEAN + f"Total,{TOTAL},,3\n",
    "total without a label": CLEAN + f",{TOTAL},,\n",
    "subtotal": CLEAN.replace("A6", "Subtotal,6555,,\nA6"),
    "footer": CLEAN + "\nSource: core system\n(12 rows affected)\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("default,", "default"),
    "code fence": f"```csv\n{CLEAN}```\n",
}


def table_of(text, **options):
    return read_table(text.encode(), ReadOptions(**options)).cells


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_saved_gives_the_clean_table(form):
    pd.testing.assert_frame_equal(table_of(AS_SAVED[form]), pd.read_csv(io.StringIO(CLEAN), dtype=str))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    pd.testing.assert_frame_equal(read_table(CLEAN.encode(encoding)).cells, table_of(CLEAN))


def test_the_encoding_is_shown_and_can_be_overruled(cli, tmp_path):
    (tmp_path / "loans.csv").write_bytes("año,importe\n2021,900\n2022,1200\n".encode("cp1252"))
    assert "encoding 'cp1252', separator ','" in cli("inspect", tmp_path / "loans.csv").stdout
    assert "encoding 'cp1250'" in cli("inspect", tmp_path / "loans.csv", "--encoding", "cp1250").stdout


def test_skipped_lines_are_listed_and_can_be_overridden():
    text = "Loan book\n" + CLEAN + "Total,1,,\n"
    layout = read_table(text.encode()).layout
    assert (layout.separator, layout.header_row) == (",", 2)
    assert [(line.line, line.reason) for line in layout.skipped] == [(1, "title or note"), (15, "total")]
    assert table_of(text, keep_lines=[15], skip_lines=[3])["id"].iloc[[0, -1]].tolist() == ["A1", "Total"]
    assert len(table_of(CLEAN, header_row=0)) == 13


def test_names():
    assert list(table_of("\n".join(ROWS))) == ["column_1", "column_2", "column_3", "column_4"]
    assert list(table_of(CLEAN.replace(HEADER, " a ,a,,a_2"))) == ["a", "a_3", "column_3", "a_2"]
    assert list(table_of(CLEAN.replace(HEADER, "id,2023,región,2024"))) == ["id", "2023", "región", "2024"]
    assert list(table_of("Applicant,,Partner,\nincome,age,income,age\n1,2,3,4\n5,6,7,8"))[2] == "Partner income"


@pytest.mark.parametrize("columns", [["score", "remark", "default"], ["remark", "score", "default"]], ids=str)
def test_a_loan_with_little_but_a_remark_is_no_note(columns):
    remarks = [
        f"{['Pays', '#late:', '--- Has'][n % 3]} rent on flat {chr(97 + n % 26) * (1 + n // 26)} by cash"
        for n in range(60)
    ]
    table = pd.DataFrame({"score": [str(600 + n) for n in range(60)], "remark": remarks, "default": ["0", "1"] * 30})
    table.loc[[0, 7, 20, 31, 59], "score"] = ""
    table.loc[20, "default"] = ""
    saved = table[columns].to_csv(index=False)
    assert table_of(saved)["remark"].tolist() == remarks
    assert table_of(saved + "Source: the core system of the lender,,\n")["remark"].tolist() == remarks


def test_rows_that_only_look_like_notes_stay():
    assert len(table_of(CLEAN.replace("Cali", "Total") + "A99,,,\n")) == 13
    assert table_of(HEADER + "\n" + ROWS[0])["amount"].tolist() == ["1000"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (HEADER.encode(), "no rows"),
        (bytes(range(256)) * 20, "no table"),
        (b'[{"a": 1, "b": 2},\n{"a": 2, "b": 3}]', "JSON"),
        (b"Dear team\nthanks for everything that you did this year\nBye\nAna M. Ruiz", "no table"),
        (b"PK\x03\x04 cut short", "damaged"),
        (CLEAN.replace("A3,1111", "A3,1,111").encode(), "Line 5 has 5 fields"),
        (CLEAN.replace("A3,", '"A3,').encode(), "line 5 is never closed"),
    ],
)
def test_bad_files_name_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_table(data)


def workbook_bytes(rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Loans")
    for row in rows:
        sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_workbook_mixes_stored_and_typed_numbers():
    rows = [["Book"], [], ["rate", "opened"], [1.234, date(2021, 4, 3)], ["1.234,5", date(2021, 5, 3)], [2, None]]
    portfolio = creditbench.load(workbook_bytes(rows))
    assert portfolio.layout.sheet == "Loans"
    assert portfolio.table["rate"].tolist() == [1.234, 1234.5, 2]
    assert portfolio.table["opened"][0] == pd.Timestamp("2021-04-03")
    with pytest.raises(InputError, match="no sheet 'Laons'"):
        creditbench.load(workbook_bytes(rows), sheet="Laons")


def test_parquet_and_arff_give_the_csv_table():
    table = loans(40)
    expected = creditbench.load(table.to_csv(index=False).encode()).table
    pd.testing.assert_frame_equal(creditbench.load(table.to_parquet()).table, expected)
    attributes = "".join(f"@ATTRIBUTE '{name}' string\n" for name in table)
    arff = f"% note\n@relation x\n{attributes}@data\n" + table.to_csv(index=False, header=False, na_rep="?")
    pd.testing.assert_frame_equal(creditbench.load(arff.encode()).table, expected)


@pytest.mark.parametrize("what", ["bytes", "rows", "columns"])
def test_limits(monkeypatch, what):
    assert refusals.LIMITS["rows"] >= 2_000_000
    assert refusals.LIMITS["columns"] >= 1_000
    monkeypatch.setitem(refusals.LIMITS, what, 3)
    with pytest.raises(InputError, match=f"too large.*{what}"):
        table_of(CLEAN)


def test_a_workbook_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setitem(refusals.LIMITS, "unpacked bytes", 10_000)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", "0" * 20_000)
    with pytest.raises(InputError, match="unpacked"):
        read_table(buffer.getvalue())


@pytest.mark.parametrize("seed", range(60))
def test_random_dialects_read_back_equal_values(seed):
    random = np.random.default_rng(seed)
    size = random.integers(15, 60)
    amounts = np.where(random.random(size) < 0.1, np.nan, random.uniform(-500, 90_000, size).round(2))
    kinds = random.choice(["café, bar", "O'Neil; Sons", 'the "shop"', "NA", "a|b"], size)
    marks = str.maketrans(",.", ".,") if random.random() < 0.5 else {}
    pattern = random.choice(["{:.2f}", "{:,.2f}", "{:,.2f} €"])
    blank = random.choice(["", "NA", "?", "-"])
    cells = [blank if np.isnan(amount) else pattern.format(amount).translate(marks) for amount in amounts]
    writer = csv.writer(
        text := io.StringIO(),
        delimiter=random.choice([",", ";", "\t", "|"]),
        quotechar=random.choice(['"', "'"]),
        quoting=int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=random.choice(["\n", "\r\n", "\r"]),
    )
    edge = [""] * random.integers(2)
    writer.writerows([["Loan book"], []][: random.integers(3)])
    writer.writerows([*row, *edge] for row in [("n", "amount", "kind"), *zip(range(size), cells, kinds, strict=True)])
    table = creditbench.load(text.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))).table
    np.testing.assert_array_equal(table["amount"], amounts)
    assert table["kind"].tolist() == kinds.tolist()


@pytest.mark.parametrize(
    ("name", "target", "bad", "rows", "count"),
    [
        ("credit-g.csv", "class", "bad", 1000, 300),
        ("credit-g_weka_quotes.csv", "class", "bad", 1000, 300),
        ("credit-g.arff", "class", "bad", 1000, 300),
        ("german.data", "column_21", "2", 1000, 300),
        ("loan_prediction_train.csv", "Loan_Status", "N", 614, 192),
        ("loan_prediction_test_unlabelled.csv", None, None, 367, 0),
        ("hmeq.csv", "BAD", "1", 5960, 1189),
        ("spanish_CreditScoring.csv", "Status", "2", 4455, 1254),
        ("taiwan_two_header_rows.csv", "DEFAULT", "1", 30000, 6636),
        ("gmsc_cs-training.csv", "SeriousDlqin2yrs", "1", 150000, 10026),
        ("crx.data", "column_16", "-", 690, 383),
        ("aSAH.csv", "outcome", "Poor", 113, 41),
    ],
)
def test_public_files(name, target, bad, rows, count):
    found = creditbench.inspect(creditbench.load(public_file(name), target=target, bad=bad))
    assert (found["rows"], found["target"]["bad"]) == (rows, count)


@pytest.mark.slow
def test_the_german_files_agree():
    plain, quoted, arff = (
        creditbench.load(public_file(f"credit-g{end}")).table for end in (".csv", "_weka_quotes.csv", ".arff")
    )
    pd.testing.assert_frame_equal(plain, quoted)
    # Weka shuffled the ARFF file and scaled each row's numbers to unit length, as its @relation line says.
    numbers, categories = list(plain.select_dtypes("number")), list(plain.select_dtypes("category"))
    plain[numbers] = plain[numbers].div(np.linalg.norm(plain[numbers], axis=1), axis=0)
    ordered = [table.sort_values([*categories, "age"]).reset_index(drop=True) for table in (plain, arff)]
    pd.testing.assert_frame_equal(*ordered, atol=1e-6)


def test_exports_keep_formulas_as_text():
    table = pd.DataFrame({"=name": ["=1+1", "-2+3", "@x", "-5.5", "+", "9007199254740993"], "n": -1.5})
    rows = list(csv.reader(io.StringIO(csv_text(table))))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'-2+3", "'@x", "-5.5", "+", "9007199254740993"]
    assert rows[1][1] == "-1.5"


def test_a_garbled_first_row_is_no_second_header():
    assert table_of(CLEAN.replace("A0,1000,Bogotá", "A0,unknown!,Lima"))["id"][0] == "A0"
    garbled = CLEAN.replace(ROWS[0], "A0,much,Lima,maybe").encode()
    assert read_table(garbled, expected=["amount", "región"]).cells["id"][0] == "A0"


def test_row_names_as_r_writes_them():
    text = "\n".join([HEADER, *(f"{number},{row}" for number, row in enumerate(ROWS, 1))])
    pd.testing.assert_frame_equal(table_of(text).drop(columns="column_1"), table_of(CLEAN))
