"""The `creditbench` command. Bad input exits 2 with one plain message; unfinished work exits 1."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from creditbench.app.cli import cards, data, handover, lending, studies
from creditbench.app.cli.flags import GroupedHelp
from creditbench.app.cli.output import note
from creditbench.errors import CreditbenchError, InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def workbench(context: typer.Context) -> None:
    """Score loan applicants with LLMs and ML, side by side. With no command, the workbench opens."""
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


for command in (ui, *data.COMMANDS, *studies.COMMANDS, *cards.COMMANDS, *lending.COMMANDS, *handover.COMMANDS):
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
