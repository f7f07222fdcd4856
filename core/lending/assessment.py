"""One applicant, typed in or picked from the book, before every scorer."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.base import Contributions
from creditbench.explain.replacement import typical_applicant
from creditbench.lending.applicants import Applicants, read_applicants
from creditbench.lending.decisions import NO_REASONS, features_of, new_pds
from creditbench.lending.policy import corrected, stored_policy
from creditbench.llm.questions import Messages
from creditbench.portfolio.files.reader import read_table
from creditbench.portfolio.novelty import TrainingRange
from creditbench.portfolio.sample.target import OUTCOME_NAMES
from creditbench.prompts.serializations import value_text
from creditbench.studies.models import stored_llm, stored_scorer
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import Study

_STEPS_SHOWN = 10


def training_range(study: Study) -> TrainingRange:
    return TrainingRange.of(study.book)


def starting_values(study: Study, row: int | None) -> tuple[dict[str, Any], str]:
    """A row's values or else the typical applicant's, and a sentence on where they come from."""
    book = study.book
    if row is None:
        return typical_applicant(book.features(book.reference)), "The form opens with the typical applicant's values."
    ids = [f"{c.name} {book.portfolio.cells[c.name].iloc[row]}" for c in book.schema.columns if c.role == "id"]
    side = "a training row, whose outcome the models have seen" if row in book.train else "not a training row"
    origin = f"{', '.join([f'Row {row}', *ids[:2]])}: {side}. Outcome: {OUTCOME_NAMES[book.portfolio.outcomes[row]]}."
    return book.features(np.array([row])).iloc[0].to_dict(), origin


def typed_applicant(study: Study, values: dict[str, Any], source: str) -> Applicants:
    """Through the same reader as a file, so that both get the same flags and the same PD."""
    cells = {name: "" if value is None else value for name, value in values.items()}
    for column in study.book.schema.features:
        if column.written_unit == "%" and cells[column.name] != "":
            cells[column.name] = f"{cells[column.name]:.10f}%"
    return read_applicants(study.book, source, read_table(pd.DataFrame([cells], dtype=object)), decimal=".")


def logged_applicant(study: Study, decided: pd.DataFrame, position: int) -> pd.DataFrame:
    """The scored columns of one row of a logged batch."""
    row = read_table(decided.iloc[[position]].reset_index(drop=True))
    return features_of(study, read_applicants(study.book, "the log", row, decimal="."))


def side_by_side(study: Study, applicant: Applicants, scorers: list[str]) -> pd.DataFrame:
    rows = []
    for name in scorers:
        policy = stored_policy(study, name)
        pds = corrected(study, name, policy, new_pds(study, name, features_of(study, applicant)))
        decision = policy.decide(pds, (applicant.flags != "").to_numpy())[0]
        rows.append({"scorer": name, "pd": float(pds[0]), "cutoff": policy.cutoff, "decision": str(decision)})
    return pd.DataFrame(rows)


def decision_verdict(result: pd.Series, flags: str, reasons: list[str]) -> str:
    if pd.isna(reasons).any():
        return f"Refer: there are {NO_REASONS}. Reload to try again."
    score = "no score" if np.isnan(result["pd"]) else f"a PD of {result['pd']:.1%}"
    decision, scorer = result["decision"].title(), in_sentence(result["scorer"])
    lines = [f"{decision}: {scorer} gives {score}, and the cut-off is {result['cutoff']:.1%}."]
    lines += [f"Referred because of {flags}."] if flags else []
    return "\n".join(lines + [f"Reason {number}. {reason}" for number, reason in enumerate(filter(None, reasons), 1)])


def steps(study: Study, scorer: str, X: pd.DataFrame) -> tuple[pd.DataFrame, Contributions]:
    """The applicant's largest contributions, and the sum of the rest."""
    contributions = stored_scorer(study, scorer).contributions(X)
    values = contributions.values.iloc[0].sort_values(key=abs, ascending=False)
    columns = map(study.book.schema.column, values.index[:_STEPS_SHOWN])
    rows = [(f"{c.label}: {value_text(c, X[c.name].iloc[0])}", values[c.name]) for c in columns]
    rest = values.iloc[_STEPS_SHOWN:]
    rows += [(f"{len(rest)} other columns", rest.sum())] if len(rest) else []
    return pd.DataFrame(rows, columns=["factor", "contribution"]), contributions


def llm_messages(study: Study, X: pd.DataFrame) -> Messages:
    return stored_llm(study).questions(X)[0].messages
