"""Flags that several commands share. Unset flags stay None, so that the library's defaults are the only ones."""

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import typer
from typer.core import TyperCommand

Command = TypeVar("Command", bound=Callable[..., None])
Flags = list[Parameter]


def flag(name: str, kind: Any, explanation: str, metavar: str | None = None, spelled: str | None = None) -> Parameter:
    """An optional flag, spelled with hyphens unless `spelled` says otherwise."""
    option = typer.Option(
        spelled or f"--{name.replace('_', '-')}", help=explanation, metavar=metavar, show_default=False
    )
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])


def titled(title: str, *flags: Parameter) -> Flags:
    """The same flags, which `--help` lists under that title unless they have one."""
    for parameter in flags:
        option = get_args(parameter.annotation)[1]
        option.rich_help_panel = option.rich_help_panel or title
    return list(flags)


class GroupedHelp(TyperCommand):
    """Plain help, with each group of flags under its title."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the groups in the order in which the command names them."""
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if line := parameter.get_help_record(ctx):
                groups.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(line)
        for title, lines in groups.items():
            with formatter.section(title):
                formatter.write_dl(lines)


def with_flags(*groups: Flags) -> Callable[[Command], Command]:
    """Add the flags to a command that collects them in `**options`."""

    def decorate(command: Command) -> Command:
        own = [p for p in signature(command).parameters.values() if p.kind != Parameter.VAR_KEYWORD]
        added = [parameter for group in groups for parameter in group]
        vars(command)["__signature__"] = signature(command).replace(parameters=own + added)
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in added}
        return command

    return decorate


def names(flags: Flags) -> list[str]:
    """The keywords under which a command receives these flags."""
    return [parameter.name for parameter in flags]


def with_latest(name: str) -> str:
    """Put a run's id in the place of the word `latest`. Every argument that may name a run has this as its callback."""
    from creditbench.store.database import Database
    from creditbench.store.records import RunRecords

    return RunRecords(Database()).id_of(name)


Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, sample:german or sample:cooperative (synthetic).")]
RunId = Annotated[
    str, typer.Argument(metavar="RUN", help="An id that `creditbench runs` lists, or latest.", callback=with_latest)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]
ScorerName = Annotated[str, typer.Option("--scorer", metavar="NAME", help="One of the run's scorers.")]
ModelName = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A version such as personal@2, a name for its live version, a run's id, or latest.",
        callback=with_latest,
    ),
]
VersionName = Annotated[
    str, typer.Argument(metavar="VERSION", help="Such as personal@2, or a name for its live version.")
]
ScorerOfModel = Annotated[str | None, typer.Option("--scorer", metavar="NAME", help="For a run: one of its scorers.")]
Applicants = Annotated[str, typer.Argument(metavar="FILE", help="The applicants.")]
Out = Annotated[Path, typer.Option("--out", metavar="FILE", help="Where to write.")]
MaybeOut = Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Also write it to this file.")]

