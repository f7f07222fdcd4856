"""The sections of the report's summary."""

from creditbench.lending import strategy
from creditbench.lending.cutoff_points import in_points
from creditbench.lending.report import Note, Table
from creditbench.lending.small_groups import without_small_figures
from creditbench.messages import Message, paragraph
from creditbench.portfolio.profile import portfolio_verdict
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.portfolio.sample.target import CAVEATS
from creditbench.portfolio.sample.warnings import split_warnings
from creditbench.studies.results.warnings import sampling_notes
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import StoredStudy
from creditbench.workbench.report import offers, refused
from creditbench.workbench.report.subject import Parts, Subject

_GROUPINGS_SHOWN = 4


def purpose(subject: Subject) -> Parts:
    """What the model does, how it decides, and what it learned from."""
    policy, study = subject.policy, subject.study
    deciding = Message("no-cutoff-chosen")
    if policy.cutoff is not None:
        band = Message("refer-band", end=policy.referral_limit) if policy.refer_band else ""
        deciding = Message("model-decides", cutoff=policy.cutoff, band=band)
    yield Note.of("What the model is for", "heading")
    yield Message(
        "model-purpose",
        scorer=in_sentence(subject.model.scorer),
        meaning=study.loans.schema.meaning,
        columns=len(subject.credit_model.estimator.needed_columns),
        deciding=paragraph([deciding, *in_points(subject.credit_model, policy)]),
        rules=len(policy.rules),
    )
    yield from subject.model.encoder_notices()
    yield Note.of("The sample", "heading")
    yield _sample(study)
    yield from split_warnings(study.loans) + sampling_notes(study)
    yield from refused.in_brief(subject)


def _sample(study: StoredStudy) -> str:
    loans, split = study.loans, study.settings.split
    if loans.schema.target is None:
        return f"{portfolio_verdict(loans)} With no outcomes, nothing was held out and nothing could be tested."
    how = f"the latest by {split.time_column!r}" if split.time_column else "drawn at random"
    return (
        f"{portfolio_verdict(loans)} {loans.schema.target.definition} "
        f"The model learned from {len(loans.train):,} rows, and was tested on {len(loans.test):,} others, {how}."
    )


def results(subject: Subject) -> Parts:
    """How the test rows' scores have moved, and what the policy does with them."""
    if not subject.scores.is_labelled:
        return
    if shift := subject.shift:
        yield f"From the training rows to the test rows, the score's PSI is {shift.psi:.3f}: {shift.light}."
    yield strategy.policy_verdict(subject.policy, subject.trial.outcome)
    yield from offers.totals(subject)


def grades(subject: Subject) -> Table:
    """Observed against expected defaults in each grade."""
    figures = ("loans", "bad", "expected_bad", "mean_pd", "default_rate", "jeffreys_p")
    table = without_small_figures(subject.grades, "n", *figures)
    title = "Test rows by grade. A Jeffreys p below 0.05 says that a grade's PD is too low"
    return Table.of(title, table, "grade", "pd_up_to", "n", *figures)


def gaps(subject: Subject) -> Parts:
    """The widest gaps between protected groups."""
    if len(subject.gaps):
        yield Note.of("Fairness", "heading")
        yield Table.of("The least approved group against the most approved", subject.gaps.head(_GROUPINGS_SHOWN))


def limits(subject: Subject) -> Parts:
    """What the report does not show."""
    schema = subject.study.loans.schema
    found: list[object] = [
        CAVEATS[schema.meaning],
        "Someone who knows the data must confirm that every scored column is known at application.",
        "Intervals cover the choice of test rows, and no choice that was made after looking at test results.",
        Message("small-groups-withheld", fewest=FEWEST_SHARING),
        "This report does not show or claim compliance with any law or regulation.",
    ]
    if schema.setup.origin == "synthetic":
        found.insert(0, "The loans are synthetic, so these figures say nothing about real borrowers.")
    if subject.warnings:
        found.append("The run has warnings, which appendix B lists.")
    yield Note.of("Limits", "heading")
    yield from (Note.of(limit, "bullet") for limit in found)
