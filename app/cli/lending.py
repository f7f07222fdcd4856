"""Commands that put a stored run to use."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from creditbench.app.cli import flags
from creditbench.app.cli.flags import AsJson, RunId, ScorerName, Yes, flag, with_flags
from creditbench.app.cli.output import emit, note, progress_display, say, show_table, show_warnings

if TYPE_CHECKING:
    from creditbench.models.applicants import ApplicantFile
    from creditbench.options import Flat
    from creditbench.studies.study import Study
    from creditbench.workbench.desk import Desk

File = Annotated[str, typer.Argument(metavar="FILE", help="The applicants.")]
Out = Annotated[Path, typer.Option("--out", metavar="FILE", help="Where to write.")]
_POLICY = [
    flag(
        "goal", str, "What the cut-off is chosen for. Default: as before, or profit.", "profit|approval-rate|bad-rate"
    ),
    flag("goal_value", float, "The approval rate to reach, or the highest bad rate."),
    flag("cutoff", float, "A fixed cut-off instead of a goal."),
    flag("gain", float, "On a good loan, as a share of its amount. Default: 0.15."),
    flag("loss", float, "On a bad loan, as a share of its amount. Default: 0.6."),
    flag("amount_column", str, "Weigh profit by this column.", "COL|none"),
    flag("refer_band", float, "Refer to a person up to this far above the cut-off."),
    flag("true_default_rate", str, "Correct the PDs, if the file over-samples defaults.", "RATE|none"),
]
_WATCH = [
    flag("time_column", str, "The date to report by month. Default: the run's, or the first likely one.", "COL"),
    flag("target", str, "The outcome column, if its name is not the run's.", "COL"),
    flag("bad", list[str], "A value that counts as bad, if not as in the run. Repeatable.", "VALUE"),
]


def _open(run: str) -> "Study":
    from creditbench.store.store import Store
    from creditbench.studies.study import Study

    return Study(Store(), run)


def _desk(run: str, scorer: str) -> "Desk":
    from creditbench.workbench.desk import Desk

    return Desk(_open(run), scorer)


def _read(desk: "Desk", path: str, yes: bool, with_reasons: bool, options: "Flat") -> "ApplicantFile":
    from creditbench.app.cli.working import confirm
    from creditbench.models.applicants import load_applicants
    from creditbench.studies.plan import scoring_disclosure

    file = load_applicants(desk.model.inputs, path, options)
    if desk.scorer == "llm":
        note(scoring_disclosure(desk.study, len(file.applicants.X), with_reasons))
        confirm("Send this?", yes or not desk.study.settings.llm.leaves_machine)
    return file


@with_flags(_POLICY)
def cutoff(run: RunId, scorer: ScorerName, as_json: AsJson = False, **options: Any) -> None:
    """Choose a cut-off on training rows, show it on test rows, and keep it for `score`."""
    from creditbench import Run
    from creditbench.options import given

    emit(Run(run).choose_cutoff(scorer, **given(options)), as_json, _show_cutoff)


def _show_cutoff(found: dict[str, Any]) -> None:
    say(f"Approve below a PD of {found['policy']['cutoff']:.4f}.")
    show_table([found["test"]] if found["test"] else [], "n", "approval_rate", "referral_rate", "bad_rate", "profit")
    show_table(found["groups"], "column", "group", "n", "approval_rate", "impact_ratio")
    show_warnings(found)


@with_flags(flags.READING)
def score(
    run: RunId,
    file: File,
    scorer: ScorerName,
    out: Out,
    reasons: Annotated[bool, typer.Option(help="Give reasons to those who are not approved.")] = True,
    yes: Yes = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score new applicants, decide, give reasons, and log it."""
    from creditbench.portfolio.files.export import check_writable, csv_text, write_text
    from creditbench.workbench.summaries import scoring_summary

    check_writable(out, file)
    desk = _desk(run, scorer)
    read = _read(desk, file, yes, reasons, options)
    with progress_display() as show, desk.study.progress.watched_by(show):
        decisions = desk.decide(read.applicants, reasons)
    table = desk.log(read, decisions)
    write_text(out, csv_text(table))
    found = scoring_summary(desk, read, decisions, table)
    emit(found, as_json, lambda _: say(found["verdict"]))
    show_warnings(found)
    if not found["scored"]:
        raise typer.Exit(1)