OUTCOMES = [
    flag("time_column", str, "The date of each loan. Default: the run's, or the first likely one.", "COL"),
    flag("target", str, "The outcome column, if its name is not the run's.", "COL"),
    flag("bad", list[str], "A value that counts as bad, if not as in the run. Repeatable.", "VALUE"),
    flag("window_months", int, "Judge only loans of at least this age. Default: the run's window.", "N"),
    flag("as_of", str, "The day on which the outcomes were observed. Default: the file's latest.", "YYYY-MM-DD"),
]
READING = titled(
    "Reading the file",
    flag("separator", str, "One character, or tab, comma, semicolon, pipe or space."),
    flag("quote", str, "The quote character."),
    flag("encoding", str, "Such as cp1252, cp1250 or utf-8. Default: the likeliest."),
    flag("sheet", str, "A workbook's sheet, by name or number. Default: the largest."),
    flag("header_row", int, "The header's line, from 1; 0 for no header."),
    flag("skip_lines", list[int], "A line to leave out. Repeatable.", spelled="--skip-line"),
    flag("keep_lines", list[int], "A skipped line to read as a loan. Repeatable.", spelled="--keep-line"),
    flag("decimal", str, "The decimal mark, where 1.234 is ambiguous.", ".|,"),
    flag("date_order", str, "Where 03/04/2021 is ambiguous.", "dmy|mdy"),
)
DATA = titled(
    "Outcome and sample",
    flag("target", str, "The outcome column.", "COL"),
    flag("bad", list[str], "A value that counts as bad. Repeatable.", "VALUE"),
    flag("good", list[str], "A value that counts as good. Repeatable.", "VALUE"),
    flag("bad_when", str, "In place of a target: a SQL expression, such as 'days_late >= 90'.", "EXPR"),
    flag("good_when", str, "Default: where --bad-when is false. The rest is indeterminate.", "EXPR"),
    flag(
        "refused_when", str, "The rows that are refused applicants, and no loans. A run infers their outcomes.", "EXPR"
    ),
    flag("exclude", list[str], "Leave out the rows for which this is true. Repeatable.", "REASON=EXPR"),
    flag("derive", list[str], "Add a column, such as 'burden=instalment/income'. Repeatable.", "NAME=EXPR"),
    flag(
        "ask",
        list[str],
        "Add a column of the LLM's answers, such as 'note=Is the income steady? riskier=no'. Repeatable.",
        "COL=QUESTION",
    ),
    flag("weight_column", str, "How many loans each row stands for.", "COL"),
    flag("target_means", str, "What a bad outcome is. Default: default.", "default|refusal"),
    flag("dictionary", str, "A data dictionary.", "FILE"),
    flag("text", list[str], "Score this column as text, by what it means. Repeatable.", "COL"),
    flag("include_protected", bool, "Score protected columns too."),
    flag("guidance", str, "Your own guidance for the expert prompt."),
    *READING,
)
SPLIT = titled(
    "Training and test rows",
    flag("test_size", float, "The share of rows to test on. Default: 0.2."),
    flag("seed", int, "Default: 1."),
    flag("test_rows", int, "Cap the test rows, for every scorer alike. To spare only the LLM, see --llm-rows."),
    flag("stratify_by", str, "Stratify by this column as well as by outcome.", "COL"),
    flag("time_column", str, "Test on the latest loans by this column.", "COL"),
    flag("test_from", str, "Test on the loans from this day on, by --time-column.", "YYYY-MM-DD"),
    flag("window_months", int, "Exclude loans that are younger than this on the day --as-of.", "N"),
    flag("as_of", str, "The day on which the outcomes were observed.", "YYYY-MM-DD"),
    flag("borrower_column", str, "Keep each borrower on one side.", "COL"),
)
LLM_ROWS = titled(
    "Training and test rows",
    flag("llm_rows", int, "Have the LLM score this many test rows, about half of them bad. Default: all.", "N"),
)
PACE = titled(
    "Pace and cost of an endpoint",
    flag("api_key_env", str, "The name of the variable that holds the key. Default: CREDITBENCH_API_KEY.", "NAME"),
    flag("concurrency", int, "Calls to an endpoint at once. Default: 8, or fewer for Ollama and llama.cpp."),
    flag("timeout", float, "Seconds to wait for a whole reply. Default: 60."),
    flag("retries", int, "Further tries after a passing fault. Default: 4."),
    flag("context_tokens", int, "Refuse prompts longer than this."),
    flag("price_in", float, "US dollars for a million input tokens."),
    flag("price_out", float, "US dollars for a million output tokens."),
    flag("max_cost", float, "Stop before this many US dollars are passed."),
)
MODEL = titled(
    "Language model",
    flag("llm", str, "local:HUB_ID_OR_FOLDER, local:FILE.gguf or openai:MODEL. Default: Granite 3.3 2B."),
)
LLM = titled(
    "Language model",
    flag("base_url", str, "An OpenAI-compatible endpoint.", "URL"),
    flag("mode", str, "Default: likelihood locally, json for an endpoint.", "likelihood|json"),
    flag("device", str, "For a local model. Default: auto.", "auto|cpu|cuda|mps"),
    flag("dtype", str, "Default: int8 for the default model, float32 for other local ones.", "int8|float32|bfloat16"),
    *PACE,
)
EXAMPLES = titled(
    "Prompt",
    flag("examples", str, "How examples are chosen. Default: stratified.", "stratified|balanced|similar"),
    flag("balance_by", str, "The column to balance examples by. Default: sex.", "COL"),
    flag("both_orders", bool, "Average over both answer orders, at twice the calls."),
    flag("column_order", str, "Default: low-variety, which is faster.", "low-variety|file"),
)
WORDING = titled(
    "Prompt",
    flag(
        "serialization",
        str,
        "Default: words for a local model, else json.",
        "words|json|list|text|great|lift|html|latex",
    ),
    flag("prompt", str, "A built-in or saved variant. Default: neutral.", "neutral|expert|shap"),
    flag("paraphrase", int, "The task's wording. Default: 1.", "1|2|3"),
    *EXAMPLES,
)
PROMPT = titled("Prompt", *WORDING, flag("shots", int, "Few-shot examples. Default: 0."))
SCORERS = titled(
    "Scorers",
    flag(
        "scorers",
        str,
        "From approve-all, deny-all, random, logistic, woe, random-forest, hist-gb, lightgbm, xgboost, "
        "llm, scorecard, hybrid, short-card.",
        "A,B",
    ),
)
PRIOR = titled(
    "Scorers",
    flag("default_rate", float, "The default rate that you expect, for a book with few outcomes or none."),
    flag("flip", list[str], "Reverse a scorecard factor's direction. Repeatable.", "COL"),
    flag("drop", list[str], "Leave a column out, for every scorer. Repeatable.", "COL"),
)
SCALE = titled(
    "Cards",
    flag("base_score", float, "The points at the base odds. Default: 600."),
    flag("base_odds", float, "Good loans to one bad. Default: 20."),
    flag("pdo", float, "Points to double the odds. Default: 20."),
)
ADDITIONS = titled(
    "Further checks",
    flag("cross_validate", bool, "Add 5×5 repeated cross-validation."),
    flag("sensitivity", list[str], "Refit with and without this column, or outcome-adjacent. Repeatable.", "COL"),
    flag("rationales", int, "Have the LLM explain this many test rows."),
    flag("probe_rows", int, "On this many test rows, replace each column and score again with the LLM."),
    flag("score_training", bool, "Have the LLM score training rows too, to choose a cut-off on."),
)
GRID = titled(
    "The grid",
    flag("serializations", str, "Default: words for a local model, else json.", "A,B"),
    flag("prompts", str, "Default: neutral,expert,shap.", "A,B"),
    flag("shots", str, "Default: 0.", "0,10"),
    flag("paraphrases", str, "Default: 1.", "1,2,3"),
    flag("repeats", int, "Draws of examples. Default: 1."),
)
GROUPS = titled(
    "Further checks",
    flag("group", list[str], "Report subgroups by this column. Repeatable. Default: protected ones.", "COL"),
)
NAME = titled("Output", flag("name", str, "A name for the run."))
MANNER = titled(
    "Output",
    flag("as_json", bool, "Print one JSON object.", spelled="--json"),
    flag("yes", bool, "Do not ask before data is sent to another machine."),
    flag("dry_run", bool, "Only show the calls, tokens, time and cost."),
    flag("background", bool, "Leave the work to a worker process, and return at once."),
)
OUT = titled("Output", flag("out", Path, "Write the test rows' scores.", "FILE.csv"))
