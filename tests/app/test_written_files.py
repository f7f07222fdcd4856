import csv
import io

import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.portfolio.files.export import csv_text, spreadsheet_csv, write_text

RUN = ["run", "sample:german", "--scorers", "logistic", "--out"]


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_download_has_a_bom_and_no_formula_with_either_separator(separator):
    table = pd.DataFrame({"a;=b": [";=1+1", 'x;"@SUM(1)', "a,\n=2+2", "-7;-8"], "año": [-1.5, 2, 3, 4]})
    data = spreadsheet_csv(table)
    cells = [cell for row in csv.reader(io.StringIO(data.decode("utf-8-sig")), delimiter=separator) for cell in row]
    assert data.startswith(b"\xef\xbb\xbf")
    assert not [cell for cell in cells if cell.strip(' "').startswith(("=", "@"))]
    assert b"-7;-8" in data
    assert csv_text(table).startswith("a;=b,año\r\n;=1+1,-1.5")


def test_a_write_that_fails_halfway_leaves_the_earlier_file(tmp_path, monkeypatch):
    def fill_the_disk(source, target):
        target.write(source.read(2))
        raise OSError(28, "No space left on device")

    write_text(file := tmp_path / "out.csv", "whole")
    monkeypatch.setattr("shutil.copyfileobj", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_text(file, "half")
    assert file.read_text() == "whole"
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("name", ["creditbench.sqlite", "creditbench.sqlite-wal"])
@pytest.mark.slow
def test_the_store_is_never_overwritten(name, cli, home):
    run = creditbench.run(creditbench.load("sample:german"), scorers="logistic")
    for command in (RUN, ["report", run.id, "--out"]):
        assert "belongs to a database" in cli(*command, home / name).stderr
    assert len(creditbench.runs()) == 1


@pytest.mark.slow
def test_resume_writes_the_file_that_a_late_kill_left_out(cli, tmp_path, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr("creditbench.app.cli.working.write_text", lambda *arguments: exit(9))
        cli(*RUN, file := tmp_path / "scores.csv")
    (listed,) = creditbench.runs()
    assert listed["status"] == "finished"
    assert not file.exists()
    cli("resume", listed["run"])
    assert len(pd.read_csv(file)) == 200
    file.write_text("edited since")
    cli("resume", listed["run"])
    assert file.read_text() == "edited since"
