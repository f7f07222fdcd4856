"""One applicant, typed in or picked from the book, before every scorer."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.base import Contributions
from creditbench.explain.replacement import typical_applicant
from creditbench.lending import what_if
from creditbench.lending.cutoff_points import in_points
from creditbench.lending.decisions import Decisions
from creditbench.lending.offers import offer_in_words
from creditbench.llm.questions import Messages
from creditbench.messages import Message, paragraph
from creditbench.models.applicants import ApplicantFile, Conventions, read_applicants, typed_applicants
from creditbench.models.inputs import InputRules
from creditbench.models.text_scores import weightiest_sentence
from creditbench.portfolio.files.reader import read_table
from creditbench.portfolio.sample.target import OUTCOME_NAMES
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.prompts.serializations import value_text
from creditbench.studies.heritage import saved_policy
from creditbench.studies.models import stored_llm, stored_scorer
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import StoredStudy
from creditbench.workbench.logged import REFERENCE
from creditbench.workbench.model import Model

_STEPS_SHOWN = 10
_ROWS_FOR_A_RANGE = 5_000


def rule_columns(model: Model) -> tuple[str, ...]:
    """The columns that the model's rules read, and those of each scorer of the run."""
    policies = [model.policy, *(saved_policy(model.study, scorer) for scorer in model.study.model_names)]
    return tuple(sorted({name for policy in policies for name in policy.rule_columns}))


def input_rules(study: StoredStudy, for_rules: tuple[str, ...]) -> InputRules:
    """Return the input rules for a form that serves all of a run's scorers."""
    needed = {name for scorer in study.model_names for name in stored_scorer(study, scorer).needed_columns}
    return InputRules.of(study.loans, [name for name in study.loans.schema.feature_names if name in needed], for_rules)


def starting_values(study: StoredStudy, row: int | None, for_rules: tuple[str, ...]) -> tuple[dict[str, Any], str]:
    """A row's values or else the typical applicant's, and a sentence on where they come from."""
    loans = study.loans
    rules = input_rules(study, for_rules)
    asked = loans.portfolio.table[rules.asked_names]
    if row is None:
        typical = typical_applicant(rules.quantities(asked.iloc[loans.reference]))
        # The commonest text may be one borrower's.
        return typical | dict.fromkeys(rules.texts), "The form opens with the typical applicant's values."
    ids = [f"{c.name} {loans.portfolio.text(c.name).iloc[row]}" for c in loans.schema.columns if c.role == "id"]
    side = "not a training row"
    if row in loans.train:
        side = "a training row, whose outcome the models have seen"
    origin = f"{', '.join([f'Row {row}', *ids[:2]])}: {side}. Outcome: {OUTCOME_NAMES[loans.portfolio.outcomes[row]]}."
    return loans.portfolio.table.iloc[row][list({*asked, *rules.questioned_texts})].to_dict(), origin


def reference(values: dict[str, Any], row: int | None) -> str:
    """What the log knows an applicant by: the one that was typed, or else their row or a code made of their values."""
    if typed := values[REFERENCE].strip():
        return typed
    if row is not None:
        return f"row {row}"
    return f"form {hashlib.sha256(repr(values).encode()).hexdigest()[:8]}"


def typed_applicant(rules: InputRules, values: dict[str, Any], source: str) -> ApplicantFile:
    """A form's values as a file of one row."""
    return typed_applicants(rules, pd.DataFrame([values], dtype=object), source)


def logged_applicant(study: StoredStudy, decided: pd.DataFrame, position: int) -> pd.DataFrame:
    """One row of a logged batch, in the columns that the run's LLM reads."""
    row = read_table(decided.iloc[[position]].reset_index(drop=True))
    inputs = Model.of_run(study, study.llm_name).credit_model.inputs
    return read_applicants(inputs, "the log", row, Conventions(decimal=".")).applicants.X


def side_by_side(models: Sequence[Model], values: dict[str, Any]) -> pd.DataFrame:
    """Each scorer's PD, cut-off and decision for the typed values."""
    rows = []
    for model in models:
        file = typed_applicant(model.credit_model.inputs, values, "form")
        decided = model.decide_all(file.applicants, with_reasons=False)
        found = {"pd": float(decided.pds[0]), "cutoff": model.policy.cutoff, "decision": str(decided.decisions[0])}
        rows.append({"scorer": model.scorer, **found})
    return pd.DataFrame(rows)


