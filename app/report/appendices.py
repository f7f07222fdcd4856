"""The details behind the validation report's summary."""

import json

import pandas as pd

from creditbench.app.figures import estimate_parts
from creditbench.app.report import plots
from creditbench.app.report.monitoring import add_pack
from creditbench.app.report.paper import Paper
from creditbench.estimators.registry import tags_of
from creditbench.lending import review, strategy
from creditbench.lending.reasons import wording_table
from creditbench.lending.rules import rule_table
from creditbench.messages import paragraph
from creditbench.portfolio.profile import column_summaries
from creditbench.portfolio.sample.waterfall import vintages, waterfall
from creditbench.studies.models import stored_llm
from creditbench.studies.results import cards, checks, explanations, verdicts
from creditbench.studies.results.llm_setup import llm_setup
from creditbench.studies.results.llm_value import llm_value, matching_curve
from creditbench.studies.results.scores import without_yardsticks
from creditbench.studies.results.warnings import audit_messages
from creditbench.studies.study import StoredStudy
from creditbench.workbench import cutoffs
from creditbench.workbench.packs import withdrawals
from creditbench.workbench.validation import Validation

_DRIVERS, _STRATEGY_ROWS = 15, 10


def add_all(paper: Paper, validation: Validation) -> None:
    """Add the appendices and the sign-off. Each keeps its letter, and says so if it has nothing to show."""
    sections = {
        "A. Data and sample": _data,
        "B. The scorers compared": _scorers,
        "C. Fairness": _fairness,
        "D. Drivers and points": _points,
        "E. Policy": _policy,
        "F. Monitoring": _monitoring,
        "G. Language models": _prompts,
        "H. Method, and how to repeat the run": _recipe,
    }
    for heading, add in sections.items():
        paper.say(f"Appendix {heading}", "appendix", opens_a_page=add is _data)
        add(paper, validation)
    paper.say("Sign-off", "appendix")
    roles = pd.DataFrame({"role": ["Prepared by", "Reviewed by", "Approved by"]})
    paper.table(
        "Signatures", roles.assign(**dict.fromkeys(("name", "decision_and_conditions", "date", "signature"), "\n"))
    )


def _data(paper: Paper, validation: Validation) -> None:
    loans, split = validation.study.loans, validation.study.settings.split
    schema, setup = loans.schema, loans.schema.setup
    protected = "so are protected ones" if setup.include_protected else "protected ones are only audited"
    paper.say(
        f"Columns with the role feature are scored, and {protected}. Duplicates and one borrower's loans stay on one "
        "side of the split. Encoders, examples, hints, calibrators and cut-offs come from training rows only."
    )
    if setup.weight_column:
        paper.say(f"Each row counts for as many loans as {setup.weight_column!r} says, in every fit, rate and figure.")
    paper.table("From the file to the sample", waterfall(loans))
    paper.table("Exclusions", pd.DataFrame(setup.exclude.items(), columns=["exclusion", "applies_when"]))
    paper.table("Vintages", vintages(loans, schema.time_column(split.time_column)))
    paper.table("Derived columns", pd.DataFrame(setup.derive.items(), columns=["derived_column", "worked_out_as"]))
    columns = pd.DataFrame(column_summaries(loans.portfolio))
    is_dropped = columns["name"].isin(validation.study.dropped_columns)
    columns.loc[is_dropped, ["role", "reason"]] = ["dropped", "the analyst left it out of this run"]
    paper.table("Columns", columns, "name", "label", "kind", "role", "missing", "reason")
    findings = audit_messages(validation.study.loans.schema, validation.study.dropped_columns)
    paper.table("What the audit found", pd.DataFrame({"finding": findings}))


def _scorers(paper: Paper, validation: Validation) -> None:
    study, scores, scorer = validation.study, validation.scores, validation.model.scorer
    paper.say(verdicts.ranking_verdict(scores))
    if value := llm_value(study, matching_curve(study)):
        paper.say(value.verdict)
    paper.bullets(validation.warnings)
    if not scores.is_labelled:
        return
    paper.table("Leaderboard", scores.leaderboard, "scorer", "n", "auc", "ks", "brier")
    pairs, bins = scores.pairs, scores.reliability()
    if len(pairs):
        own = pairs[(pairs["a"] == scorer) | (pairs["b"] == scorer)]
        paper.table("Paired tests", own, "a", "b", "n", "auc_difference", "delong_p_holm", "mcnemar_p_holm")
    if len(scores.roc) and len(bins):
        bins = bins[bins["stage"] == bins.groupby("scorer")["stage"].transform("last")]
        bins = without_yardsticks(bins.assign(rate=estimate_parts(bins["default_rate"])["value"]))
        paper.chart(
            "ROC curves and reliability diagrams",
            plots.curves(scores.roc, ("fpr", "Good loans declined"), ("tpr", "Bad loans declined")),
            plots.curves(bins, ("mean_pd", "Mean PD"), ("rate", "Default rate")),
        )
    paper.say(verdicts.calibration_verdict(scores))
    paper.table("Calibration", scores.calibration, "scorer", "stage", "ece", "ece_by_chance", "slope", "intercept")
    paper.table("Fit", explanations.fit_table(study))
    paper.table("Cross-validation", checks.cross_validation_table(study))
    paper.table("Sensitivity", checks.sensitivity_table(study))


