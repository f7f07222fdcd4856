"""Single decisions are logged as the rows of one batch a day."""

import time

import pytest

from creditbench import InputError
from creditbench.store.call_log import CallLog
from creditbench.store.store import Store

RESULTS = {"pd": 0.25, "decision": "approve"}


@pytest.fixture
def store():
    store = Store()
    store.versions.add("card", {}, {})
    return store


def log_of(store):
    return CallLog(store.database, "card@1", "woe", {"cutoff": 0.3})


def test_a_days_calls_read_as_one_scored_file(store, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 86_399.5)
    assert log_of(store).add({"id": "007", "pd": "own"}, RESULTS) == (1, 0)
    assert log_of(store).add({"id": "8", "note": "new"}, RESULTS) == (1, 1)
    assert store.lending.batch(1).to_dict("list") == {
        "id": ["007", "8"],
        "pd_input": ["own", ""],
        "note": ["", "new"],
        "pd": [0.25, 0.25],
        "decision": ["approve", "approve"],
        "decided_at": ["1970-01-01 23:59:59"] * 2,
    }


def test_midnight_starts_a_new_batch(store, monkeypatch):
    log = log_of(store)
    for now in (86_398.0, 86_399.0, 86_400.0):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        log.add({"id": "1"}, RESULTS)
    days = [(batch["day"], batch["rows"]) for batch in store.lending.batches("card@1")]
    assert days == [("1970-01-02", 1), ("1970-01-01", 2)]


def test_calls_are_erased_with_their_version_and_none_is_logged_afterwards(store):
    log = log_of(store)
    log.add({"id": "a-borrowers-name"}, RESULTS)
    store.versions.delete("card@1")
    assert not any(b"a-borrowers-name" in file.read_bytes() for file in store.database.home.glob("*.sqlite*"))
    for _ in range(2):
        with pytest.raises(InputError, match="has been deleted"):
            log.add({"id": "2"}, RESULTS)
    assert store.lending.batches("card@1") == []
