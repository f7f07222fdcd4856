"""A model at work, whether it is one of a run's scorers or a frozen version."""

import warnings
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self

import pandas as pd

from creditbench.binning.scaling import Scaling
from creditbench.errors import InputError
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.registry import tags_of
from creditbench.estimators.tags import ScorerTags
from creditbench.exports.scoring import has_steps
from creditbench.jsonable import versioned
from creditbench.lending.commentary import text_or_file
from creditbench.lending.decisions import Decisions, decide
from creditbench.lending.later_sample import Design, Watch
from creditbench.lending.monitoring import Baseline
from creditbench.lending.outcome_cells import Joining
from creditbench.lending.policy import Policy
from creditbench.lending.report import ReportFigures
from creditbench.lending.shift import FEWEST_APPLICANTS, batch_shift
from creditbench.lending.trimming import trimmed
from creditbench.lending.version import Origin, check_text_scores, load_credit_model, version_document
from creditbench.llm.standalone import CallsInMemory
from creditbench.messages import Message, paragraph
from creditbench.models.applicants import ApplicantReading, Applicants, record_cells
from creditbench.models.credit_model import CreditModel
from creditbench.models.points import Points
from creditbench.models.text_scores import encoder_notices
from creditbench.options import given, take
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.values.answers import ANSWERS
from creditbench.store.call_log import CallLog
from creditbench.store.model_files import read_version
from creditbench.store.store import Store
from creditbench.studies.baseline import baseline_of
from creditbench.studies.heritage import saved_policy
from creditbench.studies.models import check_same_llm, credit_model
from creditbench.studies.progress import Relay
from creditbench.studies.results.warnings import scorer_cautions
from creditbench.studies.study import StoredStudy
from creditbench.workbench import packs, promotions
from creditbench.workbench.commentary import commentary_summary, revise_commentary
from creditbench.workbench.decision_log import unfrozen_name
from creditbench.workbench.exporting import ExportOptions, write_export
from creditbench.workbench.log_watching import log_packs, log_part
from creditbench.workbench.logging_files import log_file
from creditbench.workbench.outcomes import join_source, undo_outcomes
from creditbench.workbench.questioning import Questioning, load_with_answers
from creditbench.workbench.quick import Decider, QuickDecider
from creditbench.workbench.watching import monitoring_pack


