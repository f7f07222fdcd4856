"""What the terminal shows. Results go to stdout; progress and warnings to stderr."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table


def printable(text: str) -> str:
    """Replace control characters, because a cell or a reply must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def say(text: str) -> None:
    """Print a result."""
    print(printable(text))


def note(text: str) -> None:
    """Print progress or a warning."""
    print(printable(text), file=sys.stderr)


def emit(values: dict[str, Any], as_json: bool, show: Callable[[dict[str, Any]], None]) -> None:
    """Print the values as versioned JSON, or else have `show` put those JSON values before a person."""
    from creditbench.jsonable import versioned

    values = versioned(values)
    if as_json:
        print(json.dumps(values, allow_nan=False))
    else:
        show(values)


def _cell(row: dict[str, Any], name: str) -> str:
    value = row.get(name)
    if value is None:
        if name in row.get("undefined", {}):
            return "not defined"
        return ""
    if not isinstance(value, float):
        return printable(str(value))
    interval = row.get(f"{name}_ci")
    return f"{value:.4f}" + (f" ({interval[0]:.3f} to {interval[1]:.3f})" if interval else "")


def show_table(rows: Sequence[dict[str, Any]], *columns: str) -> None:
    """Print these columns, if there are any rows."""
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in columns:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(_cell(row, name) for name in columns))
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 220).print(table)


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """A bar with the time left on a terminal; elsewhere a line for each tenth."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        speed_estimate_period=300,
    )
    task, shown = bar.add_task("Starting", total=None), [("", -1)]

    def show(stage: str, done: int, total: int) -> None:
        if stage != shown[0][0]:
            bar.reset(task, completed=done)
        bar.update(task, description=stage, completed=done, total=total or None)
        step = stage, 10 * done // max(total, 1)
        if step != shown[0] and bar.disable:
            note(f"{stage}: {done:,} of {total:,}")
        shown[0] = step

    with bar:
        yield show


def show_study(summary: dict[str, Any]) -> None:
    """Print a study's summary, whatever its kind."""
    from creditbench.messages import counted

    say(f"{summary['name']}: {summary['kind']} {summary['run']}, {summary['status']}")
    for step in summary.get("exclusions", []):
        say(f"The exclusion {step['reason']!r} removed {step['rows']:,} of the file's rows.")
    show_table(summary.get("cells", []), "cell", "n", "auc", "validation_auc", "ece", "weighted_f1", "flip_rate")
    if summary["kind"] == "ablation":
        show_table(summary["pairs"], "a", "b", "n", "auc_difference", "delong_p_holm")
    show_table(summary.get("curve", []), "scorer", "labels", "labels_used", "n", "auc", "auc_sd", "reason")
    scorers = [{"scorer": name, **figures} for name, figures in summary.get("scorers", {}).items()]
    show_table(scorers, "scorer", "n", "auc", *(["ece"] if "cells" in summary else ["brier", "ece"]))
    if summary["kind"] == "evaluation":
        show_table(summary["pairs"], "a", "b", "auc_difference", "delong_z", "delong_p", "mcnemar_p", "verdict")
        show_table(summary["groups"], "scorer", "column", "group", "n", "auc", "fpr", "fnr")
    show_table(summary.get("cross_validation", []), "scorer", "folds", "auc_mean", "auc_sd")
    show_table(summary.get("sensitivity", []), "scorer", "auc_with", "auc_without", "auc_difference")
    show_table(summary.get("reliance", []), "replaced", "unit", "pd_change", "auc_loss")
    for asked in summary.get("questions", []):
        counts = ", ".join(f"{each['answer']} {each['n']:,}" for each in asked["answers"])
        say(f"{asked['name']}: {asked['question']} The LLM's answers: {counts}.")
        show_table(asked["examples"], "row", "answer", "text")
    if swap := summary.get("sex_swap"):
        say(f"Swapping sex changes {swap['changed']} of {counted(swap['n'], 'decision')}.")
    for swap in summary.get("text_swap", []):
        say(swap["verdict"])
    say(summary["verdict"])
    for part in filter(None, map(summary.get, ("llm_value", "compression", "bins_fit"))):
        say(part["verdict"])
    for figures in summary.get("scorers", {}).values():
        if setup := figures.get("setup"):
            say(setup)
    if (usage := summary["llm"])["calls"] or usage["cached"]:
        say(f"LLM: {counted(usage['calls'], 'call')}, {usage['cached']} from the cache, {usage['failed']} failed.")
    show_warnings(summary)


def show_warnings(values: dict[str, Any]) -> None:
    """Print a summary's warnings."""
    for warning in values["warnings"]:
        note(f"Warning: {warning}")
