"""Adding a staged archive to a store, in one transaction. Where both hold the same thing, the store's own stays."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any

from sqlalchemy import Table

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.store.archives.rows import Row, insert_row, read_rows
from creditbench.store.database import Database
from creditbench.store.documents import unpack_model
from creditbench.store.runs import OUTPUT
from creditbench.store.tables import metadata

# If the store's own row differs from the archive's in this column, the user is told.
_COMPARED = {"portfolios": "setup", "policies": "policy", "prompt_variants": "template", "calls": "reply"}


@dataclass
class Merged:
    """What a restore has done."""

    added: Counter[str] = field(default_factory=Counter)
    """New rows, by table."""
    updated: int = 0
    """Runs that had gone on since, and entries that had since been withdrawn."""
    numbers: dict[str, dict[int, int]] = field(default_factory=dict)
    """By table, each entry's number in the archive with its number in the store."""
    made_live: list[str] = field(default_factory=list)
    kept: list[Message] = field(default_factory=list)
    """Where the store's own differs, and stays."""


def merge(staged: Database, database: Database) -> Merged:
    """Add what is new, or raise and add nothing. The parts of the staged store that are passed over are deleted."""
    with staged.connect() as theirs, database.connect() as ours:
        ours.execute("PRAGMA foreign_keys = ON")
        ours.execute("PRAGMA secure_delete = ON")
        ours.execute("BEGIN IMMEDIATE")
        merged = _Merge(theirs, ours).carry_out()
        ours.execute("COMMIT")
    return merged


def is_numbered(table: Table) -> bool:
    """Whether the store numbers its entries, so that one number means different entries in two stores."""
    return table.autoincrement_column is not None


