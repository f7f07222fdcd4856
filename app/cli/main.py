"""The `creditbench` command. Bad input exits 2 with one plain message; unfinished work exits 1."""

import io
import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer

from creditbench.app.cli import cards, data, flags, handover, lending, outcomes, projects, studies
from creditbench.app.cli.flags import AsJson, GroupedHelp, with_flags
from creditbench.app.cli.output import emit, note, say
from creditbench.errors import CreditbenchError, InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def workbench(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Score loan applicants with LLMs and ML, side by side. With no command, the workbench opens."""
    if version:
        say(f"creditbench {metadata.version('creditbench')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        ui()


def ui(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 8501.")] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open a browser.")] = False,
) -> None:
    """Open the workbench, on 127.0.0.1."""
    from streamlit.web import cli

    script = Path(__file__).parents[1] / "streamlit_app.py"
    options = []
    if port:
        options += ["--server.port", str(port)]
    if headless:
        options += ["--server.headless", "true"]
    cli.main(["run", str(script), "--server.address", "127.0.0.1", *options], prog_name="streamlit")


@with_flags(flags.MODEL, flags.LLM)
def doctor(as_json: AsJson = False, **options: Any) -> None:
    """Check the store, the libraries, memory and disk; and with --llm openai:MODEL, that endpoint."""
    from creditbench.options import given
    from creditbench.studies.requests import llm_from
    from creditbench.workbench.doctor import run_checks

    if options["base_url"] and not options["llm"]:
        raise InputError("Name the endpoint's model too: --llm openai:MODEL.")
    checks = run_checks(llm_from(given(options))[0])
    emit({"checks": list(map(vars, checks))}, as_json, _show_checks)
    if not all(check.ok for check in checks):
        raise typer.Exit(1)


def _show_checks(found: dict[str, Any]) -> None:
    for check in found["checks"]:
        say(f"{'ok' if check['ok'] else 'FAULT':5} {check['name']}: {check['message']}")


for command in (
    ui,
    doctor,
    *data.COMMANDS,
    *studies.COMMANDS,
    *cards.COMMANDS,
    *lending.COMMANDS,
    *outcomes.COMMANDS,
    *handover.COMMANDS,
    *projects.COMMANDS,
):
    app.command(command.__name__.rstrip("_"), cls=GroupedHelp)(command)


def main() -> None:
    """Run the command, and turn an error that the user should read into one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows console cannot show every name in a file.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="creditbench")
    except CreditbenchError as error:
        note(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
