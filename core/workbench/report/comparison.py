"""The report's sections on all the run's scorers, and its two charts of them."""

import pandas as pd

from creditbench.estimators.registry import tags_of
from creditbench.lending.report import Note, Table
from creditbench.lending.small_groups import pooled
from creditbench.messages import Message
from creditbench.metrics.estimate import why_no_ranking
from creditbench.metrics.ranking import roc_points
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.studies.models import stored_llm
from creditbench.studies.results import checks, explanations, verdicts
from creditbench.studies.results.answers import answered_by
from creditbench.studies.results.llm_setup import llm_setup
from creditbench.studies.results.llm_value import llm_value, matching_curve
from creditbench.studies.results.scores import without_yardsticks
from creditbench.workbench.report.subject import Parts, Subject

_STEPS_OF_A_CURVE = 60


def scorers(subject: Subject) -> Parts:
    """How the scorers rank, and what qualifies that."""
    study, scores, scorer = subject.study, subject.scores, subject.model.scorer
    yield verdicts.ranking_verdict(scores)
    if value := llm_value(study, matching_curve(study)):
        yield value.verdict
    yield from (Note.of(warning, "bullet") for warning in subject.warnings)
    if not scores.is_labelled:
        return
    yield Table.of("Leaderboard", scores.leaderboard, "scorer", "n", "auc", "ks", "brier")
    if len(pairs := scores.pairs):
        own = pairs[(pairs["a"] == scorer) | (pairs["b"] == scorer)]
        yield Table.of("Paired tests", own, "a", "b", "n", "auc_difference", "delong_p_holm", "mcnemar_p_holm")


def calibration(subject: Subject) -> Parts:
    """How right the scorers' PDs are, and how steady their fits."""
    study, scores = subject.study, subject.scores
    if not scores.is_labelled:
        return
    yield verdicts.calibration_verdict(scores)
    yield Table.of("Calibration", scores.calibration, "scorer", "stage", "ece", "ece_by_chance", "slope", "intercept")
    yield Table.of("Fit", explanations.fit_table(study))
    yield Table.of("Cross-validation", checks.cross_validation_table(study))
    yield Table.of("Sensitivity", checks.sensitivity_table(study))


def roc(subject: Subject) -> Table:
    """Each scorer's ROC curve, in steps of several loans. A step of one would give away that loan's outcome."""
    curves = {}
    for name in subject.scores.values if subject.scores.is_labelled else ():
        outcomes, scores, weights = subject.scores.scored(name)
        if not why_no_ranking(outcomes):
            bands = pooled(scores, max(FEWEST_SHARING, len(scores) // _STEPS_OF_A_CURVE))
            curves[name] = roc_points(outcomes, bands.astype(float), weights)
    return Table.of("ROC curves", pd.concat(curves, names=["scorer"]).reset_index(0)) if curves else Table()


def reliability(subject: Subject) -> Table:
    """The bins of each scorer's reliability diagram, after any calibration."""
    if not subject.scores.is_labelled or not len(bins := subject.scores.reliability()):
        return Table()
    bins = bins[bins["stage"] == bins.groupby("scorer")["stage"].transform("last")]
    bins = without_yardsticks(bins[bins["n"] >= FEWEST_SHARING])
    rates = [rate.value for rate in bins["default_rate"]]
    return Table.of("Reliability", bins.assign(rate=rates), "scorer", "mean_pd", "rate")


def language_models(subject: Subject) -> Parts:
    """What a language model was asked."""
    study = subject.study
    if answerer := answered_by(study):
        yield answerer
        asked = [(name, own.column, own.words) for name, own in study.loans.schema.questions.items()]
        yield Table.of("Questions about texts", pd.DataFrame(asked, columns=["column", "text", "question"]))
    elif not study.settings.models:
        yield "No language model was used."
    if any(tags_of(name).starts_from_beliefs for name in study.settings.scorers):
        model = study.settings.llm.shown_name
        yield f"For the scorecard, {model} was asked about the columns. For that it saw no applicant's record."
    if not study.has_llm_scores:
        return
    prompt = stored_llm(study).prompt_
    yield f"{llm_setup(study)} It scored in {prompt.mode} mode, and its rationale need not be the reason for its score."
    if subject.is_handed_over:
        yield Message("prompt-withheld")
        return
    yield "This is its system message, and what precedes each record:"
    yield Note.of(f"{prompt.system}\n\n{''.join(prompt.openings)}".strip(), "code")
    if prompt.leads:
        yield f"The score is the mean log-odds of these leads: {'; '.join(map(str, prompt.leads))}."
