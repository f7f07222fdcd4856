"""The file format of a frozen version. It is one JSON document, in the store as in an export."""

import hashlib
import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from creditbench.binning.scaling import Scaling
from creditbench.errors import InputError
from creditbench.estimators.registry import SCORERS, tags_of
from creditbench.lending.commentary import Commentary
from creditbench.lending.decisions import decide
from creditbench.lending.monitoring import Baseline
from creditbench.lending.policy import Policy
from creditbench.lending.reasons import just_approved
from creditbench.lending.report import ReportFigures
from creditbench.messages import Message, paragraph
from creditbench.metrics.calibrators import Calibrator
from creditbench.models.afresh import parsed_afresh
from creditbench.models.applicants import Applicants
from creditbench.models.credit_model import CreditModel, Peers
from creditbench.models.inputs import InputRules
from creditbench.models.synthetic import Record, made_up_applicants
from creditbench.options import Options, check_choice
from creditbench.portfolio.expressions.scope import Scope

FORMAT = 1
# A PD may differ by this much between machines and libraries, and no more.
PD_TOLERANCE = 1e-6
# The encoder works in 8 bits, and processors round those differently.
TEXT_SCORE_TOLERANCE = 0.1
_CHECKS = 20
_NAME = re.compile(r"\w[\w.-]{0,59}")
_NUMBER = re.compile("[1-9][0-9]{0,8}")


