"""Opening the SQLite file: its place, its settings and its format."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock, Timeout
from sqlalchemy import URL, Engine, ExceptionContext, Executable, NullPool, Table, create_engine, event
from sqlalchemy.dialects.sqlite import Insert, insert

from creditbench.errors import InputError
from creditbench.jsonable import jsonable
from creditbench.sqlite_version import require_sqlite

# Every released format, oldest first: the revisions in `migrations/versions`.
FORMATS = ("0001", "0002", "0003", "0004", "0005")
MIGRATIONS = Path(__file__).parent / "migrations"
# Red Hat Enterprise Linux 9 has this one. It has no RETURNING and no DROP COLUMN.
OLDEST_SQLITE = (3, 34)
_FILE_NAME, _SCRATCH = "creditbench.sqlite", "scratch"
_BUSY_SECONDS = 60
_REMEDY_FOR_DAMAGE = "It may be damaged. Restore it from a backup, or move it aside to start with an empty one."
_REMEDIES = {
    "BUSY": "Close the other program that has it open, and try again.",
    "LOCKED": "Close the other program that has it open, and try again.",
    "FULL": "Free some space on its disk, and try again. What was stored is whole.",
    "IOERR": "Check that its disk is connected and has space, and try again.",
    "READONLY": "Allow writing to its folder, or choose another with CREDITBENCH_HOME.",
    "CANTOPEN": "Allow writing to its folder, or choose another with CREDITBENCH_HOME.",
}


def default_home() -> Path:
    """The store's folder: `CREDITBENCH_HOME`, or else the system's place for an app's data."""
    chosen = os.environ.get("CREDITBENCH_HOME")
    if chosen:
        return Path(chosen).expanduser().resolve()
    return platformdirs.user_data_path("creditbench", False)


class Database:
    """The file, created or brought up to the current format."""

    def __init__(self, home: Path | None = None) -> None:
        require_sqlite(OLDEST_SQLITE, "The store")
        self.home = home or default_home()
        self.file = self.home / _FILE_NAME
        self.engine = _engine(self.file)
        try:
            self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self.home / "opening.lock"):
                self._bring_up_to_date()
            self._remove_abandoned_scratch()
        except OSError as error:
            raise InputError(f"The store {self.file} cannot be opened: {error}.") from None

    def rows(self, query: Executable) -> Sequence[Any]:
        """Return all the rows that the query finds."""
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def value(self, query: Executable) -> Any:
        """Return the first value that the query finds, or None."""
        with self.engine.connect() as connection:
            return connection.scalar(query)

    def write(self, statement: Executable, row: dict[str, Any] | None = None) -> None:
        """Run one statement in a transaction of its own."""
        with self.engine.begin() as connection:
            connection.execute(statement, row)

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """A plain connection. It starts no transaction itself, and one that is left open is rolled back."""
        try:
            with closing(sqlite3.connect(self.file, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise _in_plain_words(error, self.file) from None

    def _bring_up_to_date(self) -> None:
        with self.connect() as connection:
            if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
                (found,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
                if found == FORMATS[-1]:
                    return
                if found not in FORMATS:
                    raise InputError(f"The store {self.file} was written by a newer Creditbench. Upgrade to open it.")
                with closing(sqlite3.connect(self.home / f"backup-{found}.sqlite")) as backup:
                    connection.backup(backup)
            connection.execute("PRAGMA journal_mode = WAL")
        self._migrate()

    def _migrate(self) -> None:
        _migrate_to(self.engine, FORMATS[-1])

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder beside the store, for one job at a time. It is removed afterwards, or after a kill."""
        folder = self.home / _SCRATCH
        with FileLock(self.home / f"{_SCRATCH}.lock"):
            shutil.rmtree(folder, ignore_errors=True)
            try:
                folder.mkdir(mode=0o700)
                yield folder
            except OSError as error:
                raise InputError(f"The store's folder {self.home} cannot be written: {error.strerror}.") from None
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def _remove_abandoned_scratch(self) -> None:
        if (self.home / _SCRATCH).exists():
            with suppress(Timeout), FileLock(self.home / f"{_SCRATCH}.lock", timeout=0):
                shutil.rmtree(self.home / _SCRATCH, ignore_errors=True)

    def damage(self) -> str | None:
        """The first fault that SQLite finds in the file, if any."""
        with self.connect() as connection:
            (found,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        return None if found == "ok" else found

    def erase_deleted(self) -> bool:
        """Leave no trace of deleted rows in the file, its write-ahead log or a migration's backup.

        It returns False if another program's reading kept the log from being emptied.
        """
        with self.connect() as connection:
            connection.execute("VACUUM")
            is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        for backup in self.home.glob("backup-*.sqlite*"):
            backup.unlink()
        self._remove_abandoned_scratch()
        return not is_blocked


class Section:
    """A part of the store, such as its runs or its versions."""

    def __init__(self, database: Database) -> None:
        self._database = database


def create_in_format(home: Path, format: str) -> Path:
    """Make an empty store of one of the `FORMATS` in a new folder, and return its file."""
    home.mkdir()
    _migrate_to(_engine(home / _FILE_NAME), format)
    return home / _FILE_NAME


def _migrate_to(engine: Engine, format: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with engine.connect() as connection:
        # Rebuilding a table must not cascade, and a migration cut short must leave no half.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        command.upgrade(config, format)
        connection.commit()


def _engine(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _BUSY_SECONDS},
        json_serializer=lambda value: json.dumps(jsonable(value)),
        poolclass=NullPool,
        hide_parameters=True,
    )
    # SQLAlchemy would add RETURNING where SQLite has it. This way every machine runs the statements that are tested.
    engine.dialect.insert_returning = engine.dialect.update_returning = engine.dialect.delete_returning = False

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: Any) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "handle_error")
    def explain(context: ExceptionContext) -> None:
        error = context.original_exception
        # The other kinds of error come from a wrong statement, which is a bug.
        if type(error) in (sqlite3.DatabaseError, sqlite3.OperationalError):
            raise _in_plain_words(error, file) from None

    return engine


def _in_plain_words(error: BaseException, file: Path) -> InputError:
    kind = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").split("_")[0]
    return InputError(f"The store {file} cannot be used: {error}. {_REMEDIES.get(kind, _REMEDY_FOR_DAMAGE)}")


def upsert(table: Table) -> Insert:
    """An insert that replaces any row with the same key."""
    statement = insert(table)
    replaced = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    if not replaced:
        return statement.on_conflict_do_nothing()
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=replaced)