@with_flags(_WATCH, flags.READING)
def monitor(
    run: RunId, file: File, scorer: ScorerName, yes: Yes = False, as_json: AsJson = False, **options: Any
) -> None:
    """Compare a later file with the run: drift, approval rates and, with outcomes, performance."""
    from creditbench.lending.monitoring import Watch
    from creditbench.options import take
    from creditbench.workbench.summaries import monitoring_summary

    desk, watch = _desk(run, scorer), Watch(**take(options, Watch.model_fields))
    read = _read(desk, file, yes, False, options)
    with progress_display() as show, desk.study.progress.watched_by(show):
        found = desk.monitor(read, watch)
    emit(monitoring_summary(found, read), as_json, _show_monitoring)


def _show_monitoring(found: dict[str, Any]) -> None:
    say(found["verdict"])
    show_table(found["features"], "name", "psi", "light")
    show_table(found["approvals"], "column", "group", "n", "approval_rate")
    show_table(found["months"], "month", "n", "psi", "light", "approval_rate", "auc")
    say(found["thresholds"])
    show_warnings(found)


def guesses(
    run: RunId,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write them as a data dictionary.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the LLM's guesses behind a run's scorecard. To confirm them, correct --out and pass it as --dictionary."""
    from creditbench.jsonable import versioned
    from creditbench.portfolio.dictionary import dictionary_frame
    from creditbench.portfolio.files.export import check_writable, csv_text, write_text
    from creditbench.studies.results.guesses import confirmed, guess_table

    study = _open(run)
    table = guess_table(study)
    if out:
        check_writable(out)
        write_text(out, csv_text(dictionary_frame(confirmed(study.book.schema.setup, table).dictionary)))
    found = versioned({"run": run, "guesses": table.to_dict("records")})
    emit(found, as_json, lambda _: show_table(found["guesses"], *table.columns))


@with_flags(flags.SCALE)
def points(
    run: RunId,
    out: Out,
    scorer: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the run's scorecard.")] = None,
    **options: Any,
) -> None:
    """Write a run's scorecard as a points table, with its calibration and any true default rate worked in."""
    from creditbench.options import given
    from creditbench.portfolio.files.export import csv_text, write_text
    from creditbench.studies.results.cards import card_scorers
    from creditbench.workbench.desk import Desk

    study = _open(run)
    # The first release knew only these two, and programs rely on getting them.
    cards = sorted(card_scorers(study), key=lambda name: name not in ("scorecard", "hybrid"))
    desk = Desk(study, scorer or next(iter(cards), "scorecard"))
    scaling = desk.model.scaling.replace(**given(options))
    card = desk.points(scaling)
    write_text(out, csv_text(card.table()))
    say(f"Wrote {out}.")
    show_warnings({"warnings": card.warnings + desk.scale_warnings(scaling)})


def bins(
    run: RunId,
    out: Out,
    scorer: Annotated[str | None, typer.Option(metavar="NAME", help="woe or short-card. Default: the run's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a card's bins, factors and edits, which `run --bins` applies to other data."""
    from creditbench.jsonable import versioned
    from creditbench.portfolio.files.export import write_text
    from creditbench.studies.results.cards import whole_card

    write_text(out, whole_card(_open(run), scorer).plan_.as_json())
    emit(versioned({"run": run, "out": str(out)}), as_json, lambda _: say(f"Wrote {out}."))


def report(
    run: RunId,
    out: Out,
    scorer: Annotated[str | None, typer.Option(help="The scorer to report on in depth.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the validation report: one HTML file that opens offline."""
    from creditbench.app.report import validation_report
    from creditbench.jsonable import versioned
    from creditbench.portfolio.files.export import check_writable, write_text

    check_writable(out)
    write_text(out, validation_report(_open(run), scorer))
    emit(versioned({"run": run, "out": str(out)}), as_json, lambda _: say(f"Wrote {out}."))


COMMANDS = (cutoff, guesses, points, bins, score, monitor, report)
