"""Commands that start, resume and manage studies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import creditbench
from creditbench.app.cli import flags
from creditbench.app.cli.flags import AsJson, Data, RunId, Yes, flag, titled, with_flags
from creditbench.app.cli.opening import open_store
from creditbench.app.cli.output import emit, say, show_study, show_table

_FITTING = titled(
    "Fitting",
    flag("calibrate", str, "Recalibrate on training rows.", "platt|isotonic"),
    flag(
        "threshold",
        str,
        "For comparing scorers, not for lending: count a decline from here. Default: 0.5.",
        "PD|best-f1",
    ),
    flag("tune", bool, "Search settings by cross-validation on the training rows."),
    flag("trials", int, "Settings to try. Default: 20."),
    flag("protocol", str, "paper: 5% test rows, class weights, tuned for weighted F1.", "default|paper"),
    flag("training_rows", int, "Training rows that the LLM scores for calibration. Default and most: 200."),
)
_CARDS = titled(
    "Cards",
    flag("bins", str, "A card's bins and factors, as `creditbench bins` writes them.", "FILE.json"),
    flag("teacher", str, "What the short card compresses. Default: hybrid.", "hybrid|scorecard"),
    *flags.SCALE,
)
_REFUSED = titled(
    "Refused applicants",
    flag("rejects", str, "A file of them, whose outcomes are then inferred. Or see --refused-when.", "FILE"),
    flag("reject_method", str, "Fuzzy augmentation or parcelling. Default: fuzzy.", "fuzzy|parcel"),
    flag("reject_odds", float, "Assume X times the odds of default of like approved applicants. Default: 2.", "X"),
)
_ABLATION = titled(
    "The grid",
    flag("llm", list[str], "local:HUB_ID_OR_FOLDER, local:FILE.gguf or openai:MODEL. Repeatable."),
    flag("validation_rows", int, "Training rows that pick the winner. Default: as many as test rows, up to 200."),
    flag("group", str, "The column that fairness is measured by. Default: a protected one.", "COL"),
)
_CURVE = titled(
    "The curve",
    flag("budgets", str, "Numbers of labels. Default: 0, 10 doubling to 1280, and all.", "0,10,all"),
    flag("repeats", int, "Draws at each budget. Default: 5."),
    flag("max_shots", int, "The most labels that the LLM gets as examples. Default: 80."),
)
_EVALUATION = titled(
    "The scores",
    flag("scores", str, "The score columns.", "A,B"),
    flag("higher_is_safer", str, "The score columns in which more means less risk.", "A,B"),
    flag("threshold", float, "For comparing the scores: count a decline from this PD. Default: 0.5."),
)
_STUDY = [*flags.SCORERS, *flags.NAME, *flags.MANNER, *flags.DATA, *flags.SPLIT, *flags.LLM_ROWS, *flags.LLM]


@with_flags(
    _STUDY, flags.MODEL, flags.PROMPT, flags.OUT, _FITTING, _REFUSED, _CARDS, flags.PRIOR, flags.ADDITIONS, flags.GROUPS
)
def run(data: Data, **options: Any) -> None:
    """Fit scorers and compare them on test rows. Default scorers: logistic, lightgbm, hybrid, llm."""
    from creditbench.app.cli.working import start

    start("run", data, options)


@with_flags(flags.GRID, _ABLATION, flags.EXAMPLES, _STUDY)
def ablate(data: Data, **options: Any) -> None:
    """Compare a grid of prompts and models on the same applicants."""
    from creditbench.app.cli.working import start

    start("ablation", data, options)


@with_flags(_CURVE, flags.MODEL, flags.WORDING, _STUDY, flags.PRIOR)
def curve(data: Data, **options: Any) -> None:
    """Draw learning curves over budgets of labels."""
    from creditbench.app.cli.working import start

    start("curve", data, options)


@with_flags(_EVALUATION, flags.GROUPS, flags.DATA, flags.NAME, flags.MANNER[:1])
def evaluate(data: Data, **options: Any) -> None:
    """Validate score columns that are already in a file."""
    from creditbench.app.cli.working import start

    start("evaluation", data, options)


@with_flags(flags.OUT, flags.MANNER, flags.PACE, flags.LLM_ROWS, flags.ADDITIONS, flags.GRID)
def resume(run: RunId, **options: Any) -> None:
    """Go on with a run, add to it or to its LLM's rows, or grow an ablation's grid. No finished call is repeated."""
    from creditbench.app.cli.working import go_on

    go_on(run, options)


@with_flags(flags.OUT, flags.MANNER, [flag("test_rows", int, "Test on this many rows. Stored calls are used again.")])
def refit(run: RunId, **options: Any) -> None:
    """Make a new run from a run's stored rows and settings, or from an ablation's winner."""
    from creditbench.app.cli.working import start_again

    start_again(run, options)


def show(run: RunId, as_json: AsJson = False) -> None:
    """Print a stored run's results."""
    emit(creditbench.Run(run).summary(), as_json, show_study)


