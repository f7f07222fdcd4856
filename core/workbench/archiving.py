"""Handing a project over: writing a portfolio with all its work to one file, and restoring such a file."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import IO, Any

from sqlalchemy import func, select

from creditbench.errors import InputError
from creditbench.llm.questions import Progress, no_progress
from creditbench.messages import Message, paragraph
from creditbench.options import as_list
from creditbench.portfolio.files.export import check_writable, write_stream
from creditbench.store import tables
from creditbench.store.archives.file import ArchiveFile, write_archive
from creditbench.store.archives.merging import Merged, merge
from creditbench.store.archives.portable import KEY_VARIABLE
from creditbench.store.archives.selection import rows_of
from creditbench.store.archives.staging import rename_versions, staged
from creditbench.store.portfolios import PortfolioRecord
from creditbench.store.store import Store
from creditbench.store.versions import is_version
from creditbench.workbench.rechecking import Rechecked, recheck

# The tables whose rows are counted for the user, each with the words for one row and for several.
_COUNTED = {
    "portfolios": ("portfolio", "portfolios"),
    "runs": ("run", "runs"),
    "policies": ("policy", "policies"),
    "versions": ("version", "versions"),
    "promotions": ("promotion", "promotions"),
    "decisions": ("batch", "batches"),
    "logged_calls": ("single decision", "single decisions"),
    "overrides": ("override", "overrides"),
    "outcome_files": ("outcome file", "outcome files"),
    "monitoring_packs": ("pack", "packs"),
    "commentaries": ("commentary", "commentaries"),
    "calls": ("LLM call", "LLM calls"),
    "prompt_variants": ("prompt variant", "prompt variants"),
}
_KEYS = {table: several.lower().replace(" ", "_") for table, (_, several) in _COUNTED.items()}


def portfolio_named(store: Store, name: str) -> PortfolioRecord:
    """Return the portfolio with that id, or that of the run or the version which the name means."""
    portfolios = store.portfolios.all()
    if own := next((record for record in portfolios if record.id == name), None):
        return own
    name = store.versions.resolve(store.runs.id_of(name))
    if not is_version(name):
        return store.portfolios.get(store.runs.get(name).portfolio_id)
    store.versions.document(name)
    for record in portfolios:
        if name in _versions_of(store, record)[0]:
            return record
    raise InputError(f"The portfolio of {name} is not in this store. To hand over the model alone, export it as JSON.")


def archive(store: Store, portfolio: PortfolioRecord, out: Path) -> dict[str, Any]:
    """Write the portfolio with its runs, versions and log, and return what `archive` prints."""
    check_writable(out)
    with _packed(store, portfolio) as (file, summary), file.open("rb") as source:
        write_stream(out, source)
    verdict = Message("archived", out=str(out), name=portfolio.name, parts=_in_words(summary["holds"]))
    return {"out": str(out), **summary, "verdict": verdict}


def archive_bytes(store: Store, portfolio: PortfolioRecord) -> bytes:
    """Return the file that `archive` would write."""
    with _packed(store, portfolio) as (file, _):
        return file.read_bytes()


def archive_warnings(store: Store, portfolio: PortfolioRecord) -> list[Message]:
    """What someone must know before the file is passed on."""
    _, doubts = _versions_of(store, portfolio)
    return [Message("holds-borrowers", rows=portfolio.rows), *doubts]


@contextmanager
def _packed(store: Store, portfolio: PortfolioRecord) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The file is read back, so that one which a restore would refuse for its form or its size is never handed out."""
    versions, _ = _versions_of(store, portfolio)
    warnings = archive_warnings(store, portfolio)
    made = {"day": datetime.now(UTC).date(), "release": metadata.version("creditbench")}
    note = Message("archive-note", name=portfolio.name, warning=warnings[0], **made)
    with store.database.scratch() as folder:
        file = folder / "archive.zip"
        write_archive(file, rows_of(store.database, portfolio.id, versions), f"{note}\n")
        with file.open("rb") as source:
            written = ArchiveFile(source)
            summary = _contents(staged(written, folder / "store"), written)
        yield file, summary | {"warnings": warnings}


def _versions_of(store: Store, portfolio: PortfolioRecord) -> tuple[list[str], list[Message]]:
    """Its versions, deleted ones too, and a message for those that only the name of a file ties to it."""
    portfolio_of = {run.id: run.portfolio_id for run in store.runs.all()}
    own, by_name = [], []
    for version in store.versions.all(with_deleted=True):
        made_from = portfolio_of.get(version["run"], version.get("portfolio_id"))
        if made_from == portfolio.id:
            own.append(version["model"])
        elif made_from is None and version["portfolio"] == portfolio.name:
            by_name.append(version["model"])
    has_namesake = any(other.name == portfolio.name and other.id != portfolio.id for other in store.portfolios.all())
    living = [version["model"] for version in store.versions.all() if version["model"] in by_name]
    if has_namesake:
        return own, [Message("versions-left-out", models=living)] if living else []
    return own + by_name, [Message("versions-by-name", models=living)] if living else []


