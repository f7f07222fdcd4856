"""Nothing in a model's file becomes code. The code in these tests would only create an empty file."""

import ast
import json
from contextlib import suppress
from xml.etree import ElementTree

import openpyxl
import pytest
import sqlglot

import creditbench
from creditbench import InputError
from creditbench.exports.program import Steps
from creditbench.exports.sql import DIALECTS
from creditbench.lending.version import fingerprint
from creditbench.portfolio.expressions.terms import Term, number
from creditbench.store.store import Store
from creditbench.workbench.frozen import import_version
from tests.books import loans, portfolio_of
from tests.fuzz_inputs import code_that_makes, escapes

APPLICANT = loans(1).to_dict("records")[0]


@pytest.fixture
def document():
    run = creditbench.run(portfolio_of(derive="burden=amount/income"), scorers="woe")
    run.choose_cutoff("woe", cutoff=0.3, decline_when="Often late=previous_late > 2")
    return Store().versions.document(run.freeze("woe", "personal").name)


def imported(document):
    whole = {"model": "other", "fingerprint": fingerprint(document), "version": document}
    return creditbench.Model(import_version(Store(), json.dumps(whole).encode()))


@pytest.mark.parametrize("place", ["rule", "derived column"])
def test_a_step_in_a_files_term_is_never_run(document, tmp_path, place):
    step = {"operation": "step", "kind": "number", "value": f"({code_that_makes(tmp_path / 'marker')} or 1.0)"}
    term = document["policy"]["rules"][0]["holds"] if place == "rule" else document["inputs"]["columns"][-1]["term"]
    term["parts"][1] = step
    with suppress(InputError):
        model = imported(document)
        model.decide(APPLICANT)
        model.export(tmp_path / "model.py", "python")
        assert "marker" not in (tmp_path / "model.py").read_text("utf-8")
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    "term",
    [
        Term("step", "number", value="print(1)"),
        Term("constant", "number", value="1+1"),
        Term("constant", "number", value=float("inf")),
        Term("substring", "text", value=("1", "2")),
        Term("lookup", "text", value=({"a": 1},)),
        Term("1+abs", "number"),
    ],
)
def test_no_step_holds_a_text_in_the_place_of_a_name_or_a_number(term):
    for outer in (term, number("abs", term)):
        with pytest.raises(InputError, match="no number, text or step"):
            Steps().named("value", outer)


@pytest.mark.slow
def test_a_files_texts_are_quoted_in_every_export(document, tmp_path):
    breakouts = ["'; SELECT marker; --", "\\'; SELECT marker; --", '"]`; SELECT marker', "</x><marker/>", '")&marker("']
    text = "=" + " ".join([*breakouts, *escapes(code_that_makes(tmp_path / "marker"))])
    name = " ".join(text.split())
    # Each of these stands wherever the file has that level, reason, grade or column.
    written = json.dumps(document)
    for old, new in {
        "rent": f"a{name}",
        "Often late": text,
        "A": text,
        "housing": name,
        "loan_id": f"id{name}",
    }.items():
        written = written.replace(json.dumps(old), json.dumps(new))
    model = imported(json.loads(written))
    model.decide(APPLICANT | {name: "own"})

    def exported(format, **options):
        model.export(tmp_path / f"model.{format}", format, **options)
        return tmp_path / f"model.{format}"

    module = ast.parse(exported("python").read_bytes())
    assert "open" not in {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    for dialect in DIALECTS:
        tokens = sqlglot.tokenize(exported("sql", dialect=dialect).read_text("utf-8-sig"), dialect)
        kinds = {token.token_type.name for token in tokens if "marker" in token.text}
        assert kinds, dialect
        assert kinds <= {"STRING", "NATIONAL_STRING", "BYTE_STRING", "IDENTIFIER"}, dialect
    assert not [element for element in ElementTree.parse(exported("pmml")).iter() if "marker" in element.tag]
    cells = [cell for sheet in openpyxl.load_workbook(exported("xlsx")) for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if "marker" in str(cell.value)} == {"s"}
    assert not (tmp_path / "marker").exists()
