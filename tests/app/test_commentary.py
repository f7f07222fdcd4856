"""The analyst's commentary is kept with its author, stays text, and is no part of a version's fingerprint."""

import io
import json

import docx
import openpyxl
import pytest

import creditbench
from creditbench.app.report.files import as_html, as_word
from creditbench.app.report.sheets import as_workbook
from creditbench.app.report.validation import validation_paper
from creditbench.errors import InputError
from creditbench.lending.commentary import text_or_file
from creditbench.store.store import Store
from creditbench.workbench.commentary import latest_commentary
from creditbench.workbench.frozen import import_version
from creditbench.workbench.validation import validation_of
from tests.books import portfolio_of, with_cutoff
from tests.screens import enter, opened_at, press, shown_text
from tests.stores import fitted_once

WORDS = "=1+1 <script> für Müller"


@fitted_once
def run():
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="woe"))
    run.comment("woe", f"{WORDS}\r\n\r\nA second paragraph.", by="Risk")
    run.freeze("woe", "p")
    return run


def test_a_version_takes_its_runs_commentary_and_prints_it_as_text_in_each_format(run):
    paper = validation_paper(validation_of(Store(), "p@1", None))
    page = as_html(paper).decode()
    assert "&lt;script&gt; für Müller" in page
    assert "Written by Risk on" in page
    assert Store().versions.facts("p@1")["fingerprint"] in page
    assert WORDS in [paragraph.text for paragraph in docx.Document(io.BytesIO(as_word(paper))).paragraphs]
    cell = openpyxl.load_workbook(io.BytesIO(as_workbook(paper))).worksheets[-1]["A3"]
    assert (cell.value, cell.data_type) == (WORDS, "s")


def test_a_revision_leaves_the_fingerprint_and_travels_with_the_file(run, tmp_path, monkeypatch):
    model, files = creditbench.Model("p@1"), [tmp_path / "first.json", tmp_path / "second.json"]
    model.export(files[0], "json")
    revised = model.comment("Revised.", by="Audit")
    model.export(files[1], "json")
    first, second = (json.loads(file.read_bytes()) for file in files)
    assert first["fingerprint"] == second["fingerprint"]
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "empty"))
    with pytest.raises(InputError, match="commentary is damaged"):
        import_version(Store(), json.dumps(first | {"commentary": {"text": 1}}).encode())
    assert not Store().versions.all()
    for file in [*files, files[0]]:
        import_version(Store(), file.read_bytes())
    assert creditbench.Model("p@1").comment("Revised.") == revised


def test_it_is_taken_out_by_an_empty_text_and_deleted_with_its_owner(run):
    assert creditbench.Model("p@1").comment("")["commentary"] is None
    Store().versions.delete("p@1")
    Store().runs.delete(run.id)
    assert not Store().commentaries.of("p@1", "woe") + Store().commentaries.of(run.id, "woe")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_as_notepad_saves_it(encoding, tmp_path):
    words = "Die Prüfung für Köln ist abgeschlossen."
    (tmp_path / "notes.txt").write_text(words, encoding)
    assert text_or_file(str(tmp_path / "notes.txt")) == words


def test_a_file_that_is_missing_or_no_text_is_never_taken_for_the_words(tmp_path):
    docx.Document().save(tmp_path / "notes.docx")
    for given, cause in {"notes.txt": "no file", str(tmp_path / "notes.docx"): "no plain text"}.items():
        with pytest.raises(InputError, match=cause):
            text_or_file(given)
    assert text_or_file("See notes.txt") == "See notes.txt"
    assert text_or_file("long " * 2000) == "long " * 2000


@pytest.mark.slow
def test_the_command_and_the_box_revise_it(run, cli_json, tmp_path):
    found = cli_json("report", "p@1", "--out", tmp_path / "r.html", "--commentary", "Typed.", "--by", "Audit")
    assert (found["commentary"]["text"], found["commentary"]["person"]) == ("Typed.", "Audit")
    assert "Typed." in (tmp_path / "r.html").read_text("utf-8")
    Store().runs.delete(run.id)
    workbench = opened_at("lend", "Exports and papers", scorer="p@1")
    enter(workbench, "Your commentary", "In the box.")
    enter(workbench, "Written by", "Board")
    press(workbench, "Save the commentary")
    assert latest_commentary(creditbench.Model("p@1")).text == "In the box."
    assert "Written by Board" in shown_text(workbench)