def rationale(
    run: RunId,
    row: Annotated[int, typer.Option(help="Which test row, from 0.")] = 0,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Have the LLM say why it scored a test row as it did. The text is checked, and kept with the run."""
    from creditbench.app.cli.working import explain

    explain(run, row, yes, as_json)


def runs(as_json: AsJson = False) -> None:
    """List the stored runs and frozen versions, newest first."""
    from creditbench.store.database import Database
    from creditbench.store.listing import run_list

    emit(run_list(Database()), as_json, _show_runs)


def _show_runs(found: dict[str, Any]) -> None:
    show_table(found["runs"], "run", "status", "kind", "name", "created", "message")
    show_table(found["versions"], "model", "live", "scorer", "cutoff", "cutoff_points", "frozen", "portfolio")
    if unused := [portfolio for portfolio in found["portfolios"] if not portfolio["runs"]]:
        say("These portfolios are stored and have no run. To erase one: creditbench delete ID --portfolio")
        show_table(unused, "portfolio", "name", "rows")
    if not found["runs"]:
        say("No runs yet. Try: creditbench run sample:german --scorers logistic,lightgbm")


def cancel(run: RunId) -> None:
    """Ask a run's worker to stop. The run can be resumed."""
    say(f"Asked {run} to stop." if open_store().runs.cancel(run) else f"{run} is not running.")


def delete(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN",
            help="A run, latest, a version or, with --portfolio, a portfolio.",
            callback=flags.with_latest,
        ),
    ],
    portfolio: Annotated[
        bool, typer.Option("--portfolio", help="Also its portfolio, with all runs and calls.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Delete a run, the whole portfolio that it was made on, or a frozen version."""
    from creditbench.store.versions import is_version

    store = open_store()
    if not portfolio:
        run = store.versions.resolve(run)
    if is_version(run):
        store.versions.document(run)
        with _deleting(f"the version {run}, with its logged decisions", yes):
            store.versions.delete(run)
    elif not portfolio:
        with _deleting(f"the run {store.runs.get(run).name!r} ({run})", yes):
            store.runs.delete(run)
    else:
        from creditbench.workbench.erasure import erase_portfolio

        key = run
        if run not in [record.id for record in store.portfolios.all()]:
            key = store.runs.get(run).portfolio_id
        with _deleting(f"the portfolio {store.portfolios.get(key).name!r} and its runs", yes):
            remains = erase_portfolio(store, key)
        for remnant in remains:
            say(str(remnant))


@contextmanager
def _deleting(what: str, yes: bool) -> Iterator[None]:
    if not yes:
        typer.confirm(f"Delete {what}?", abort=True, err=True)
    yield
    say(f"Deleted {what}.")


COMMANDS = (run, ablate, curve, evaluate, runs, show, rationale, resume, cancel, refit, delete)
