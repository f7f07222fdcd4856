"""Commands that look at a portfolio and store nothing."""

from pathlib import Path
from typing import Annotated, Any

import typer

from creditbench.app.cli import flags
from creditbench.app.cli.flags import AsJson, Data, Out, with_flags
from creditbench.app.cli.opening import open_store
from creditbench.app.cli.output import emit, say, show_table, show_warnings
from creditbench.errors import InputError


@with_flags(flags.DATA, flags.SPLIT)
def inspect(data: Data, as_json: AsJson = False, **options: Any) -> None:
    """Show how a file is read, each column's role, and what the leakage audit finds."""
    from creditbench.portfolio.loading import LoadSettings, load_portfolio
    from creditbench.portfolio.profile import inspection
    from creditbench.portfolio.split import SplitSettings
    from creditbench.portfolio.split_portfolio import split_and_audit

    split = SplitSettings.taken_from(options)
    portfolio = load_portfolio(data, LoadSettings.from_flat(options))
    emit(inspection(split_and_audit(portfolio, split), split.time_column), as_json, _show_inspection)


def _show_inspection(found: dict[str, Any]) -> None:
    target, layout = found["target"], found["layout"]
    say(
        f"{found['name']}: {found['rows']:,} rows; "
        + ", ".join(f"{target[k]:,} {k}" for k in ("bad", "good", "unlabelled"))
    )
    choices = ("encoding", "separator", "sheet", "header_row")
    decided = (f"{name.replace('_', ' ')} {layout[name]!r}" for name in choices if layout[name])
    say(", ".join([f"Read as {layout['format']}", *decided]))
    show_table(layout["skipped"][:50], "line", "reason", "text")
    show_table(found["waterfall"], "step", "removed", "rows")
    show_table(found["vintages"], "vintage", "loans", "n", "bad", "default_rate")
    show_table(found["columns"], "name", "kind", "role", "missing", "mean", "reason")
    if "definition" in target:
        say(f"{target['definition']} The bad rate, with any weights, is {target['weighted_bad_rate'] or 0:.2%}.")
    say(target.get("caveat", "No target column is given."))
    show_warnings(found)


@with_flags(flags.DATA, flags.PROMPT, flags.SPLIT, flags.MODEL, flags.LLM)
def prompt(
    data: Data,
    row: Annotated[int, typer.Option(help="Which test row, from 0.")] = 0,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Print the messages for one test row, exactly as they would be sent."""
    from creditbench.estimators.registry import LLM
    from creditbench.options import take
    from creditbench.portfolio.loading import LoadSettings, load_portfolio
    from creditbench.studies.jobs import checked_split
    from creditbench.studies.plan import preview
    from creditbench.studies.requests import settings_from
    from creditbench.studies.results.summaries import setup_warnings
    from creditbench.studies.settings import RunSettings
    from creditbench.studies.study import PlannedStudy

    portfolio = load_portfolio(data, LoadSettings.from_flat(take(options, flags.names(flags.DATA))))
    settings = settings_from(RunSettings, options | {"scorers": LLM})
    loans = checked_split(portfolio, settings)
    study = PlannedStudy(open_store(), loans, settings)
    shown = preview(study, row)
    found = {"row": shown.row, "messages": shown.messages, "leads": shown.leads, "estimated_tokens": shown.tokens}
    warnings = [*setup_warnings(study.loans.schema, study.settings), *map(str, shown.warnings)]
    emit(found | {"warnings": warnings}, as_json, _show_prompt)


def _show_prompt(found: dict[str, Any]) -> None:
    from creditbench.prompts.prompt import Lead

    for message in found["messages"]:
        say(f"[{message['role']}]\n{message['content']}\n")
    for lead in found["leads"]:
        say(f"[assistant] {Lead(**lead)}")
    say(f"Row {found['row']} of the file; about {found['estimated_tokens']:,} tokens.")
    show_warnings(found)


def sample(
    name: Annotated[str, typer.Argument(metavar="NAME", help="german (public) or cooperative (synthetic).")],
    out: Out,
    dictionary_out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write its dictionary.")] = None,
    rejects_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For cooperative: also write synthetic refused applicants.")
    ] = None,
    applicants_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For cooperative: also write synthetic new applicants.")
    ] = None,
    outcomes_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For cooperative: also write whether each of those defaults.")
    ] = None,
) -> None:
    """Write a sample portfolio as a CSV file, to try the other commands on."""
    from creditbench.portfolio.bundled.catalog import read_sample
    from creditbench.portfolio.bundled.synthetic import cooperative_later, cooperative_refused
    from creditbench.portfolio.dictionary import dictionary_frame
    from creditbench.portfolio.files.export import csv_text, write_text
    from creditbench.portfolio.files.reader import read_table

    _, raw, setup = read_sample(name)
    if (rejects_out or applicants_out or outcomes_out) and setup.origin != "synthetic":
        raise InputError(f"Nothing is known of the refused or later applicants of {name!r}. Use cooperative.")
    write_text(out, csv_text(raw.cells))
    if rejects_out:
        write_text(rejects_out, csv_text(read_table(cooperative_refused()).cells))
    if applicants_out or outcomes_out:
        for path, table in zip((applicants_out, outcomes_out), cooperative_later(), strict=True):
            if path:
                write_text(path, csv_text(read_table(table).cells))
    if dictionary_out:
        write_text(dictionary_out, csv_text(dictionary_frame(setup.dictionary)))
    say(f"Wrote {out}. {setup.credit}")


COMMANDS = (sample, inspect, prompt)