class _Merge:
    """`theirs` is the archive, and `ours` the store."""

    def __init__(self, theirs: Connection, ours: Connection) -> None:
        self.theirs, self.ours = theirs, ours
        self.merged = Merged()
        self.moved_calls: dict[tuple[int, int], int] = {}
        """By batch and row in the archive, the row of a single call that has another in the store."""
        self.other_replies = 0

    def carry_out(self) -> Merged:
        self._settle_versions()
        for run in list(self._their_rows("runs")):
            self._settle_run(run)
        # The parts of one blob must not be added to those of another.
        self.theirs.executemany(
            "DELETE FROM blob_parts WHERE name = ?", self.ours.execute("SELECT name FROM blob_parts")
        )
        # An override names a call's row, so the calls go first.
        for table in sorted(metadata.sorted_tables, key=lambda table: table.name == "overrides"):
            if table.name == "promotions":
                self._add_promotions()
            elif table.name == "logged_calls":
                self._add_single_calls()
            elif is_numbered(table):
                self._add_numbered(table)
            else:
                self._add_keyed(table)
        if self.other_replies:
            self.merged.kept.append(Message("own-replies-stay", calls=self.other_replies))
        return self.merged

    def _their_rows(self, table: str) -> Iterator[Row]:
        return read_rows(self.theirs, f"SELECT * FROM {table} ORDER BY rowid")

    def _insert(self, table: str, row: Row) -> None:
        insert_row(self.ours, table, row)
        is_deleted = table == "versions" and row["document"] is None
        self.merged.added["deleted versions" if is_deleted else table] += 1

    def _relinked(self, table: Table, row: Row) -> Row:
        """The row, pointing at its owners by the numbers that they have in the store."""
        if table.name == "overrides":
            row = row | {"row": self.moved_calls.get((row["decision_id"], row["row"]), row["row"])}
        for key in table.foreign_keys:
            owner, link = key.column.table, key.parent.name
            if is_numbered(owner) and row[link] is not None:
                row = row | {link: self.merged.numbers[owner.name][row[link]]}
        return row

    # What both hold under one name

    def _settle_versions(self) -> None:
        """Raise if an id is another model's here. A version that was deleted here gets its document back."""
        taken = []
        for version in self._their_rows("versions"):
            for own in list(read_rows(self.ours, "SELECT * FROM versions WHERE id = :id", version)):
                if _fingerprints(own).isdisjoint(_fingerprints(version)):
                    taken.append(version["id"])
                elif own["document"] is None and version["document"]:
                    self.ours.execute("UPDATE versions SET document = :document WHERE id = :id", version)
                    self.merged.added["versions"] += 1
        if taken:
            raise InputError(str(Message("version-names-taken", models=taken, name=taken[0].partition("@")[0])))

    def _settle_run(self, run: Row) -> None:
        """A run's results fit only each other and its settings, so they all come from one side."""
        own = next(read_rows(self.ours, "SELECT * FROM runs WHERE id = :id", run), None)
        if own is None:
            return
        book = "SELECT portfolio_id, created, split FROM runs JOIN run_books ON run_id = id WHERE id = :id"
        if self.ours.execute(book, run).fetchall() != self.theirs.execute(book, run).fetchall():
            raise InputError(str(Message("run-id-taken", run=run["id"])))
        ours, theirs = _result_stamps(self.ours, run["id"]), _result_stamps(self.theirs, run["id"])
        known = {saved for saved, _ in ours.values()}
        has_more = any(saved not in known and saved > ours.get(key, (0, 0))[0] for key, (saved, _) in theirs.items())
        if has_more and _follows_from(ours, theirs) and own["status"] not in ("queued", "running"):
            self._make_way(run)
            return
        if has_more:
            self.merged.kept.append(Message("own-run-stays", run=run["id"]))
        for table in ("results", "blob_parts"):
            self.theirs.execute(f"DELETE FROM {table} WHERE run_id = :id", run)

    def _make_way(self, run: Row) -> None:
        """Take the later state of a run. Its results are then added as new ones are."""
        changed = ", ".join(f"{name} = :{name}" for name in run if name not in ("id", "name"))
        self.ours.execute(f"UPDATE runs SET {changed} WHERE id = :id", run)
        self.ours.execute("DELETE FROM results WHERE run_id = ? AND key != ?", [run["id"], OUTPUT])
        self.ours.execute("DELETE FROM blob_parts WHERE run_id = :id", run)
        self.merged.updated += 1

    # Adding

    def _add_keyed(self, table: Table) -> None:
        same_key = " AND ".join(f'"{column.name}" = :{column.name}' for column in table.primary_key)
        compared = _COMPARED.get(table.name)
        query = f"SELECT {compared or 1} FROM {table.name} WHERE {same_key}"
        for row in self._their_rows(table.name):
            row = self._relinked(table, row)
            own = self.ours.execute(query, row).fetchone()
            if own is None:
                self._insert(table.name, row)
            elif compared and own[0] != row[compared]:
                self._note_kept(table.name, row, own[0])

    def _note_kept(self, table: str, row: Row, own: str) -> None:
        match table:
            case "portfolios":
                self.merged.kept.append(Message("own-setup-stays"))
            case "policies":
                self.merged.kept.append(Message("own-policy-stays", run=row["run_id"], scorer=row["scorer"]))
            case "prompt_variants":
                self.merged.kept.append(Message("own-variant-stays", name=row["name"]))
            case "calls":
                self.other_replies += _answer(own) != _answer(row["reply"])

    def _add_numbered(self, table: Table) -> None:
        """An entry is known again by its owner and its time. A new one keeps its number unless that has been given."""
        identity = ["created", *sorted(key.parent.name for key in table.foreign_keys)]
        held = defaultdict(list)
        for number, *values in self.ours.execute(f"SELECT id, {', '.join(identity)} FROM {table.name} ORDER BY id"):
            held[tuple(values)].append(number)
        highest = self._highest_number(table.name)
        numbers = self.merged.numbers[table.name] = {}
        for row in self._their_rows(table.name):
            row = self._relinked(table, row)
            if same := held.get(tuple(row[name] for name in identity)):
                numbers[row["id"]] = same.pop(0)
                self._fill_blanks(table, row | {"id": numbers[row["id"]]})
            else:
                highest = numbers[row["id"]] = max(row["id"], highest + 1)
                self._insert(table.name, row | {"id": highest})

    def _highest_number(self, table: str) -> int:
        given = f"SELECT id FROM {table} UNION ALL SELECT seq FROM sqlite_sequence WHERE name = '{table}'"
        return self.ours.execute(f"SELECT max(id) FROM ({given})").fetchone()[0] or 0

    def _fill_blanks(self, table: Table, row: Row) -> None:
        """An entry changes only where a blank is filled, as when it is withdrawn."""
        for column in table.c:
            if column.nullable and row[column.name] is not None:
                name = column.name
                change = f'UPDATE {table.name} SET "{name}" = :{name} WHERE id = :id AND "{name}" IS NULL'
                self.merged.updated += self.ours.execute(change, row).rowcount

    def _add_single_calls(self) -> None:
        """Both stores may have added to one day's batch. Those that are new here go after the store's own."""
        query = "SELECT * FROM logged_calls WHERE decision_id = :batch ORDER BY row"
        for their_batch, batch in self.merged.numbers["decisions"].items():
            held, rows = defaultdict(list), 0
            for own in read_rows(self.ours, query, {"batch": batch}):
                held[own["created"], hash(own["record"])].append(own["row"])
                rows += 1
            rows_before = rows
            for call in read_rows(self.theirs, query, {"batch": their_batch}):
                if same := held.get((call["created"], hash(call["record"]))):
                    row = same.pop(0)
                else:
                    row, rows = rows, rows + 1
                    self._insert("logged_calls", call | {"decision_id": batch, "row": row})
                if row != call["row"]:
                    self.moved_calls[their_batch, call["row"]] = row
            if rows > rows_before:
                self.ours.execute("UPDATE decisions SET rows = ? WHERE id = ?", [rows, batch])

    def _add_promotions(self) -> None:
        """A name's last entry says what it decides by, so none is added that would change a live version."""
        held = set(self.ours.execute("SELECT name, created FROM promotions"))
        live = dict(self.ours.execute("SELECT name, version_id FROM promotions ORDER BY id"))
        run_names = {"latest", *(run for (run,) in self.ours.execute("SELECT id FROM runs"))}
        new = defaultdict(list)
        for entry in self._their_rows("promotions"):
            if (entry["name"], entry["created"]) not in held and entry["name"] not in run_names:
                new[entry["name"]].append(entry)
        for name, entries in new.items():
            own, theirs = live.get(name), entries[-1]["version_id"]
            if own and own != theirs:
                self.merged.kept.append(Message("own-live-stays", name=name, own=own, theirs=theirs or "none"))
                continue
            for entry in entries:
                self._insert("promotions", entry | {"id": None})
            if theirs and not own:
                self.merged.made_live.append(theirs)


def _fingerprints(version: Row) -> set[str]:
    """Erasing its portfolio's name, or trimming it for an export, gives one model another fingerprint."""
    facts = json.loads(version["facts"])
    origin = unpack_model(version["document"])["origin"] if version["document"] else {}
    return set(filter(None, [facts["fingerprint"], facts.get("first_fingerprint"), origin.get("trimmed_from")]))


def _result_stamps(connection: Connection, run: str) -> dict[str, tuple[float, int]]:
    """By key, when each of a run's results was saved, and a hash of its model."""
    found = connection.execute("SELECT key, saved, model FROM results WHERE run_id = ? AND key != ?", [run, OUTPUT])
    return {key: (saved, hash(model)) for key, saved, model in found}


def _follows_from(ours: dict[str, tuple[float, int]], theirs: dict[str, tuple[float, int]]) -> bool:
    """Whether they have each of our results, at least as late and from the same fitted model."""
    return all(
        key in theirs and theirs[key][0] >= saved and theirs[key][1] == model for key, (saved, model) in ours.items()
    )


def _answer(reply: str) -> list[Any]:
    fields = json.loads(reply)
    return [fields.get(name) for name in ("pd", "label", "text")]
