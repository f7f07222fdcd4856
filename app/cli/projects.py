"""Commands that hand a whole project over."""

from pathlib import Path
from typing import Annotated, Any

import typer

from creditbench.app.cli.flags import AsJson, Out, with_latest
from creditbench.app.cli.opening import open_store
from creditbench.app.cli.output import emit, progress_display, say, show_table, show_warnings


def archive(
    run: Annotated[
        str,
        typer.Argument(metavar="RUN", help="A run or a version of it, `latest`, or its own id.", callback=with_latest),
    ],
    out: Out,
    as_json: AsJson = False,
) -> None:
    """Write a run's whole portfolio with its runs, versions and log to one file. It holds borrowers' rows."""
    from creditbench.workbench import archiving

    store = open_store()
    found = archiving.archive(store, archiving.portfolio_named(store, run), out)
    emit(found, as_json, _show_verdict)
    show_warnings(found)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `archive` wrote.")],
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Another name for its versions. Repeatable.")
    ] = None,
    allow_stale: Annotated[
        bool, typer.Option("--allow-stale", help="Go on if a model does not give its stored scores again.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check an archive, recompute its scores, and add it to this store beside what is there."""
    from creditbench.workbench import archiving

    with progress_display() as show:
        found = archiving.restore(open_store(), file, archiving.new_names(rename or ()), allow_stale, show)
    emit(found, as_json, _show_restored)
    show_warnings(found)


def _show_verdict(found: dict[str, Any]) -> None:
    say(found["verdict"])
    say(f"Checksum: {found['checksum']}")


def _show_restored(found: dict[str, Any]) -> None:
    _show_verdict(found)
    show_table(found["checked"]["models"], "run", "scorer", "n", "auc")
    if found["renumbered"]:
        say("These numbers were taken in this store:")
        show_table(found["renumbered"], "kind", "archived", "here")


COMMANDS = (archive, restore)
