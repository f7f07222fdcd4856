"""The command that joins later outcomes to the log."""

from pathlib import Path
from typing import Annotated, Any

import typer

from creditbench.app.cli import flags
from creditbench.app.cli.flags import AsJson, ModelName, flag, with_flags
from creditbench.app.cli.opening import open_models
from creditbench.app.cli.output import emit, say, show_warnings
from creditbench.errors import InputError

_JOINING = [
    flag("key", str, "The file's column of ids.", "COL"),
    flag("log_key", str, "The logged applicants' column of ids, if it has another name.", "COL"),
    flag("target", str, "The outcome column. Default: as the model defines bad and good.", "COL"),
    flag("bad", list[str], "A value that counts as bad, if not as in the run. Repeatable.", "VALUE"),
    flag("good", list[str], "A value that counts as good, if there are several. Repeatable.", "VALUE"),
]


@with_flags(_JOINING, flags.READING)
def outcomes(
    name: ModelName,
    file: Annotated[str | None, typer.Argument(metavar="FILE", help="Each loan's id and its outcome.")] = None,
    scorer: flags.ScorerOfModel = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write what became of each row.")] = None,
    undo: Annotated[int | None, typer.Option(metavar="N", help="Undo the file of this number instead.")] = None,
    by: Annotated[str | None, typer.Option(help="Who undoes it. Default: your login name.")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Join later outcomes to the log by id. A bare name covers the log of each of its versions."""
    from creditbench.lending.outcome_cells import Joining
    from creditbench.models.applicants import ApplicantReading
    from creditbench.portfolio.files.export import check_writable, csv_text, write_text
    from creditbench.workbench.outcomes import join_source, undo_outcomes

    if undo is not None and file is None:
        emit(undo_outcomes(open_models(name, scorer), undo, by), as_json, lambda found: say(found["verdict"]))
        return
    if undo is not None or file is None or not options["key"]:
        raise InputError("Give either a FILE with its column of ids (--key), or the number of a file to undo (--undo).")
    if out:
        check_writable(out, file)
    stated = Joining.taken_from(options)
    joined = join_source(open_models(name, scorer), file, stated, ApplicantReading.taken_from(options))
    if out:
        write_text(out, csv_text(joined.rows))
    emit(joined.summary, as_json, _show_joined)


def _show_joined(found: dict[str, Any]) -> None:
    say(found["verdict"])
    say(found["definition"])
    show_warnings(found)


COMMANDS = (outcomes,)