def decision_lines(model: Model, decided: Decisions) -> list[Message]:
    """The first applicant's decision, and then any offer, flags and reasons."""
    scorer, own_pd = in_sentence(model.scorer), decided.pds[0]
    if np.isnan(own_pd):
        return [Message("decided-without-score", scorer=scorer)]
    figures = {"decision": decided.decisions[0], "pd": own_pd, "score": decided.scores[0], "grade": decided.grades[0]}
    if model.policy.cutoff is None:
        lines = [Message("decided-without-cutoff", scorer=scorer, **figures)]
    else:
        decision = Message("decided", scorer=scorer, cutoff=model.policy.cutoff, **figures)
        lines = [paragraph([decision, *in_points(model.credit_model, model.policy)])]
    if decided.offers is not None:
        lines += offer_in_words(decided.decisions[0], decided.offers.iloc[0])
    if flags := decided.flags.of_row(0):
        lines.append(Message("flagged", flags=flags))
    for number, reason in enumerate(decided.reasons.get(0, []), 1):
        lines.append(Message("numbered-reason", number=number, reason=reason))
    return lines


def text_lines(model: Model, file: ApplicantFile) -> list[Message | str]:
    """For the analyst alone: the score of each of the first applicant's texts, and the sentence that raises it most."""
    credit_model = model.credit_model
    X = credit_model.unsteered(file.applicants.X)
    lines: list[Message | str] = []
    for name, score in credit_model.estimator.text_scores(X).iloc[0].dropna().items():
        sentences = [Message("text-score", label=credit_model.inputs.column(name).label, score=score)]
        if sentence := weightiest_sentence(credit_model, name, X[name].iloc[0]):
            sentences.append(Message("weightiest-sentence", sentence=sentence))
        lines.append(paragraph(sentences))
    return lines + [finding.message for finding in file.portfolio.schema.findings if finding.code == "texts-cut"]


def _training_rows(loans: SplitPortfolio) -> pd.DataFrame:
    """Enough of them to show each column's range."""
    rows = loans.reference
    return loans.portfolio.table.iloc[rows[:: len(rows) // _ROWS_FOR_A_RANGE + 1]]


def pd_curve(model: Model, applicant: pd.DataFrame, name: str) -> pd.DataFrame:
    """The applicant's PD at the training rows' values of one column."""
    values = _training_rows(model.study.loans)[name]
    return what_if.pd_curve(model.for_new_applicants(), model.policy, applicant, values)


def offers(model: Model, applicant: pd.DataFrame) -> list[Message]:
    """The nearest amount and term at which the applicant would be approved. Without a cut-off there is none."""
    if model.policy.cutoff is None:
        return []
    credit_model = model.for_new_applicants()
    found = what_if.counter_offers(credit_model, model.policy, applicant, _training_rows(model.study.loans))
    return what_if.offer_messages(credit_model, model.policy, found)


def steps(study: StoredStudy, scorer: str, X: pd.DataFrame) -> tuple[pd.DataFrame, Contributions]:
    """The applicant's largest contributions, and the sum of the rest."""
    estimator = stored_scorer(study, scorer)
    X = Model.of_run(study, scorer).credit_model.unsteered(X)
    contributions = estimator.contributions(X)
    # A whole text would not fit on a chart's axis.
    scores = estimator.text_scores(X).iloc[0].dropna()
    shown = X.iloc[0].to_dict() | {name: f"score {score:+.2f}" for name, score in scores.items()}
    values = contributions.values.iloc[0].sort_values(key=abs, ascending=False)
    columns = map(study.loans.schema.column, values.index[:_STEPS_SHOWN])
    rows = [(f"{c.label}: {value_text(c, shown[c.name])}", values[c.name]) for c in columns]
    rest = values.iloc[_STEPS_SHOWN:]
    if len(rest):
        rows.append((f"{len(rest)} other columns", rest.sum()))
    return pd.DataFrame(rows, columns=["factor", "contribution"]), contributions


def llm_messages(study: StoredStudy, X: pd.DataFrame) -> Messages:
    """The prompt for the first of these applicants."""
    return stored_llm(study).questions(X)[0].messages
