"""Commands that write out what a run's cards hold."""

from pathlib import Path
from typing import Annotated, Any

import typer

from creditbench.app.cli import flags
from creditbench.app.cli.flags import AsJson, ModelName, Out, RunId, with_flags
from creditbench.app.cli.opening import open_model, open_store, open_study
from creditbench.app.cli.output import emit, say, show_table, show_warnings


def guesses(
    run: RunId,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write them as a data dictionary.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the LLM's guesses about a run's columns. To confirm them, correct --out and pass it as --dictionary."""
    from creditbench.portfolio.dictionary import dictionary_frame
    from creditbench.portfolio.files.export import check_writable, csv_text, write_text
    from creditbench.studies.results.guesses import confirmed, guess_table

    study = open_study(run)
    table = guess_table(study)
    if out:
        check_writable(out)
        write_text(out, csv_text(dictionary_frame(confirmed(study.loans.schema.setup, table).dictionary)))
    found = {"run": run, "guesses": table.to_dict("records")}
    emit(found, as_json, lambda shown: show_table(shown["guesses"], *table.columns))


@with_flags(flags.SCALE)
def points(
    name: ModelName,
    out: Out,
    scorer: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the run's first card.")] = None,
    **options: Any,
) -> None:
    """Write a run's or a version's card as points, with its calibration and any true default rate worked in."""
    from creditbench.options import given
    from creditbench.portfolio.files.export import csv_text, write_text

    model = open_model(name, scorer or _usual_card(name))
    scaling = model.credit_model.scaling.replace(**given(options))
    card = model.points(scaling)
    write_text(out, csv_text(card.table()))
    say(f"Wrote {out}.")
    show_warnings({"warnings": card.warnings + model.scale_warnings(scaling)})


def _usual_card(model: str) -> str | None:
    """Return the card that a run's Scorecard page shows first, or None for a version, which has only one."""
    from creditbench.estimators.registry import SCORECARD
    from creditbench.studies.results.cards import card_scorers

    if model not in [record.id for record in open_store().runs.all()]:
        return None
    return next(iter(card_scorers(open_study(model).model_names)), SCORECARD)


def bins(
    run: RunId,
    out: Out,
    scorer: Annotated[str | None, typer.Option(metavar="NAME", help="woe or short-card. Default: the run's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a card's bins, factors, edits and policy, which `run --bins` applies to other data."""
    from creditbench.portfolio.files.export import write_text
    from creditbench.studies.heritage import bins_file
    from creditbench.studies.results.cards import whole_card, whole_card_name

    study = open_study(run)
    name = whole_card_name(study.model_names, scorer)
    write_text(out, bins_file(study, name, whole_card(study, name).plan_))
    emit({"run": run, "out": str(out)}, as_json, lambda _: say(f"Wrote {out}."))


COMMANDS = (guesses, points, bins)
