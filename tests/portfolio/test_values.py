import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.portfolio.dictionary import dictionary_frame, read_dictionary
from creditbench.portfolio.files.export import csv_text
from tests.books import codes
from tests.wording import says

NAN = np.nan


def read(cells, name="x", **options):
    portfolio = creditbench.load(pd.DataFrame({name: cells, "other": "a"}), **options)
    return portfolio.table[name], portfolio


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,56", "1.234", "7"], [1234.56, 1234, 7]),
        (["1,234.56", "1,234", "7"], [1234.56, 1234, 7]),
        (["$1,200", "$950", "-$3", "($250)"], [1200, 950, -3, -250]),
        (["13.5%", "7 %"], [13.5, 7]),
        (["(250)", "250-", "−4", "+4"], [-250, -250, -4, 4]),
        (["36 months", "1 month", "60"], [36, 1, 60]),
        (["1\u00a0234,5", "1'234'567", "12,34,567"], [1234.5, 1234567, 1234567]),
        (["1.5e3", "12k", "R$ 3"], [1500, 12000, 3]),
        (["1", "?", "NA", "n/a", "-", "None", "", "2"], [1, NAN, NAN, NAN, NAN, NAN, NAN, 2]),
    ],
)
def test_numbers(cells, values):
    column, portfolio = read(cells)
    np.testing.assert_array_equal(column, values)
    assert not codes(portfolio, "x")


@pytest.mark.parametrize("stray", ["about 12", "3 years", "#DIV/0!", "inf", "1e999"])
def test_a_few_unreadable_cells_are_counted_and_shown(stray):
    column, portfolio = read([f"{n} months" for n in range(20)] + [stray])
    assert column.isna().tolist() == [False] * 20 + [True]
    assert says(portfolio.schema.findings[0].message, "unreadable-cells", count=1, cells=[stray], row=20)


def test_an_ambiguous_number_is_named_and_can_be_settled():
    assert codes(read(["1.234", "2.500"])[1], "x") == {"ambiguous-number"}
    column, portfolio = read(["1.234", "2.500"], decimal=",")
    assert column.tolist() == [1234, 2500]
    assert not codes(portfolio, "x")
    assert read(["1.234", "950"])[0].tolist() == [1234, 950]
    assert creditbench.load(b"x;y\n1.234;0,5\n2.000;1,5").table["x"].tolist() == [1234, 2000]


@pytest.mark.parametrize(
    "cell",
    [
        "2021-04-23",
        "2021/4/23 10:00:00",
        "23/04/2021",
        "4/23/21",
        "23.04.2021",
        "23-Apr-21",
        "April 23rd, 2021",
        "23 de abril de 2021",
        "20210423",
        "44309",
    ],
)
def test_dates(cell):
    assert read([cell, ""], "open_date")[0][0] == pd.Timestamp("2021-04-23")


def test_an_ambiguous_date_is_named_and_can_be_settled():
    assert codes(read(["03/04/2021"])[1], "x") == {"ambiguous-date"}
    assert read(["03/04/2021"], date_order="mdy")[0][0].month == 3
    assert read(["03/04/2021", "04/30/2021"])[0][0].month == 3


def test_categories():
    assert read(["Rent", " rent ", "RENT.", "Rent", "NA", "None", "?"])[0].tolist()[:6] == ["Rent"] * 4 + ["NA", "None"]
    assert read(["Yes", "y", "Yes", "TRUE", "no", "N", "no"])[0].tolist() == ["Yes"] * 4 + ["no"] * 3
    assert read(["0", "1", "2"] * 20 + ["3+"] * 2)[0].cat.categories.tolist() == ["0", "1", "2", "3+"]


def test_long_ids_and_leading_zeros_stay_exact():
    assert read(["9007199254740993", "9007199254740992"] * 5)[0][0] == "9007199254740993"
    assert read(["0123", "0456", "1000"] * 5)[0][0] == "0123"


@pytest.mark.parametrize("sentinel", ["99999999", "-9"])
def test_sentinels_are_pointed_out_and_blanked_on_request(sentinel):
    cells = [*map(str, range(0, 300, 7)), sentinel, sentinel]
    (finding,) = (finding for finding in read(cells)[1].schema.findings if finding.code == "sentinel")
    assert finding.remedies == {"Read as blank": {"missing": (sentinel,)}}
    assert read(cells, dictionary=f"column,missing\nx,{sentinel}".encode())[0].isna().sum() == 2


def test_a_dictionary_survives_export():
    entries = read_dictionary(
        b'Column;Role;Direction;Codes;Missing\nhome;Outcome adjacent;-;"1=rent;2=own";"-7;-8"\nx;;;;'
    )
    assert (entries[0].role, entries[0].codes, entries[0].missing) == (
        "outcome-adjacent",
        {"1": "rent", "2": "own"},
        ("-7", "-8"),
    )
    assert read_dictionary(csv_text(dictionary_frame(entries)).encode()) == entries
    assert read(["1", "2.0", "3"], dictionary=b"column,codes\nx,1=rent;2=own")[0].tolist() == ["rent", "own", "3"]
    assert read_dictionary(b"column\nx\n")[0].column == "x"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("column,role\nx,boss", "'boss' is not a valid role"),
        ("column,role\nz,id", "no column 'z'"),
        ("name,role\nx,id", "'column'"),
        ("column,roles\nx,id", "'roles' is no field"),
    ],
)
def test_a_bad_dictionary_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(["1"], dictionary=text.encode())


def outcomes(cells, **options):
    return read(cells, target="x", **options)[1].outcomes.tolist()


def test_targets():
    statuses = ["Paid", "paid ", "Current", "Charged Off", "Default", "", "Prepaid"]
    assert outcomes(statuses, bad=["charged off", "Default"], good=["Paid", "Prepaid"]) == [0, 0, -1, 1, 1, -1, 0]
    assert outcomes(["1", "0", "1.0", "NA"], bad=1) == [1, 0, 1, -1]
    assert outcomes(["+", "-"], bad="-") == [0, 1]
    assert outcomes(["Yes", "N", "y", "no"], bad="yes") == [1, 0, 1, 0]
    assert outcomes(["1"] * 30 + ["2"] * 9 + ["0"], bad="2")[-1] == -1


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["Paid"] * 9 + ["Current"] * 5 + ["Default"], {"bad": "Default"}, "Say which are good"),
        (["0", "0"], {"bad": "1"}, "only one value"),
        (["1", "2"], {}, "Say which value"),
        (["0", "1"], {"bad": "yes please"}, "has no value"),
        (["0", "1"], {"bad": "1", "good": "1"}, "both bad and good"),
    ],
)
def test_a_doubtful_target_is_refused(cells, options, cause):
    with pytest.raises(InputError, match=cause):
        outcomes(cells, **options)
