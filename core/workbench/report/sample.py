"""The report's sections on the data, and on how to repeat the run."""

import json

import pandas as pd

from creditbench.lending import review
from creditbench.lending.report import Note, Table
from creditbench.lending.small_groups import without_small_figures
from creditbench.llm.settings import without_folder
from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.profile import column_summaries
from creditbench.portfolio.sample.waterfall import vintages, waterfall
from creditbench.studies.baseline import design_without_borrowers
from creditbench.studies.results.warnings import audit_messages
from creditbench.studies.study import StoredStudy
from creditbench.workbench.report.subject import Parts, Subject


def data(subject: Subject) -> Parts:
    """From the file to the sample, with its columns and what the audit found."""
    study = subject.study
    loans, schema, setup = study.loans, study.loans.schema, study.loans.schema.setup
    protected = "so are protected ones" if setup.include_protected else "protected ones are only audited"
    yield (
        f"Columns with the role feature are scored, and {protected}. Duplicates and one borrower's loans stay on one "
        "side of the split. Encoders, examples, hints, calibrators and cut-offs come from training rows only."
    )
    if setup.weight_column:
        yield f"Each row counts for as many loans as {setup.weight_column!r} says, in every fit, rate and figure."
    exclusions = design_without_borrowers(loans.portfolio).exclude
    withheld = dict.fromkeys(setup.exclude.keys() - exclusions.keys(), str(Message("exclusion-withheld")))
    steps = waterfall(loans)
    yield Table.of("From the file to the sample", steps.assign(step=steps["step"].replace(withheld)))
    yield Table.of("Exclusions", pd.DataFrame(exclusions.items(), columns=["exclusion", "applies_when"]))
    by_vintage = vintages(loans, schema.time_column(study.settings.split.time_column))
    yield Table.of("Vintages", without_small_figures(by_vintage, "n", "bad", "default_rate"))
    yield Table.of("Derived columns", pd.DataFrame(setup.derive.items(), columns=["derived_column", "worked_out_as"]))
    columns = pd.DataFrame(column_summaries(loans.portfolio))
    is_dropped = columns["name"].isin(study.dropped_columns)
    columns.loc[is_dropped, ["role", "reason"]] = ["dropped", "the analyst left it out of this run"]
    yield Table.of("Columns", columns, "name", "label", "kind", "role", "missing", "reason")
    findings = audit_messages(schema.replace(findings=list(map(_unquoted, schema.findings))), study.dropped_columns)
    yield Table.of("What the audit found", pd.DataFrame({"finding": findings}))


def _unquoted(finding: Finding) -> Finding:
    """A finding that quotes cells has a second wording, which does not."""
    unquoted = {
        "unreadable-cells": Message("unquoted-unreadable-cells", column=finding.column),
        "text-markers": Message("unquoted-text-markers", column=finding.column),
        "not-read-as-numbers": Message("unquoted-not-read-as-numbers", column=finding.column),
        "ambiguous-number": Message("unquoted-ambiguous-number", column=finding.column),
        "ambiguous-date": Message("unquoted-ambiguous-date", column=finding.column),
        "unlabelled-rows": Message("unquoted-unlabelled-rows"),
        "absent-value": Message("unquoted-absent-value"),
        "stored-slip": Message("unquoted-stored-slip"),
    }
    return finding.replace(message=str(unquoted.get(finding.code, finding.message)))


def recipe(subject: Subject) -> Parts:
    """The rules of the checks, and the facts from which the run can be repeated."""
    yield review.RULES
    yield (
        f"With the same store, `creditbench refit {subject.study.id}` repeats the run. Elsewhere, it takes the same "
        "file, the dictionary that the app's Data page downloads, the exclusions, and these facts:"
    )
    for name, value in _facts(subject.study, subject.is_handed_over).items():
        yield Note.of(f"{name}: {json.dumps(value, ensure_ascii=False)}", "code")


def _facts(study: StoredStudy, is_handed_over: bool) -> dict[str, object]:
    layout, setup = study.loans.portfolio.layout, study.loans.schema.setup
    settings = study.settings.replace(llm=study.settings.llm.replace(model=without_folder(study.settings.llm.model)))
    # A stored run may hold the key itself in place of its variable's name, and a gateway's address may hold a token.
    private = {"api_key_env", "base_url"} if is_handed_over else {"api_key_env"}
    models = [
        {name: value for name, value in used.items() if name not in private} | {"model": without_folder(used["model"])}
        for used in study.record.usage.get("models", [])
    ]
    return {
        "Data fingerprint": study.record.portfolio_id,
        "File layout": layout.model_dump(exclude={"skipped", "short_lines", "labels", "codes"}, exclude_none=True),
        "Stated about the file": setup.model_dump(exclude={"dictionary", "exclude"}, exclude_defaults=True),
        "Settings": settings.model_dump(exclude={"llm": private, "bins": True}, exclude_none=True),
        "Language model": models or "none",
        "Versions": study.record.versions,
    }