class Model:
    """A fitted scorer with its lending policy, its baseline for monitoring, and a record of where it came from.

    `Model("personal@1")` opens a frozen version, which never changes and works without its run. The public part is
    `name`, `decide`, `score`, `outcomes`, `undo_outcomes`, `monitor`, `withdraw`, `changes`, `export`, `is_live`,
    `promote`, `undo_promotion`, `comment` and `allow_llm`.

    `Model("personal")` opens the version that is live at that moment, and stays that version. After a promotion,
    `decide` and `score` warn until the name is opened again.

    Parameters
    ----------
    name
        The version's name and number, as `Run.freeze` or `creditbench import` gave them, or the name alone.

    Examples
    --------
    This freezes the version that the examples of the methods use.

    >>> import creditbench
    >>> run = creditbench.run(creditbench.load("sample:german"), scorers="woe")
    >>> _ = run.choose_cutoff("woe", cutoff=0.3)
    >>> run.freeze("woe", "personal")
    Model('personal@1')
    >>> creditbench.Model("personal@1").name
    'personal@1'
    """

    store: Store
    progress: Relay
    scorer: str
    policy: Policy
    run: str
    """The id of the run that it was fitted in."""
    version: str | None = None
    """Such as personal@2. It is None for a run's scorer, whose policy can still change."""
    llm_is_allowed = False
    """Its questions about texts may go to its LLM, even if only an imported file names that."""
    unstored_calls: CallsInMemory
    """The answers about new applicants' texts, where no portfolio can keep them."""
    _quick: Decider | None = None
    _call_log: CallLog | None = None
    _is_opened_as_live = False
    _has_checked_encoder = False

    def __init__(self, name: str) -> None:
        self._open(Store(), name)
        self._is_opened_as_live = name != self.name
        for caution in self.unchosen_cutoff():
            warnings.warn(f"{self.name}: {caution}", stacklevel=2)

    @classmethod
    def of_version(cls, store: Store, version: str) -> Self:
        """Open a frozen version in that store. It gives no warning, so the caller must show its `cautions`."""
        model = cls.__new__(cls)
        model._open(store, version)
        return model

    @classmethod
    def of_run(cls, study: StoredStudy, scorer: str) -> Self:
        """Take one of a run's scorers, with the policy that is saved for it."""
        model = cls.__new__(cls)
        model.store = study.store
        model.progress = study.progress
        model.unstored_calls = CallsInMemory()
        model.scorer = study.require_scorer(scorer)
        model.policy = saved_policy(study, scorer)
        model.run = study.id
        model.study = study
        return model

    def _open(self, store: Store, name: str) -> None:
        version = store.versions.resolve(name)
        self._stored = store.versions.document(version)
        self._frozen = read_version(self._stored)
        # A version whose estimator no longer loads can still be listed, compared and deleted.
        self._load = cache(partial(load_credit_model, self._frozen))
        self.store = store
        self.progress = Relay()
        self.unstored_calls = CallsInMemory()
        self.scorer = self._frozen.scorer
        self.policy = self._frozen.policy
        self.run = self._frozen.origin.run
        self.version = version

    def __repr__(self) -> str:
        return f"Model({self.name!r})"

    # What it holds

    @property
    def name(self) -> str:
        """The label on each of its decisions, such as `personal@2`. That of a run's scorer changes with its policy."""
        return self.version or unfrozen_name(self.run, self.scorer, self.policy)

    @property
    def is_live(self) -> bool:
        """Whether its bare name means it now."""
        return self.store.promotions.live(promotions.bare_name(self.name)) == self.name

    @property
    def tags(self) -> ScorerTags:
        """What its scorer needs and what it can do."""
        return tags_of(self.scorer)

    @property
    def owner(self) -> str:
        """The version or the run that its log belongs to."""
        return self.version or self.run

    @property
    def credit_model(self) -> CreditModel:
        """What turns an applicant into a PD. Raises if the stored one no longer gives its own scores."""
        if self.version:
            return self._load()
        return credit_model(self.study, self.scorer, self.policy.rule_columns)

    @cached_property
    def baseline(self) -> Baseline:
        """What applicants and their PDs were like when it was fitted."""
        if self.version:
            return self._frozen.baseline
        return baseline_of(self.study, self.credit_model)

    @cached_property
    def origin(self) -> Origin:
        """Its run and its portfolio, and what that run found against it."""
        if self.version:
            return self._frozen.origin
        return Origin(
            run=self.run,
            portfolio=self.study.loans.portfolio.name,
            frozen=datetime.now(UTC).isoformat(),
            cautions=map(str, scorer_cautions(self.study, self.scorer)),
        )

    @property
    def kept_report(self) -> ReportFigures | None:
        """The figures of its report, if it is a version that was frozen with them."""
        return self._frozen.report if self.version else None

    @property
    def has_run(self) -> bool:
        """Whether the store holds its run. A version may have outlived it, or come from another store."""
        return self.run in [record.id for record in self.store.runs.all()]

    @cached_property
    def study(self) -> StoredStudy:
        """Its run, opened. Raises unless it `has_run`."""
        if not self.has_run:
            raise InputError(f"This needs the loans of the run {self.run}, which this store does not hold.")
        return StoredStudy(self.store, self.run)

    @property
    def design(self) -> Design | None:
        """Which rows of a later file count. Its run knows every exclusion, and its baseline only those it may share."""
        if self.has_run:
            return Design.of(self.store.runs.schema(self.run).setup)
        return self.baseline.design

    def document(self) -> dict[str, Any]:
        """Return it as a `VersionDocument` in JSON values: as it was stored, or as it is now, without a report."""
        if self.version:
            return self._stored
        origin = self.origin.replace(cautions=self.cautions())
        whole = version_document(self.credit_model, self.policy, self.baseline, origin)
        return trimmed(whole, Forgetting.of(self.study.loans)).as_json()

    def save_policy(self, policy: Policy) -> None:
        """Store the policy for all later applicants. Raises for a frozen version."""
        if self.version:
            raise InputError(f"{self.version} is frozen, so its policy cannot be changed.")
        self.store.lending.save_policy(self.run, self.scorer, policy)
        self.policy = policy
        self._quick = None
        self._call_log = None

    def points(self, scaling: Scaling | None = None) -> Points:
        """Return its card as it decides, on its own scale unless another is given."""
        return Points(self.credit_model, self.policy.true_default_rate, scaling)

    # What someone who lends by it must know

    def cautions(self) -> list[str]:
        """List what its run found against it, a cut-off that nobody chose, and any rule that cannot be checked."""
        refused_rules = [rule.when_unknown for rule in self.policy.rules if rule.fault]
        found = [*self.origin.cautions, *self.unchosen_cutoff(), *refused_rules]
        return list(dict.fromkeys(map(str, found)))

    def encoder_notices(self) -> list[Message]:
        """Name any columns that it scores as text, and their encoder."""
        return encoder_notices(self._frozen.inputs if self.version else self.credit_model.inputs)

    def unchosen_cutoff(self) -> list[Message]:
        """Return a caution if it has no cut-off, or one that the lender did not choose."""
        if self.policy.cutoff is None:
            advice = Message("how-to-choose", run=self.run, scorer=self.scorer)
            return [paragraph([Message("no-cutoff-chosen"), advice])]
        if self.version and self.origin.has_stand_in_cutoff:
            return [Message("stand-in-cutoff")]
        return []

    def scale_warnings(self, scaling: Scaling) -> list[Message]:
        """Return a warning if that scale is not the one that applicants are scored on."""
        if scaling == self.credit_model.scaling:
            return []
        return [Message("points-other-scale", **dict(self.credit_model.scaling))]

    def shift(self, applicants: Applicants, decisions: Decisions) -> Message | None:
        """Return a warning if a batch's scores or approvals have jumped against the baseline."""
        if len(applicants.X) < FEWEST_APPLICANTS:
            return None
        return batch_shift(self.credit_model, self.policy, self.baseline, applicants, decisions)

    # Deciding

    def for_new_applicants(self) -> CreditModel:
        """Return the `credit_model`, once it is sure that any LLM or text encoder is still the validated one."""
        if self.tags.asks_about_applicants:
            check_same_llm(self.study)
        if self.version and not self._has_checked_encoder:
            check_text_scores(self.credit_model, self._frozen.checks)
            self._has_checked_encoder = True
        return self.credit_model

    def allow_llm(self) -> Self:
        """Let applicants' texts go to the LLM that answers its questions, and return this model.

        Only a model that was imported or restored, or that has outlived its run, needs it. It holds for this object.

        Examples
        --------
        >>> Model("personal@1").allow_llm()
        Model('personal@1')
        """
        self.llm_is_allowed = True
        return self

    def decide_all(self, applicants: Applicants, with_reasons: bool = True) -> Decisions:
        """Decide about applicants who have been read already. Nothing is logged."""
        checked = self.for_new_applicants()
        return decide(checked, self.policy, applicants, with_reasons=with_reasons, progress=self.progress)

    def decide(self, record: Mapping[str, Any], *, reasons: bool = True, log: bool = True) -> dict[str, Any]:
        """Decide about one applicant, and log it. It is quick after the first call, and threads can share it.

        Parameters
        ----------
        record
            The applicant's values by column: numbers, texts and dates, with None for a blank. Other keys, such as an
            id, are only logged.
        reasons
            Whether to give reasons to an applicant whose PD reaches the cut-off.
        log
            Whether to log the record and its results. The call then returns only once they are stored, and raises
            if they cannot be.

        Returns
        -------
        The results under the names that `score` gives them, such as `pd`, `decision`, `grade` and `reason_1`.
        A logged call also has its `batch` and `row`, which `creditbench override` takes. A column that is scored as
        text has its score as `COLUMN_score`.

        Examples
        --------
        >>> model = Model("personal@1")
        >>> applicant = model.score("sample:german").iloc[0].to_dict()
        >>> result = model.decide(applicant)
        >>> result["decision"], result["pd"] > 0.3, result["model"]
        ('decline', True, 'personal@1')
        """
        if self._quick is None:
            checked = self.for_new_applicants()
            reads_text = any(column.is_text_feature for column in checked.inputs.asked)
            is_quick = has_steps(checked.estimator) and self.policy.cutoff is not None and not reads_text
            kind = QuickDecider if is_quick else Decider
            self._quick = kind(self.name, checked, self.policy)
        if self._quick.inputs.questions:
            record = self._with_answers(record)
        results = self._quick.decide(record, reasons)
        if not log:
            return results
        if self._call_log is None:
            self._call_log = CallLog(self.store.database, self.owner, self.scorer, self.policy)
        if self._is_opened_as_live and not self._call_log.is_live():
            self._warn_that_it_is_not_live()
        batch, row = self._call_log.add(record_cells(self._quick.inputs, record), results)
        return results | {"batch": batch, "row": row}

    def _with_answers(self, record: Mapping[str, Any]) -> Mapping[str, Any]:
        if all(str(record.get(name)) in ANSWERS for name in self.credit_model.inputs.questions):
            return record
        questioning = Questioning.of_record(self, record)
        answered = questioning.answered(record)
        for warning in questioning.warnings:
            warnings.warn(str(warning), stacklevel=3)
        return answered

    def _warn_that_it_is_not_live(self) -> None:
        notice = Message("no-longer-live", model=self.name, name=promotions.bare_name(self.name))
        warnings.warn(str(notice), stacklevel=3)

    def score(self, applicants: Source, *, reasons: bool = True, **options: Any) -> pd.DataFrame:
        """Decide about a file of applicants, and log the decisions.

        It warns if the file's scores have jumped, or if it was scored before. The same decisions are logged once.

        Parameters
        ----------
        applicants
            A path, a data frame or `sample:NAME`, with the model's columns in any order.
        reasons
            Whether to give reasons to those whose PD reaches the cut-off.
        **options
            How to read the file, as the flags of `creditbench score` say it, such as `decimal=","`.

        Returns
        -------
        The applicants' rows followed by their results, as `creditbench score` writes them.

        Examples
        --------
        >>> scored = Model("personal@1").score("sample:german")
        >>> len(scored), sorted(set(scored["decision"]))
        (1000, ['approve', 'decline'])
        """
        file = load_with_answers(self, applicants, ApplicantReading(**given(options)))
        for finding in file.portfolio.schema.findings:
            if finding.code in ("applicants-unanswered", "instructions-not-shown", "texts-cut"):
                warnings.warn(finding.message, stacklevel=2)
        decisions = self.decide_all(file.applicants, reasons)
        if shift := self.shift(file.applicants, decisions):
            warnings.warn(str(shift), stacklevel=2)
        if self._is_opened_as_live and not self.is_live:
            self._warn_that_it_is_not_live()
        logged = log_file(self, file, decisions)
        if logged.notice:
            warnings.warn(str(logged.notice), stacklevel=2)
        return logged.table

    # Going live

    def promote(self, reason: str = "", by: str | None = None) -> dict[str, Any]:
        """Make this version live, so that its bare name means it. The promotion is logged.

        Parameters
        ----------
        reason
            Why it goes live.
        by
            Who decides. By default, your login name.

        Returns
        -------
        What `creditbench promote --json` prints, with the `changes` from the version that was live.

        Examples
        --------
        >>> Model("personal@1").promote("Approved by the committee")["live"]
        'personal@1'
        >>> Model("personal").name
        'personal@1'
        """
        return versioned(promotions.promote(self, reason, by))

    def undo_promotion(self, reason: str = "", by: str | None = None) -> dict[str, Any]:
        """Go back to the version that was live before this one, or to none. Raises unless this one is live.

        Parameters
        ----------
        reason
            Why the promotion is undone.
        by
            Who decides. By default, your login name.

        Examples
        --------
        >>> model = Model("personal@1")
        >>> _ = model.promote()
        >>> model.undo_promotion("It was too early")["live"] is None
        True
        """
        return versioned(promotions.undo(self, reason, by))

    # Keeping watch, and handing over

    def namesakes(self) -> list["Model"]:
        """List it, and then the other versions of its name, newest first. A run's scorer has none."""
        prefix = self.owner.partition("@")[0] + "@"
        held = [each["model"] for each in self.store.versions.all()]
        others = [version for version in held if version.startswith(prefix) and version != self.version]
        return [self, *(Model.of_version(self.store, version) for version in others)]

    def _with_logs(self) -> list["Model"]:
        """Loans outlive a promotion, so a bare name stands for the log of each of its versions."""
        return self.namesakes() if self._is_opened_as_live else [self]

    def outcomes(self, source: Source, key: str, **options: Any) -> dict[str, Any]:
        """Join later outcomes to the log by id. If it was opened by a bare name, that is the log of every version.

        Parameters
        ----------
        source
            A path or a data frame, with each loan's id and its outcome.
        key
            The column of ids.
        **options
            The flags of `creditbench outcomes`, such as `target`, `bad` and `log_key`.

        Returns
        -------
        What `creditbench outcomes --json` prints.

        Examples
        --------
        >>> model = Model("personal@1")
        >>> applicant = model.score("sample:german").iloc[0].to_dict()
        >>> _ = model.decide(applicant | {"loan": "0042"})
        >>> later = pd.DataFrame({"loan": [42], "status": ["written off"]})
        >>> model.outcomes(later, "loan", target="status", bad="written off")["bad"]
        1
        """
        stated = Joining(key=key, **take(options, Joining.model_fields))
        return join_source(self._with_logs(), source, stated, ApplicantReading(**given(options))).summary

    def undo_outcomes(self, file: int, by: str | None = None) -> dict[str, Any]:
        """Take a file of outcomes out of the log, and withdraw the monitoring packs that rest on it.

        Parameters
        ----------
        file
            The file's number, as `outcomes` returns it.
        by
            Who undoes it. By default, your login name.

        Examples
        --------
        >>> Model("personal@1").undo_outcomes(1, by="Risk")["person"]  # doctest: +SKIP
        'Risk'
        """
        return undo_outcomes(self._with_logs(), file, by)

    def monitor(self, applicants: Source | None = None, *, from_log: bool = False, **options: Any) -> dict[str, Any]:
        """Check a later file or the log for drift and, if it has outcomes, for performance. A version keeps the pack.

        Parameters
        ----------
        applicants
            A path, a data frame or `sample:NAME`.
        from_log
            Take the logged applicants instead, with the outcomes that have been joined to them.
        **options
            The flags of `creditbench monitor`, such as `period`, `time_column`, `target` and `bad`.

        Returns
        -------
        What `creditbench monitor --json` prints.

        Examples
        --------
        >>> Model("personal@1").monitor("sample:german", period="2025-06")["score_light"]
        'green'
        """
        watch = Watch.taken_from(options)
        part = log_part(applicants is not None, from_log, options)
        if applicants is None:
            return log_packs(self._with_logs(), watch, part)
        file = load_with_answers(self, applicants, ApplicantReading(**given(options)))
        return monitoring_pack(self, file, watch)

    def withdraw(self, pack: int, reason: str, by: str | None = None) -> dict[str, Any]:
        """Withdraw a monitoring pack that was made in error. The history keeps it, and the report no longer counts it.

        Parameters
        ----------
        pack
            The pack's number, as `monitor` returns it.
        reason
            Why it is withdrawn.
        by
            Who withdraws it. By default, your login name.

        Examples
        --------
        >>> model = Model("personal@1")
        >>> number = model.monitor("sample:german", period="2025-07")["pack"]
        >>> model.withdraw(number, "It was the wrong file", by="Risk")["person"]
        'Risk'
        """
        return versioned(packs.withdraw(self.store, self.name, pack, reason, by))

    def changes(self) -> list[str]:
        """List what differs from the version before it, as `creditbench freeze` prints it. A first version has none.

        Examples
        --------
        >>> Model("personal@1").changes()
        []
        """
        if not self.version:
            return []
        name, _, number = self.version.partition("@")
        if not (last := self.store.versions.last(name, before=int(number))):
            return []
        return list(map(str, promotions.changes_between(self.store, last, self.version)))

    def comment(self, text: str | Path, by: str | None = None) -> dict[str, Any]:
        """Write or revise the commentary that its report prints. A version's fingerprint stays as it is.

        Parameters
        ----------
        text
            The words, or the path of a plain text file. An empty text takes the commentary out.
        by
            Who wrote it. By default, your login name.

        Examples
        --------
        >>> Model("personal@1").comment("It is for short loans.", by="Risk")["commentary"]["person"]
        'Risk'
        """
        revise_commentary(self, text_or_file(text), by)
        return versioned({"model": self.name, "commentary": commentary_summary(self)})

    def export(self, out: str | Path, format: str, **options: Any) -> dict[str, Any]:
        """Write the model and its policy for another system, with synthetic test cases in `OUT.cases.json`.

        Parameters
        ----------
        out
            The file to write.
        format
            `sql`, `python` or `json`; for a card also `pmml` or `xlsx`.
        **options
            For SQL: the `dialect`, and the `key` columns that pass through.

        Returns
        -------
        What `creditbench export --json` prints. Its `verdict` says how the export was checked.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     Model("personal@1").export(f"{folder}/personal.sql", "sql", dialect="postgres")["model"]
        'personal@1'
        """
        return write_export(self, ExportOptions(format=format, **options), Path(out))
