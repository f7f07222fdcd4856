"""A study's vectors on disk: made once, resumed, and gone with the portfolio."""

import numpy as np

import creditbench
from creditbench.errors import CancelledError
from creditbench.store.archives.portable import Portable
from creditbench.store.store import Store
from creditbench.studies import text_encoding
from creditbench.studies.jobs import checked_split, create_study, execute
from creditbench.studies.settings import RunSettings
from creditbench.text.encoder import STAGE, TextEncoder
from creditbench.text.vectors import CACHE
from creditbench.workbench.erasure import erase_portfolio
from tests.books import loans, portfolio_of
from tests.store.projects import archived_rows

ROWS = 400
NOTES = [f"sells item{number} at the market" for number in range(ROWS)]


def queued(scorer="logistic", seed=0, rows=ROWS):
    settings = RunSettings(scorers=(scorer,))
    portfolio = portfolio_of(loans(rows, seed).assign(note=NOTES[:rows]), text="note")
    return create_study(Store(), checked_split(portfolio, settings), settings)


def encoded(seed=0):
    study = queued(seed=seed)
    (task,) = text_encoding.tasks(study)
    task.work(study)
    return study


def test_a_cancelled_study_goes_on_from_what_it_stored(fake_encoder):
    def cancel(stage, done, total):
        if stage == STAGE and done > 300:
            raise CancelledError

    study, reports = queued(), []
    execute(study, cancel)
    assert study.record.status == "cancelled"
    CACHE.clear()
    fake_encoder.seen.clear()

    resumed = study.reopened()
    execute(resumed, lambda *report: reports.append(report))
    assert resumed.record.status == "finished"
    assert len(set(fake_encoder.seen) & set(NOTES)) == ROWS - 256
    assert [report[1:] for report in reports if report[0] == STAGE] == [(256, ROWS), (320, ROWS), (384, ROWS)]
    assert not text_encoding.tasks(resumed)


def test_another_portfolio_takes_the_same_texts_from_the_store_and_keeps_them(fake_encoder):
    first, expected = encoded(), TextEncoder().encode(NOTES)
    CACHE.clear()
    encoded(seed=1)
    erase_portfolio(first.store, first.record.portfolio_id)
    assert np.array_equal(TextEncoder().encode(NOTES), expected)
    assert sorted(fake_encoder.seen) == sorted(NOTES)


def test_no_vector_outlasts_its_portfolio(fake_encoder, home):
    study = encoded()
    own, applicants = TextEncoder().encode([NOTES[0], "a new applicant's note"])

    def is_on_disk(vector):
        return any(vector[:8].tobytes() in file.read_bytes() for file in home.glob("*.sqlite*"))

    assert is_on_disk(own)
    assert not is_on_disk(applicants)
    erase_portfolio(study.store, study.record.portfolio_id)
    assert not is_on_disk(own)
    assert not CACHE.find([TextEncoder().key(NOTES[0])])


def test_vectors_neither_enter_an_archive_nor_come_out_of_one(fake_encoder, tmp_path):
    creditbench.archive(encoded().id, tmp_path / "project.creditbench")
    assert "text_vectors" not in dict(archived_rows(tmp_path / "project.creditbench"))
    assert Portable([]).row("text_vectors", {"key": b"made up"}) is None


def test_a_study_in_which_nothing_learns_from_text_encodes_none():
    assert not text_encoding.tasks(queued("llm"))
    assert not text_encoding.tasks(queued(rows=30))
