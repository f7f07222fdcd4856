"""Commands that decide about applicants, and keep watch over those decisions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import creditbench
from creditbench.app.cli import flags
from creditbench.app.cli.flags import AsJson, ModelName, Out, RunId, Yes, flag, with_flags
from creditbench.app.cli.opening import open_model, open_models, open_store
from creditbench.app.cli.output import emit, note, progress_display, say, show_table, show_warnings
from creditbench.errors import InputError

if TYPE_CHECKING:
    from creditbench.models.applicants import ApplicantFile, ApplicantReading
    from creditbench.workbench.model import Model

_POLICY = [
    flag("goal", str, "Choose the cut-off for this, on the training rows.", "profit|approval-rate|bad-rate"),
    flag("goal_value", float, "The approval rate to reach, or the highest bad rate."),
    flag("cutoff", float, "A fixed cut-off instead of a goal."),
    flag("cutoff_points", str, "A fixed cut-off in points: the lowest score that is approved.", "N"),
    flag("gain", float, "On a good loan, as a share of its amount. The goal profit needs it."),
    flag("loss", float, "On a bad loan, as a share of its amount. The goal profit needs it."),
    flag("amount_column", str, "The amount that is asked for. Profit and offers rest on it.", "COL|none"),
    flag("refer_band", float, "Refer to a person up to this far above the cut-off."),
    flag("refer_up_to", str, "Refer to a person up to this PD, wherever the cut-off is.", "PD|none"),
    flag("true_default_rate", str, "Correct the PDs, if the file over-samples defaults.", "RATE|none"),
    flag("grades", str, "Each grade's highest PD, the safest first.", "A=0.02,B=0.1,C=1|none"),
    flag("decline_when", list[str], "A knock-out rule. Repeatable. They replace earlier ones.", "REASON=EXPR|none"),
    flag("refer_when", list[str], "A referral rule. Repeatable. They replace earlier ones.", "REASON=EXPR|none"),
    flag("reason", list[str], "A column's wording as a reason, which may hold {value}. Repeatable.", "COL=TEXT|none"),
    flag("reason_code", list[str], "A column's code as a reason. Repeatable.", "COL=CODE|none"),
]
_OFFERS = [
    flag("lgd", str, "The loss given default, as a share of the amount, for the expected loss.", "SHARE|none"),
    flag("cost_of_funds", str, "For a year, as a share of the amount, for break-even rates.", "SHARE|none"),
    flag("running_cost", str, "Of running a loan for a year, as a share of the amount.", "SHARE|none"),
    flag("pd_months", str, "The months that a PD covers. Default: the run's window, or 12.", "N|none"),
    flag("rates", str, "Each grade's yearly rate.", "A=0.09,B=0.12|none"),
    flag("limits", str, "The most that each grade is offered.", "A=20000,B=10000|none"),
]
_PERIOD = [flag("period", str, "What to file the pack under. Default: the latest month.")]

_LOG_PART = [
    flag("since", str, "With --from-log: only applicants from this day on.", "YYYY-MM-DD"),
    flag("until", str, "With --from-log: only applicants up to this day.", "YYYY-MM-DD"),
]


def _read(model: "Model", path: str, yes: bool, with_reasons: bool, reading: "ApplicantReading") -> "ApplicantFile":
    from creditbench.app.cli.working import confirm_sending, questioning_consent
    from creditbench.studies.plan import scoring_disclosure
    from creditbench.workbench.questioning import load_with_answers

    with questioning_consent(yes) as consent:
        file = load_with_answers(model, path, reading, consent)
    if model.tags.asks_about_applicants:
        note(scoring_disclosure(model.study, len(file.applicants.X), with_reasons))
        confirm_sending(yes or not model.study.session().leaves_machine())
    return file


@with_flags(_POLICY, _OFFERS)
def cutoff(run: RunId, scorer: flags.ScorerName, as_json: AsJson = False, **options: Any) -> None:
    """Set the policy that `score` applies: a cut-off, grades, rules, reasons and offers. Only what is named changes."""
    from creditbench.options import given

    emit(creditbench.Run(run).choose_cutoff(scorer, **given(options)), as_json, _show_cutoff)


def _show_grades(grades: list[dict[str, Any]]) -> None:
    weighted = ["loans"] if any("loans" in grade for grade in grades) else []
    show_table(grades, "grade", "pd_up_to", "n", *weighted, "bad", "expected_bad", "jeffreys_p")


def _show_cutoff(found: dict[str, Any]) -> None:
    policy = found["policy"]
    if policy["cutoff"] is None:
        say("There is no cut-off yet.")
    else:
        in_points = "" if found["cutoff_points"] is None else f", which is from {found['cutoff_points']:g} points"
        say(f"Approve below a PD of {policy['cutoff']:.4f}{in_points}.")
        if policy["refer_band"]:
            say(f"Refer up to a PD of {policy['cutoff'] + policy['refer_band']:.4f}.")
    show_table([found["test"]] if found["test"] else [], "n", "approval_rate", "referral_rate", "bad_rate", "profit")
    if by_odds := found["reject_odds"]:
        say(by_odds["verdict"])
        show_table(by_odds["table"], "odds", "cutoff", "approval_rate", "bad_rate", "bad_rate_if_kept")
    show_table(found["rules"], "action", "reason", "expression", "caught", "unchecked", "training_rows")
    _show_grades(found["grades"])
    show_table(found["groups"], "column", "group", "n", "approval_rate", "impact_ratio")
    if found["offers"]:
        _show_offers(found["offers"])
    show_warnings(found)


def _show_offers(offers: dict[str, Any]) -> None:
    show_table(offers["break_even"], "grade", "n", "mean_pd", "yearly_pd", "break_even_rate", "rate", "limit")
    say(offers["assumptions"])
    show_table(offers["by_grade"], "grade", "n", "counter_offers", "amount_offered", "expected_loss", "margin")
    say(offers["verdict"])
    show_table(offers["by_group"], "column", "group", "n", "mean_rate", "rate_gap", "counter_offer_rate")


@with_flags(flags.READING)
def score(
    name: ModelName,
    file: flags.Applicants,
    out: Out,
    scorer: flags.ScorerOfModel = None,
    reasons: Annotated[bool, typer.Option(help="Give reasons to those who are not approved.")] = True,
    yes: Yes = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score new applicants, decide, give reasons, and log it."""
    from creditbench.models.applicants import ApplicantReading
    from creditbench.portfolio.files.export import check_writable, csv_text, write_text
    from creditbench.workbench.logging_files import log_file
    from creditbench.workbench.summaries import scoring_summary

    check_writable(out, file)
    model = open_model(name, scorer)
    read = _read(model, file, yes, reasons, ApplicantReading.taken_from(options))
    with progress_display() as show, model.progress.watched_by(show):
        decisions = model.decide_all(read.applicants, reasons)
    logged = log_file(model, read, decisions)
    write_text(out, csv_text(logged.table))
    found = scoring_summary(model, read, decisions, logged)
    emit(found, as_json, lambda _: say(f"{found['verdict']} It is logged as batch {logged.batch} of {model.name}."))
    show_warnings(found)
    if not found["scored"]:
        raise typer.Exit(1)


