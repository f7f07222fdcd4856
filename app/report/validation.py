"""The validation report: a summary of two pages, and then the appendices."""

from datetime import datetime

from creditbench.app.report import appendices, plots
from creditbench.app.report.paper import Paper
from creditbench.lending import strategy
from creditbench.portfolio.profile import portfolio_verdict
from creditbench.portfolio.sample.target import CAVEATS
from creditbench.portfolio.sample.warnings import split_warnings
from creditbench.studies.results.warnings import sampling_notes
from creditbench.studies.results.wording import title
from creditbench.workbench.validation import Validation

_GROUPINGS_IN_THE_SUMMARY = 4


def validation_paper(validation: Validation) -> Paper:
    """The validation report of one scorer under one policy."""
    study = validation.study
    model = validation.model
    made = f"{datetime.fromtimestamp(study.record.created):%Y-%m-%d}"
    paper = Paper(
        f"Validation report: {study.record.name}",
        f"{title(model.scorer)}, model {model.name}, fitted on {made}. Figures in brackets are 95% intervals. "
        f"{study.loans.schema.setup.credit}",
    )
    paper.say("Recommendation", "heading")
    paper.say(validation.recommendation, "callout")
    paper.table("The checks behind it", validation.check_table)
    paper.say("What the model is for", "heading")
    paper.say(validation.purpose)
    paper.say("The sample", "heading")
    paper.say(_sample(validation))
    for note in split_warnings(study.loans) + sampling_notes(study):
        paper.say(note)
    if validation.scores.is_labelled:
        _results(paper, validation)
    paper.say("Limits", "heading")
    paper.bullets(_limits(validation))
    appendices.add_all(paper, validation)
    return paper


def _sample(validation: Validation) -> str:
    loans, split = validation.study.loans, validation.study.settings.split
    if loans.schema.target is None:
        return f"{portfolio_verdict(loans)} With no outcomes, nothing was held out and nothing could be tested."
    how = f"the latest by {split.time_column!r}" if split.time_column else "drawn at random"
    return (
        f"{portfolio_verdict(loans)} {loans.schema.target.definition} "
        f"The model learned from {len(loans.train):,} rows, and was tested on {len(loans.test):,} others, {how}."
    )


def _results(paper: Paper, validation: Validation) -> None:
    paper.say("Ranking and stability", "heading")
    paper.table("Gini and KS", validation.ranking)
    if shift := validation.test_shift:
        paper.say(f"From the training rows to the test rows, the score's PSI is {shift['psi']:.3f}: {shift['light']}.")
    paper.say(strategy.policy_verdict(validation.policy, strategy.outcome(validation.tested)))
    if len(grades := validation.grades):
        paper.say("Calibration by grade", "heading")
        shown = ("grade", "pd_up_to", "n", "loans", "bad", "expected_bad", "mean_pd", "default_rate", "jeffreys_p")
        paper.table("Test rows by grade. A Jeffreys p below 0.05 says that a grade's PD is too low", grades, *shown)
        paper.chart("Default rates against mean PDs, by grade", plots.observed_and_expected(grades, "grade"))
    if len(validation.gaps):
        paper.say("Fairness", "heading")
        paper.table(
            "The least approved group against the most approved", validation.gaps.head(_GROUPINGS_IN_THE_SUMMARY)
        )


def _limits(validation: Validation) -> list[str]:
    schema = validation.study.loans.schema
    limits = [
        CAVEATS[schema.meaning],
        "Someone who knows the data must confirm that every scored column is known at application.",
        "Intervals cover the choice of test rows, and no choice that was made after looking at test results.",
        "This report does not show or claim compliance with any law or regulation.",
    ]
    if schema.setup.origin == "synthetic":
        limits.insert(0, "The loans are synthetic, so these figures say nothing about real borrowers.")
    if validation.warnings:
        limits.append("The run has warnings, which appendix B lists.")
    return limits