def _fairness(paper: Paper, validation: Validation) -> None:
    if not validation.scores.is_labelled or not validation.groups:
        paper.say("Fairness could not be measured, for want of outcomes, a cut-off or a protected column.")
        return
    for name, table in validation.groups.items():
        paper.say(f"By {name}: {verdicts.fairness_verdict(validation.model.scorer, table)}")
        paper.table(f"Groups by {name}", table, "group", "n", "small", "auc", "approval_rate", "fpr", "fnr")
    paper.table("Proxies: how well the scored columns reveal each group", explanations.proxy_table(validation.study))


def _points(paper: Paper, validation: Validation) -> None:
    study = validation.study
    model = validation.model
    if not model.tags.has_contributions:
        paper.say("This scorer has no contributions by column.")
        return
    drivers = explanations.drivers(study, model.scorer)
    paper.say(
        f"Importance is the mean size of a column's contribution, in {drivers.contributions.scale}, over "
        f"{len(drivers.records):,} test applicants. It describes the model, and not the causes of default."
    )
    paper.table("Drivers", drivers.ranking.head(_DRIVERS), "label", "importance")
    if model.credit_model.estimator.is_a_card:
        points, scaling = model.points(), model.credit_model.scaling
        odds = f"odds of {scaling.base_odds:g} to 1"
        paper.say(f"{scaling.base_score:g} points stand for {odds}, and {scaling.pdo:g} more double them.")
        paper.bullets(points.warnings)
        paper.table("Points", points.table(), whole=True)
    if model.tags.has_whole_points:
        plan = cards.whole_card(study, model.scorer).plan_
        paper.table("Columns that are left out", cards.left_out_table(plan))
        paper.table("The analyst's edits", cards.edit_table(plan), whole=True)


def _policy(paper: Paper, validation: Validation) -> None:
    policy = validation.policy
    paper.say(paragraph(validation.model.unchosen_cutoff() or [strategy.how_it_was_chosen(policy)]))
    paper.table("Master scale", pd.DataFrame(policy.grades.items(), columns=["grade", "pd_up_to"]), whole=True)
    paper.table("Rules", rule_table(policy.rules), whole=True)
    paper.table("Reason codes", wording_table(validation.model.credit_model, policy))
    if validation.scores.is_labelled:
        trial = cutoffs.Trial.of(validation.model, policy)
        paper.say(strategy.profit_assumptions(policy))
        paper.table("The policy on the test rows", pd.DataFrame([trial.outcome]))
        every = max(1, len(trial.strategy) // _STRATEGY_ROWS)
        paper.table("Other cut-offs, on the training rows", trial.strategy.iloc[::every])


def _monitoring(paper: Paper, validation: Validation) -> None:
    if validation.packs:
        add_pack(paper, validation.packs[-1], validation.all_packs)
    elif validation.all_packs:
        paper.bullets(withdrawals(validation.all_packs))
    else:
        paper.say("There is no monitoring pack yet. Packs are kept for frozen versions.")


def _prompts(paper: Paper, validation: Validation) -> None:
    study = validation.study
    if not study.settings.models:
        paper.say("No language model was used.")
    if any(tags_of(name).starts_from_beliefs for name in study.settings.scorers):
        paper.say(
            f"For the scorecard, {study.settings.llm.name} was asked about the columns. It saw no applicant's record."
        )
    if not study.has_llm_scores:
        return
    prompt = stored_llm(study).prompt_
    paper.say(
        f"{llm_setup(study)} It scored in {prompt.mode} mode, and its rationale need not be the reason for its score. "
        "This is its system message, and what precedes each record:"
    )
    paper.say(f"{prompt.system}\n\n{''.join(prompt.openings)}".strip(), "code")
    if prompt.leads:
        paper.say(f"The score is the mean log-odds of these leads: {'; '.join(map(str, prompt.leads))}.")


def _recipe(paper: Paper, validation: Validation) -> None:
    paper.say(review.RULES)
    paper.say(
        f"With the same store, `creditbench refit {validation.study.id}` repeats the run. Elsewhere, it takes the same "
        "file, the dictionary that the app's Data page downloads, and these facts:"
    )
    for name, value in _facts(validation.study).items():
        paper.say(f"{name}: {json.dumps(value, ensure_ascii=False)}", "code")


def _facts(study: StoredStudy) -> dict[str, object]:
    return {
        "Data fingerprint": study.record.portfolio_id,
        "File layout": study.loans.portfolio.layout.model_dump(exclude={"skipped", "short_lines"}, exclude_none=True),
        "Stated about the file": study.loans.schema.setup.model_dump(exclude={"dictionary"}, exclude_defaults=True),
        # A stored run may hold the key itself in place of its variable's name.
        "Settings": study.settings.model_dump(exclude={"llm": {"api_key_env"}, "bins": True}, exclude_none=True),
        "Language model": study.record.usage.get("models", "none"),
        "Versions": study.record.versions,
    }