def new_names(pairs: str | Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    """Read other names for an archive's versions from texts such as `personal=theirs`, or from one with commas."""
    if isinstance(pairs, Mapping):
        return dict(pairs)
    names = {}
    for pair in as_list(pairs):
        old, _, new = map(str.strip, pair.partition("="))
        if not old or not new:
            raise InputError(f"Give a name and its new one without their numbers, as in personal=theirs, not {pair!r}.")
        names[old] = new
    return names


def restore(
    store: Store,
    source: Path | bytes,
    rename: Mapping[str, str] | None = None,
    allow_stale: bool = False,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Check an archive, add what is new in it to the store, and return what `restore` prints.

    `rename` gives version names of the archive other ones. With `allow_stale`, a model that no longer gives its scores
    is a warning and no refusal.
    """
    try:
        with _opened(source) as file:
            archived = ArchiveFile(file)
            with store.database.scratch() as folder:
                progress("Unpacking", 0, 1)
                theirs = staged(archived, folder / "store")
                rename_versions(theirs.database, rename or {})
                checked = recheck(theirs, progress)
                if checked.stale and not allow_stale:
                    raise InputError(str(Message("stale-refused", models=checked.stale)))
                contents = _contents(theirs, archived)
                progress("Adding to the store", 0, 1)
                merged = merge(theirs.database, store.database)
    except InputError as error:
        raise InputError(f"{error} Nothing was restored.") from error
    return contents | _outcome(store.portfolios.get(contents["portfolio"]).name, checked, merged)


def _opened(source: Path | bytes) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not source.is_file():
        raise InputError(f"There is no file {source}.")
    try:
        return source.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None


def _contents(theirs: Store, archived: ArchiveFile) -> dict[str, Any]:
    (portfolio,) = theirs.portfolios.all()
    counts = Counter[str]()
    for table in _COUNTED:
        counts[table] = theirs.database.value(select(func.count()).select_from(tables.metadata.tables[table]))
    versions = [version["model"] for version in theirs.versions.all()]
    counts["versions"] = len(versions)
    return {
        "portfolio": portfolio.id,
        "name": portfolio.name,
        "rows": portfolio.rows,
        "runs": [record.id for record in theirs.runs.all()],
        "versions": versions,
        "holds": _by_key(counts),
        "bytes": archived.size,
        "checksum": archived.checksum,
    }


def _by_key(counts: Counter[str]) -> dict[str, int]:
    return {key: counts[table] for table, key in _KEYS.items()}


def _in_words(counts: dict[str, int]) -> list[str]:
    found = [(counts[_KEYS[table]], one, several) for table, (one, several) in _COUNTED.items()]
    return [f"{count:,} {one if count == 1 else several}" for count, one, several in found if count]


def _outcome(name: str, checked: Rechecked, merged: Merged) -> dict[str, Any]:
    added = _by_key(merged.added)
    if any(added.values()):
        done = [Message("restored", name=name, parts=_in_words(added))]
    elif merged.added or merged.updated:
        done = [Message("restored-later-state", name=name)]
    else:
        done = [Message("restored-nothing-new", name=name)]
    done.append(Message("rechecked", models=len(checked.models), versions=len(checked.versions)))
    if checked.llm_runs:
        done.append(Message("llm-not-rechecked", runs=checked.llm_runs))
    done += checked.about_texts

    renumbered = [
        {"kind": _COUNTED[table][0], "archived": old, "here": new}
        for table in ("decisions", "monitoring_packs", "outcome_files")
        for old, new in merged.numbers[table].items()
        if old != new
    ]
    warnings = [Message("made-live", model=model, name=model.partition("@")[0]) for model in merged.made_live]
    warnings += merged.kept
    if checked.stale:
        warnings.append(Message("stale-restored", models=checked.stale))
    if checked.endpoints:
        warnings.append(Message("restored-endpoints", addresses=sorted(checked.endpoints), variable=KEY_VARIABLE))
    return {
        "verdict": paragraph(done),
        "added": added,
        "changed": bool(merged.added or merged.updated),
        "checked": {"models": checked.models, "versions": checked.versions, "stale": checked.stale},
        "renumbered": renumbered,
        "made_live": merged.made_live,
        "warnings": warnings,
    }
