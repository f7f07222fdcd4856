"""Studies as JSON values and as a table of predictions: what programs rely on."""

from typing import Any

import pandas as pd

from creditbench.jsonable import versioned
from creditbench.portfolio.portfolio import Schema
from creditbench.portfolio.sample.warnings import split_warnings
from creditbench.prompts.audit import prompt_warnings
from creditbench.studies.kinds.registry import KINDS
from creditbench.studies.results import rationales
from creditbench.studies.results.answers import answers_summary
from creditbench.studies.results.guesses import draft_warnings
from creditbench.studies.results.warnings import audit_messages, failure_warnings
from creditbench.studies.settings import AblationSettings, StudySettings
from creditbench.studies.study import StoredStudy


def setup_warnings(schema: Schema, settings: StudySettings) -> list[str]:
    """The warnings about the prompts that a study uses."""
    prompts = []
    if settings.asks_about_applicants:
        prompts = [settings.prompt]
    if isinstance(settings, AblationSettings):
        prompts = [settings.prompt.replace(variant=v, template=settings.templates.get(v)) for v in settings.prompts]
    warnings = [str(warning) for prompt in prompts for warning in prompt_warnings(schema, prompt)]
    return list(dict.fromkeys(warnings))


def summary(study: StoredStudy) -> dict[str, Any]:
    """What the command that made the study prints with `--json`."""
    record = study.record
    counts = {"calls": 0, "cached": 0, "failed": 0}
    head = {
        "run": record.id,
        "kind": record.kind,
        "name": record.name,
        "status": record.status,
        "message": record.message,
    }
    body = KINDS[record.kind].summary(study) | answers_summary(study)
    warnings = [
        *audit_messages(study.loans.schema, study.dropped_columns),
        *setup_warnings(study.loans.schema, study.settings),
        *split_warnings(study.loans),
        *failure_warnings(record),
        *body.pop("warnings", []),
        *draft_warnings(study),
    ]
    return versioned(head | body | {"llm": counts | record.usage, "warnings": list(dict.fromkeys(map(str, warnings)))})


def rationale_summary(study: StoredStudy, position: int) -> dict[str, Any]:
    """The rationale of the test row at that position, as JSON values. It is written if it is not stored."""
    found = rationales.for_test_row(study, position)
    fields = {"pd": found.pd, "rationale": found.text, "mentions": found.mentions, "flags": found.flags}
    record = study.loans.features(study.loans.test[[position]])
    (applicant,) = rationales.applicants_in_words(study.described_columns, record)
    return versioned({"run": study.id, "row": study.loans.test[position], "applicant": applicant, **fields})


def predictions(study: StoredStudy) -> pd.DataFrame:
    """The test rows: `row`, `bad`, a PD for each scorer, cell or draw, then raw PDs and ids."""
    loans = study.loans
    table = pd.DataFrame({"row": loans.test, "bad": pd.array(loans.outcomes(loans.test), "Int8")})
    table["bad"] = table["bad"].mask(table["bad"] < 0)
    added = KINDS[study.record.kind].scores(study)
    added |= {
        c.name: loans.portfolio.text(c.name).iloc[loans.test].to_numpy()
        for c in loans.schema.columns
        if c.role == "id" and c.name not in added
    }
    added = {(f"{name}_input" if name in ("row", "bad", "flags") else name): values for name, values in added.items()}
    return pd.concat([table, pd.DataFrame(added)], axis=1)
