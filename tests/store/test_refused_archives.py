"""An archive that is damaged, altered or too large is refused with the cause, and changes nothing."""

import json
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import creditbench
from creditbench import InputError
from creditbench.store.blobs import pack_arrays, pack_table, unpack_arrays, unpack_table
from creditbench.store.documents import pack_model, unpack_model
from creditbench.store.store import Store
from tests.store.projects import altered, archived_rows, contents, lending_project, rewritten
from tests.wording import says


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archived")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDITBENCH_HOME", str(folder))
        creditbench.archive(lending_project().id, folder / "project.zip")
    return (folder / "project.zip").read_bytes()


@pytest.fixture
def file(whole, tmp_path):
    (tmp_path / "project.zip").write_bytes(whole)
    return tmp_path / "project.zip"


def refusal(file):
    home = Store().database.home
    before = contents(home)
    with pytest.raises(InputError) as raised:
        creditbench.restore(file)
    assert contents(home) == before
    assert not (home / "scratch").exists()
    return str(raised.value)


def with_member(file, name, change):
    with zipfile.ZipFile(file) as packed:
        members = {each: packed.read(each) for each in packed.namelist()}
    with zipfile.ZipFile(file, "w") as packed:
        for each, data in (members | {name: change(members.get(name))}).items():
            packed.writestr(each, data)
    return file


def test_a_file_that_is_cut_short_or_has_a_wrong_byte(file, whole):
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        file.write_bytes(whole[:length])
        assert "cut short" in refusal(file)
    for place in np.random.default_rng(0).integers(1_000, len(whole) - 1_000, 10):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        assert "damaged" in refusal(file)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("rows.bin", lambda rows: rows.replace(b"Known to us", b"Known to me"), "checksum"),
        ("../outside.txt", lambda _: b"text", "nothing else"),
        ("manifest.json", lambda _: b"[]", "manifest"),
        ("manifest.json", lambda text: json.dumps(json.loads(text) | {"store_format": "9999"}), "newer"),
        ("manifest.json", lambda text: json.dumps(json.loads(text) | {"format": 2}), "newer"),
    ],
)
def test_a_changed_member(file, name, change, cause):
    assert cause in refusal(with_member(file, name, change))


def with_other_cells(row):
    return {"parquet": pack_table(unpack_table(row["parquet"]).iloc[::-1])}


def with_another_cutoff(row):
    document = unpack_model(row["document"])
    document["policy"]["cutoff"] = 0.9
    return {"document": pack_model(document)}


@pytest.mark.parametrize(
    ("table", "change", "cause"),
    [
        ("portfolio_cells", with_other_cells, "portfolio's rows"),
        ("portfolio_values", with_other_cells, "run's values"),
        ("versions", with_another_cutoff, "changed since it was frozen"),
        ("runs", lambda _: {"created": "yesterday"}, "wrong kind"),
        ("runs", lambda _: {"no_such_column": 1}, "a column that the store has not"),
        ("overrides", lambda _: {"decision_id": 77}, "belongs to nothing"),
        ("promotions", lambda _: {"name": "another"}, "promotion"),
        ("decisions", lambda _: {"rows": 5}, "lost or gained rows"),
    ],
)
def test_altered_rows_whose_checksum_was_made_to_fit(file, table, change, cause):
    assert cause in refusal(altered(file, table, change))


def test_a_trigger_cannot_come_in(file):
    trigger = {"type": "trigger", "name": "t", "sql": "CREATE TRIGGER t AFTER INSERT ON runs BEGIN SELECT 1; END"}
    assert "that the store has not" in refusal(rewritten(file, [*archived_rows(file), ("sqlite_master", trigger)]))


def test_a_run_id_cannot_be_a_path(file):
    rows = [(table, row | {"run_id": "../x"} if row.get("run_id") else row) for table, row in archived_rows(file)]
    rows = [(table, row | {"id": "../x"} if table == "runs" else row) for table, row in rows]
    assert "no valid id" in refusal(rewritten(file, rows))


def test_scores_that_the_model_does_not_give_are_refused_unless_allowed(file):
    def with_a_better_score(row):
        arrays = unpack_arrays(row["arrays"])
        if row["key"] == "logistic":
            arrays["test"][-1] += 0.01
        return {"arrays": pack_arrays(arrays)}

    copy = altered(file, "results", with_a_better_score)
    assert says(refusal(copy), "stale-refused")
    restored = creditbench.restore(copy, allow_stale=True)
    assert restored["checked"]["models"] == []
    assert says(restored["warnings"], "stale-restored", models=[f"{restored['runs'][0]}/logistic"])


def test_a_file_past_the_limit_is_not_read(file, monkeypatch):

    monkeypatch.setattr("creditbench.store.archives.file.MOST_BYTES", 1_000)
    assert "too large" in refusal(file)


def test_a_table_that_would_unpack_to_gigabytes(file):
    long_texts = pa.DictionaryArray.from_arrays(np.zeros(20_000, "int32"), ["x" * 100_000])
    pq.write_table(pa.table({"text": long_texts}), bomb := pa.BufferOutputStream(), store_schema=False)
    assert "too large" in refusal(altered(file, "portfolio_cells", lambda _: {"parquet": bomb.getvalue().to_pybytes()}))


def test_rows_or_a_model_that_would_unpack_too_far(file, monkeypatch):
    monkeypatch.setattr("creditbench.store.archives.file._ALWAYS_UNPACKED", 1 << 20)
    blanks = b" " * 30_000_000
    assert "would unpack" in refusal(altered(file, "results", lambda _: {"model": zlib.compress(blanks, 1)}))
    assert "would unpack" in refusal(rewritten(file, [("results", {"model": blanks})]))