def _a_time(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not the time at which a model was frozen.") from None
    if moment.tzinfo is None or not 1970 <= moment.year < 2200:
        raise ValueError(f"{text!r} is not the time at which a model was frozen, with its offset from UTC.")
    return moment.astimezone(UTC).isoformat(timespec="seconds")


class Origin(Options):
    """Where a version came from. Its run may have been deleted since."""

    run: str
    portfolio: str
    frozen: Annotated[str, AfterValidator(_a_time)]
    """When, in ISO 8601."""
    cautions: tuple[str, ...] = ()
    """What someone who lends by it must know."""
    trimmed_from: str | None = None
    """The fingerprint of the stored version, if its rare values were taken out for this file."""
    has_stand_in_cutoff: bool = False
    """Nobody chose its cut-off: 50% stood in for one when it was frozen."""


class KnownAnswer(Options):
    """A synthetic applicant, and the PD that the model gave them before any correction to a true default rate."""

    applicant: Record
    pd: float
    text_scores: dict[str, float] = Field(default_factory=dict)
    """The scores of their made-up texts. With these, the PD can be checked without the encoder."""


class VersionDocument(Options):
    """All that it takes to score, decide, give reasons, monitor and report. It holds no borrower's row."""

    format: Literal[1] = 1
    origin: Origin
    scorer: str
    inputs: Annotated[InputRules, AfterValidator(parsed_afresh)]
    estimator: dict[str, Any]
    """The fitted state: coefficients, a card's bins and points, or trees in their booster's own text format."""
    calibrator: Calibrator | None
    base_rate: float | None
    """The default rate that its PDs rest on."""
    scaling: Scaling
    benchmark: dict[str, float]
    """Each column's mean contribution among those who are just approved. Reasons are measured against it."""
    policy: Policy
    baseline: Baseline
    checks: tuple[KnownAnswer, ...]
    report: ReportFigures | None = None
    """The figures of its validation report. A version of Creditbench 2 has none."""

    @field_validator("policy")
    @classmethod
    def _with_a_cutoff_and_fresh_rules(cls, policy: Policy, info: ValidationInfo) -> Policy:
        """A rule's stored terms are never used. Where `inputs` is missing, its own error is raised."""
        if policy.cutoff is None:
            raise ValueError("This model is damaged: its policy has no cut-off.")
        if inputs := info.data.get("inputs"):
            scope = Scope(inputs.columns, inputs.spellings)
            return policy.replace(rules=[rule.afresh(scope) for rule in policy.rules])
        return policy

    def as_json(self) -> dict[str, Any]:
        """Return it as JSON values."""
        return self.model_dump(mode="json")


class VersionFile(Options):
    """What `creditbench export --format json` writes, and `creditbench import` reads."""

    model: str
    """Its name and number, such as personal@2. A model that was never frozen has no number."""
    fingerprint: str
    """The SHA-256 of `version` as compact JSON with sorted keys and ASCII escapes."""
    version: VersionDocument
    commentary: Commentary | None = None
    """The analyst's, for its report. The fingerprint does not cover it."""


def version_document(model: CreditModel, policy: Policy, baseline: Baseline, origin: Origin) -> VersionDocument:
    """Write a model's parts down. Raises for a scorer that cannot stand alone, and for a policy without a cut-off."""
    if model.estimator.tags.asks_about_applicants:
        raise InputError(
            "The LLM cannot be frozen or exported, because each score needs the language model itself. The "
            "scorecard, the short card and the hybrid hold its beliefs, and can."
        )
    if model.estimator.tags.is_yardstick:
        raise InputError(f"{model.estimator.title} is a yardstick that reads no column. Choose another scorer.")
    if policy.cutoff is None:
        advice = Message("how-to-choose", run=origin.run, scorer=model.scorer)
        raise InputError(str(paragraph([Message("no-cutoff-to-hand-over"), advice])))
    # The reason for a role may quote a cell.
    inputs = model.inputs.replace(columns=[column.replace(reason="") for column in model.inputs.columns])
    return VersionDocument(
        origin=origin,
        scorer=model.scorer,
        inputs=inputs,
        estimator=model.estimator.dump(),
        calibrator=model.calibrator,
        base_rate=model.base_rate,
        scaling=model.scaling,
        benchmark=model.mean_contributions(just_approved(model, policy)).to_dict(),
        policy=policy,
        baseline=baseline,
        checks=checks_for(model),
    )


def load_credit_model(version: VersionDocument) -> CreditModel:
    """Build the model that a document describes. Raises unless it loads, and still gives the PDs of its `checks`."""
    known = [name for name in SCORERS if tags_of(name).can_be_frozen]
    scorer = SCORERS[check_choice(version.scorer, known, "scorer")]
    try:
        model = CreditModel(
            scorer=version.scorer,
            inputs=version.inputs.rounded(),
            estimator=scorer().load(version.estimator),
            peers=Peers(pd.DataFrame(), np.array([])),
            calibrator=version.calibrator,
            base_rate=version.base_rate,
            scaling=version.scaling,
            benchmark=version.benchmark,
        )
        pds = model.pds(_known_applicants(model, version.checks)[1])
    except Exception as error:
        raise InputError(f"This frozen model no longer loads ({error}). Its exports still work.") from error
    if not np.allclose(pds, [check.pd for check in version.checks], rtol=0, atol=PD_TOLERANCE):
        raise InputError("This frozen model no longer gives the PDs that it gave when it was frozen.")
    return model


def checks_for(model: CreditModel) -> list[KnownAnswer]:
    """Make up applicants from the model's input rules, and note the PD that it gives each."""
    applicants = made_up_applicants(model.inputs, _CHECKS)
    X = model.with_text_scores(Applicants.of_records(model.inputs.trusting_texts(), applicants).X)
    return [
        KnownAnswer(applicant=applicant, pd=own, text_scores=X[model.scored_texts].iloc[row].to_dict())
        for row, (applicant, own) in enumerate(zip(applicants, model.pds(X), strict=True))
        if not np.isnan(own)
    ]


def _known_applicants(model: CreditModel, checks: Sequence[KnownAnswer]) -> tuple[Applicants, pd.DataFrame]:
    """The applicants, and their table with the scores that their texts had then."""
    applicants = Applicants.of_records(model.inputs.trusting_texts(), [check.applicant for check in checks])
    scored = applicants.X.copy(deep=False)
    for name in model.scored_texts:
        scored[name] = [check.text_scores.get(name, np.nan) for check in checks]
    return applicants, scored


def check_text_scores(model: CreditModel, checks: Sequence[KnownAnswer]) -> None:
    """Raise unless the encoder gives the made-up texts the scores that they had. Nothing else here needs it."""
    if not (names := model.scored_texts):
        return
    applicants, then = _known_applicants(model, checks)
    now = model.with_text_scores(applicants.X)
    if not np.allclose(now[names], then[names], rtol=0, atol=TEXT_SCORE_TOLERANCE):
        raise InputError(str(Message("encoder-differs", encoder=model.inputs.encoder)))


def fingerprint(document: dict[str, Any]) -> str:
    """Hash the document as it was written, before any upgrade, so that a version's fingerprint never changes."""
    return hashlib.sha256(json.dumps(document, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def try_deciding(version: VersionDocument) -> None:
    """Raise unless it can decide. The PDs of its checks say nothing of the policy, the flags and the reasons."""
    model = load_credit_model(version)
    all_blank = KnownAnswer(applicant=dict.fromkeys(model.inputs.seen), pd=0)
    try:
        applicants, scored = _known_applicants(model, [*version.checks, all_blank])
        decide(model, version.policy, applicants, scored=scored).table()
    except Exception as error:
        raise InputError(f"This model is damaged: it cannot decide on an applicant ({error}).") from error


def check_name(name: str) -> str:
    """The name, if it can stand before the @ of a version."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a model. Use up to 60 letters, digits, dots, hyphens and underscores.")
    return name


def name_and_number(model: str) -> tuple[str, int]:
    """The two parts of a version's id, such as personal@2."""
    name, _, number = model.partition("@")
    if not _NUMBER.fullmatch(number):
        raise InputError(
            f"{model[:80]!r} has no valid version number, which is a whole number from 1 to 999999999. "
            "Give the model a name of your own (--name)."
        )
    return check_name(name), int(number)