@with_flags(flags.OUTCOMES, _PERIOD, _LOG_PART, flags.READING)
def monitor(
    name: ModelName,
    file: Annotated[str | None, typer.Argument(metavar="FILE", help="The applicants, unless --from-log.")] = None,
    from_log: Annotated[bool, typer.Option("--from-log", help="Take the logged applicants and outcomes.")] = False,
    scorer: flags.ScorerOfModel = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the pack as .html, .docx or .xlsx.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Check a later file or the log for drift and, with outcomes, for performance. A frozen version keeps the pack."""
    from creditbench.app.report.files import check_paper_path, write_paper
    from creditbench.app.report.monitoring import monitoring_paper
    from creditbench.lending.later_sample import Watch
    from creditbench.models.applicants import ApplicantReading
    from creditbench.workbench.log_watching import log_packs, log_part
    from creditbench.workbench.watching import monitoring_pack

    if out:
        check_paper_path(out, file)
    watch = Watch.taken_from(options)
    part = log_part(file is not None, from_log, options)
    if file is None:
        pack = log_packs(open_models(name, scorer), watch, part)
    else:
        model = open_model(name, scorer)
        read = _read(model, file, yes, False, ApplicantReading.taken_from(options))
        with progress_display() as show, model.progress.watched_by(show):
            pack = monitoring_pack(model, read, watch)
    if out:
        write_paper(out, monitoring_paper(pack, open_store().packs.of(pack["model"])))
    emit(pack, as_json, _show_monitoring)


def _show_monitoring(found: dict[str, Any]) -> None:
    from creditbench.workbench.packs import FARED_COLUMNS, Pack

    say(found["verdict"])
    show_table(found["features"], "name", "psi", "light")
    show_table(found["approvals"], "column", "group", "n", "approval_rate")
    show_table(found["months"], "month", "n", "psi", "light", "approval_rate", "gini")
    _show_grades(found["grades"])
    if found["fared"]:
        show_table(found["fared"], *FARED_COLUMNS)
        say(str(Pack.of(found).fared_verdict))
    say(found["thresholds"])
    show_warnings(found)


def log(
    name: ModelName,
    batch: Annotated[int | None, typer.Option(help="Write this batch to --out, with any overrides.")] = None,
    out: flags.MaybeOut = None,
    as_json: AsJson = False,
) -> None:
    """List the batches, overrides, monitoring packs and promotions of a version or a run."""
    from creditbench.portfolio.files.export import csv_text, write_text
    from creditbench.workbench.decision_log import logged_batch
    from creditbench.workbench.summaries import log_summary

    store = open_store()
    found = log_summary(store, name)
    if (batch is None) != (out is None):
        raise InputError("To write a batch, give both --batch and --out.")
    if batch is not None and out:
        if batch not in [each["batch"] for each in found["batches"]]:
            raise InputError(f"{found['model']} has logged no batch {batch}.")
        write_text(out, csv_text(logged_batch(store, batch)))
    emit(found, as_json, _show_log)


def _show_log(found: dict[str, Any]) -> None:
    show_table(found["batches"], "batch", "time", "source", "model", "n", "overridden", "replaced_by")
    show_table(found["overrides"], "batch", "row", "time", "model_decision", "decision", "reason", "person")
    show_table(found["outcomes"], "file", "time", "source", "key", "n", "undone_by")
    show_table(found["packs"], "pack", "period", "source", "n", "psi", "light", "approval_rate", "gini", "withdrawn")
    show_table(found["promotions"], "time", "action", "live", "person", "reason")
    for reminder in found["uncleared"]:
        say(reminder)
    if not found["batches"]:
        say("No decision is logged yet.")


def override(
    batch: Annotated[int, typer.Argument(metavar="BATCH", help="Its number, as `score` and `log` give it.")],
    row: Annotated[int, typer.Option(help="The applicant's row in the batch, from 0.")],
    decision: Annotated[str, typer.Option(metavar="approve|decline|counter-offer", help="The person's decision.")],
    reason: Annotated[str, typer.Option(help="Why.")],
    by: Annotated[str | None, typer.Option(help="Who decides. Default: your login name.")] = None,
    as_json: AsJson = False,
) -> None:
    """Put a person's decision in the place of a logged one. The log keeps both."""
    from creditbench.workbench import decision_log

    found = decision_log.override(open_store(), batch, row, decision, reason, by)
    emit(found, as_json, lambda _: say(f"Row {row}: {found['decision']}, in place of {found['model_decision']}."))


def withdraw(
    model: flags.VersionName,
    pack: Annotated[int, typer.Option(help="The pack's number, as `log` gives it.")],
    reason: Annotated[str, typer.Option(help="Why.")],
    by: Annotated[str | None, typer.Option(help="Who withdraws it. Default: your login name.")] = None,
    as_json: AsJson = False,
) -> None:
    """Withdraw a monitoring pack that was made in error. The history keeps it, and the report no longer counts it."""
    emit(creditbench.Model(model).withdraw(pack, reason, by), as_json, lambda found: say(found["verdict"]))


def promote(
    version: flags.VersionName,
    reason: Annotated[str, typer.Option(help="Why.")] = "",
    by: Annotated[str | None, typer.Option(help="Who decides. Default: your login name.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to what was live before this version.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a version live, so that its bare name means it, and show what changes."""
    from creditbench.workbench.model import Model

    model = Model.of_version(open_store(), version)
    found = model.undo_promotion(reason, by) if undo else model.promote(reason, by)
    emit(found, as_json, lambda _: say("\n".join([found["verdict"], *found["changes"]])))
    show_warnings(found)


COMMANDS = (cutoff, promote, score, log, override, monitor, withdraw)
