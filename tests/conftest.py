import gc
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.fake_endpoint import FakeEndpoint

# Test processes share the cores, and OpenMP threads that wait on each other would crawl.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_finish():
    """The imported libraries hold millions of objects, and each collection of garbage would visit them all again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a store of its own, and no real key."""
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CREDITBENCH_CACHE", str(tmp_path / "cache"))
    for name in ("OPENAI_API_KEY", "CREDITBENCH_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from creditbench.store.database import Database

    return Database(tmp_path_factory.mktemp("empty")).file


@pytest.fixture(autouse=True)
def new_stores_are_copied(empty_store, monkeypatch):
    """Migrating a new store takes longer than many a test, so it starts as a copy of one that was migrated."""
    from creditbench.store.database import Database

    migrate = Database._migrate

    def copy_or_migrate(database):
        with closing(sqlite3.connect(database.file)) as target, closing(sqlite3.connect(empty_store)) as source:
            is_new = not target.execute("SELECT name FROM sqlite_master").fetchall()
            if is_new:
                source.backup(target)
        if not is_new:
            migrate(database)

    monkeypatch.setattr(Database, "_migrate", copy_or_migrate)


@pytest.fixture(scope="session", autouse=True)
def bag_of_words():
    """In place of the sentence encoder, also for fixtures that outlast a test. Other processes use the real one."""
    from tests.fake_encoder import BagOfWords

    network = BagOfWords()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("creditbench.text.encoder.load_network", lambda progress: network)
        yield network


@pytest.fixture
def fake_encoder(bag_of_words):
    """That stand-in, with nothing cached and nothing `seen`."""
    from creditbench.text.vectors import CACHE

    CACHE.clear()
    CACHE.stored = None
    bag_of_words.seen.clear()
    return bag_of_words


@pytest.fixture
def real_encoder(monkeypatch):
    """The real sentence encoder, for a slow test."""
    from creditbench.text.vectors import CACHE
    from tests.fake_encoder import REAL_LOADER

    monkeypatch.setattr("creditbench.text.encoder.load_network", REAL_LOADER)
    monkeypatch.setattr(CACHE, "stored", None)
    CACHE.clear()
    yield
    CACHE.clear()


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit code and output."""
    from creditbench.app.cli.main import main

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["creditbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return subprocess.CompletedProcess(arguments, ending.value.code or 0, *capsys.readouterr())

    return invoke


@pytest.fixture
def cli_json(cli):
    def invoke(*arguments, code=0):
        done = cli(*arguments, "--json")
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout, parse_constant=pytest.fail)

    return invoke


@pytest.fixture
def work_at_once(monkeypatch):
    """In place of a worker process."""
    from creditbench.store.store import Store
    from creditbench.studies.jobs import execute
    from creditbench.studies.study import StoredStudy

    monkeypatch.setattr(
        "creditbench.app.widgets.runs.launch", lambda home, run, key: execute(StoredStudy(Store(), run))
    )


@pytest.fixture
def no_worker(monkeypatch):
    """A study that a screen starts is stored, and stays queued."""
    monkeypatch.setattr("creditbench.app.widgets.runs.launch", lambda *arguments: None)


@pytest.fixture(scope="session")
def stocked_home(tmp_path_factory):
    """A store with an ablation, a curve and a run of several scorers, fitted once for all tests that only read them."""
    import creditbench
    from tests.books import loans, portfolio_of

    folder = tmp_path_factory.mktemp("stocked")
    with FakeEndpoint() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDITBENCH_HOME", str(folder))
        portfolio = portfolio_of(loans(400))
        creditbench.ablate(portfolio, prompts="neutral,expert", test_rows=20, scorers="logistic", **server.options)
        creditbench.curve(portfolio, scorers="logistic", budgets="20,80", repeats=2)
        creditbench.run(portfolio, scorers="logistic,lightgbm,scorecard,hybrid,llm", **server.options)
        yield folder


@pytest.fixture
def stocked(stocked_home, home):
    """That store's studies by kind, in a copy that the test may change."""
    import creditbench

    shutil.copytree(stocked_home, home)
    return {listed["kind"]: creditbench.Run(listed["run"]) for listed in creditbench.runs()}
