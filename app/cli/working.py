"""What the commands that start or resume a study have in common."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import typer

from creditbench.app.cli import flags
from creditbench.app.cli.output import emit, note, progress_display, say, show_study
from creditbench.app.worker import launch
from creditbench.errors import CancelledError, InputError
from creditbench.llm.questions import Progress
from creditbench.options import Options, take
from creditbench.portfolio.files.export import check_writable, csv_text, write_text
from creditbench.portfolio.loading import LoadSettings, load_portfolio
from creditbench.store.runs import OUTPUT
from creditbench.store.store import Store
from creditbench.studies import jobs
from creditbench.studies.kinds.registry import KINDS
from creditbench.studies.payloads import OutputFile
from creditbench.studies.plan import disclosure, plan
from creditbench.studies.requests import follow_up, settings_from, settings_to_go_on, with_test_rows
from creditbench.studies.results import rationales, summaries
from creditbench.studies.settings import SETTINGS_BY_KIND
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.workbench.questioning import Consent, Questioning
from creditbench.workbench.scores_file import scores_file


class Manner(Options):
    """How a command goes about a study and reports it. None of this changes a score."""

    as_json: bool = False
    yes: bool = False
    dry_run: bool = False
    background: bool = False
    out: Path | None = None

    def check_out(self, *inputs: object) -> None:
        """Raise unless `out` can be written without harm to any of the input files."""
        if self.out is None:
            return
        check_writable(self.out, *inputs)
        if self.background:
            raise InputError("--out cannot be written in the background. Later: creditbench resume RUN --out FILE.")


def start(kind: str, data: str, options: dict[str, Any]) -> None:
    """Plan a new study, and carry it out once any consent is given."""
    manner = Manner.taken_from(options)
    rejects = options.pop("rejects", None)
    manner.check_out(data, rejects, options.get("dictionary"), options.get("bins"))
    name = options.pop("name")
    loading = LoadSettings.from_flat(take(options, flags.names(flags.DATA)))
    settings = settings_from(SETTINGS_BY_KIND[kind], options)
    loans = jobs.checked_split(load_portfolio(data, loading), settings, rejects)
    study = PlannedStudy(Store(), loans, settings)
    if announce(study, manner):
        carry_out(jobs.create_study(study.store, loans, settings, name), manner)


def go_on(run: str, options: dict[str, Any]) -> None:
    """Resume a stored study, with whatever the options add."""
    manner = Manner.taken_from(options)
    manner.check_out()
    study = StoredStudy(Store(), run)
    output = study.read(OUTPUT, OutputFile)
    if output and (study.record.status != "finished" or not output.is_written):
        manner = manner.replace(out=manner.out or output.path)
    extended = study.asking_for(settings_to_go_on(study, options))
    KINDS[study.record.kind].check(extended.loans, extended.settings)
    if announce(extended, manner):
        carry_out(jobs.requeue(study, extended.settings), manner)


def start_again(run: str, options: dict[str, Any]) -> None:
    """Make a new run from a stored study's loans."""
    manner = Manner.taken_from(options)
    manner.check_out()
    study = StoredStudy(Store(), run)
    settings, name = follow_up(study)
    loans = study.loans
    if options["test_rows"] is not None:
        loans, settings = with_test_rows(loans, settings, options["test_rows"])
    if announce(PlannedStudy(study.store, loans, settings), manner):
        carry_out(jobs.create_study(study.store, loans, settings, name), manner)


def explain(run: str, position: int, yes: bool, as_json: bool) -> None:
    """Print the rationale of the test row at that position."""
    study = StoredStudy(Store(), run)
    applicant, _ = rationales.applicant_at(study, position)
    if study.session().leaves_machine() and applicant.index[0] not in rationales.kept_texts(study.results):
        note(f"One LLM call. {disclosure(study)}")
        confirm_sending(yes)
    with progress_display() as show, study.progress.watched_by(show):
        found = summaries.rationale_summary(study, position)
    emit(found, as_json, _show_rationale)
    for flag in found["flags"]:
        note(f"Warning: this rationale {flag}.")


def _show_rationale(found: dict[str, Any]) -> None:
    say(f"Row {found['row']} of the file, PD {found['pd']:.1%}. {found['rationale']}")
    say(f"The applicant has {found['applicant']}.")


def announce(study: PlannedStudy, manner: Manner) -> bool:
    """Say what would be sent where, and return whether to go on."""
    if not study.asked_llms and not manner.dry_run:
        return True
    planned = plan(study)
    note(f"{planned} {disclosure(study)}")
    if manner.dry_run:
        emit({"plan": vars(planned)}, manner.as_json, lambda _: say("Nothing was run."))
        return False
    if planned.calls and any(study.session(llm).leaves_machine() for llm in study.asked_llms):
        confirm_sending(manner.yes)
    return True


def confirm_sending(yes: bool) -> None:
    """A script that names an outside endpoint has chosen it; a person at a terminal is asked."""
    if not yes and sys.stdin.isatty() and not typer.confirm("Send this?", err=True):
        raise CancelledError("Nothing was sent.")


@contextmanager
def questioning_consent(yes: bool) -> Iterator[Consent]:
    """Say where applicants' texts go, and then show the progress of the calls."""
    with ExitStack() as watching:

        def consent(questioning: Questioning) -> None:
            # An earlier model's bar would hide the question.
            watching.close()
            note(str(questioning.disclosure()))
            confirm_sending(yes or not questioning.needs_consent())
            # A script has not chosen an LLM that only a file names.
            if yes or sys.stdin.isatty():
                questioning.is_allowed = True
            show = watching.enter_context(progress_display())
            watching.enter_context(questioning.model.progress.watched_by(show))

        yield consent


def carry_out(study: StoredStudy, manner: Manner) -> None:
    """Do the work here or in a worker, and print the result."""
    if manner.background:
        launch(study.store.database.home, study.id)
        emit({"run": study.id, "status": "queued"}, manner.as_json, lambda _: say(f"Started {study.id}."))
        return
    note(f"Run {study.id}")
    if manner.out:
        study.save(OUTPUT, OutputFile(path=str(manner.out.resolve()), is_written=False))
    with progress_display() as show:
        jobs.execute(study, _with_early_results(study, show))
    emit(summaries.summary(study), manner.as_json, show_study)
    if manner.out:
        write_text(manner.out, csv_text(scores_file(study)))
        study.save(OUTPUT, OutputFile(path=str(manner.out.resolve()), is_written=True))
    if study.record.status != "finished":
        note(f"{study.record.message} To go on: creditbench resume {study.id}")
        raise typer.Exit(1)


def _with_early_results(study: StoredStudy, show: Progress) -> Progress:
    """The ML scorers' AUCs are worth having while an LLM is still at work."""
    if not study.settings.models or study.loans.schema.target is None:
        return show
    told: set[str] = set()

    def report(stage: str, done: int, total: int) -> None:
        for name in study.model_names:
            if name not in told and name != study.llm_name:
                told.add(name)
                note(f"{name}: AUC {study.test_labels.auc(study.scored(name).test)}")
        show(stage, done, total)

    return report
