"""Commands that hand a model over: frozen versions, exports and the committee's report."""

from pathlib import Path
from typing import Annotated, Any

import typer

from creditbench.app.cli import flags
from creditbench.app.cli.flags import AsJson, ModelName, Out, RunId, flag, with_flags
from creditbench.app.cli.opening import open_model, open_store, open_study
from creditbench.app.cli.output import emit, say, show_table, show_warnings
from creditbench.errors import InputError

_EXPORT = [
    flag("format", str, "Default: as the suffix of --out says.", "sql|python|json|pmml|xlsx"),
    flag("dialect", str, "For SQL. Default: sqlite.", "sqlite|duckdb|postgres|mysql|tsql|spark"),
    flag("key", list[str], "For SQL: a column to pass through. Repeatable. Default: the ids.", "COL|none"),
]


def freeze(
    run: RunId,
    scorer: flags.ScorerName,
    name: Annotated[str, typer.Option(help="The model's name. Each freeze gives it the next number.")],
    drop_rule: Annotated[
        list[str] | None, typer.Option(metavar="REASON", help="A rule of the last version that is to go. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Keep a scorer and its policy as a numbered version that never changes, and show what differs from the last."""
    from creditbench.lending.cutoff_points import cutoff_points, in_points
    from creditbench.messages import Message, paragraph
    from creditbench.workbench import frozen
    from creditbench.workbench.cutoffs import cutoff_cautions
    from creditbench.workbench.model import Model

    model = Model.of_run(open_study(run), scorer)
    found: dict[str, Any] = {"model": frozen.freeze(model, name, drop_rule or ()), "run": run, "scorer": scorer}
    verdict = Message("frozen", cutoff=model.policy.cutoff, **found)
    found["verdict"] = paragraph([verdict, *in_points(model.credit_model, model.policy), *model.encoder_notices()])
    found["cutoff_points"] = cutoff_points(model.credit_model, model.policy)
    found["changes"] = Model.of_version(model.store, found["model"]).changes()
    found["policy"] = model.policy.as_stated()
    found["warnings"] = [*model.cautions(), *cutoff_cautions(model, model.policy)]
    emit(found, as_json, lambda shown: say("\n".join([shown["verdict"], *shown["changes"]])))
    show_warnings(found)


@with_flags(_EXPORT)
def export(
    name: ModelName, out: Out, scorer: flags.ScorerOfModel = None, as_json: AsJson = False, **options: Any
) -> None:
    """Write a model with its policy for another system, after checking it on synthetic test cases."""
    from creditbench.options import given
    from creditbench.workbench.exporting import SUFFIXES, ExportOptions, write_export

    by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
    options["format"] = options["format"] or by_suffix.get(out.suffix.lower())
    found = write_export(open_model(name, scorer), ExportOptions(**given(options)), out)
    emit(found, as_json, lambda _: say(f"Wrote {out}, and its cases to {found['cases_out']}. {found['verdict']}"))
    show_warnings(found)


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE.json", exists=True, dir_okay=False, help="An exported model.")],
    name: Annotated[str | None, typer.Option(help="In place of its own name and number.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a model that was exported as JSON to this store, as a frozen version."""
    from creditbench.workbench.frozen import import_version

    model = import_version(open_store(), file.read_bytes(), name)
    found = {"model": model, "warnings": open_model(model, None).cautions()}
    emit(found, as_json, lambda _: say(f"Imported {model}."))
    show_warnings(found)


@with_flags(flags.OUTCOMES, flags.READING)
def compare(
    first: flags.VersionName,
    second: flags.VersionName,
    file: flags.Applicants,
    out: flags.MaybeOut = None,
    yes: flags.Yes = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Decide one file by two frozen versions, and show who swaps in and who swaps out."""
    from creditbench.app.cli.working import questioning_consent
    from creditbench.lending.later_sample import Watch
    from creditbench.models.applicants import ApplicantReading
    from creditbench.portfolio.files.export import check_writable, csv_text, write_text
    from creditbench.studies.results.records import records
    from creditbench.workbench import swaps
    from creditbench.workbench.model import Model

    if out:
        check_writable(out, file)
    old = Model.of_version(open_store(), first)
    new = Model.of_version(open_store(), second)
    reading, watch = ApplicantReading.taken_from(options), Watch.taken_from(options)
    with questioning_consent(yes) as consent:
        compared = swaps.compare(old, new, file, reading, watch, consent)
    if out:
        write_text(out, csv_text(compared.applicants))
    found = {"first": old.name, "second": new.name, "verdict": compared.verdict, "sets": records(compared.sets)}
    emit(found | {"warnings": compared.warnings}, as_json, _show_comparison)


def _show_comparison(found: dict[str, Any]) -> None:
    say(found["verdict"])
    show_table(found["sets"], "set", "n", "share", "first_pd", "second_pd", "bad_rate")
    show_warnings(found)


def report(
    name: ModelName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .html, .docx or .xlsx file.")],
    scorer: Annotated[str | None, typer.Option(help="For a run: the scorer to report on in depth.")] = None,
    commentary: Annotated[
        str | None, typer.Option(metavar="TEXT|FILE", help="Your own words, which are kept for later reports too.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="Who wrote the commentary. Default: your login name.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the validation report: a summary of two pages with a recommendation, and appendices."""
    from creditbench.app.report.files import check_paper_path, write_paper
    from creditbench.app.report.validation import validation_paper
    from creditbench.workbench.commentary import commentary_summary
    from creditbench.workbench.validation import validation_of

    if by and commentary is None:
        raise InputError("--by says who wrote the commentary, so it needs --commentary.")
    check_paper_path(out)
    validation = validation_of(open_store(), name, scorer)
    if commentary is not None:
        validation.model.comment(commentary, by)
    write_paper(out, validation_paper(validation))
    found: dict[str, Any] = {"run": validation.model.run, "out": str(out), "recommendation": validation.recommendation}
    found["commentary"] = commentary_summary(validation.model)
    emit(found, as_json, lambda _: say(f"Wrote {out}. {validation.recommendation}"))


COMMANDS = (freeze, export, import_, compare, report)
