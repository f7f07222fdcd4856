"""A report's figures, put together. To add a section, give `ReportFigures` a field, and name its function here."""

from datetime import datetime
from typing import Any

from creditbench.lending.report import Note, ReportFigures, Table
from creditbench.lending.version import load_credit_model
from creditbench.store.model_files import read_version
from creditbench.workbench.model import Model
from creditbench.workbench.report import comparison, factors, lending, sample, summary
from creditbench.workbench.report.subject import Parts, Subject

_SECTIONS = {
    "purpose": summary.purpose,
    "results": summary.results,
    "gaps": summary.gaps,
    "limits": summary.limits,
    "data": sample.data,
    "scorers": comparison.scorers,
    "calibration": comparison.calibration,
    "fairness": lending.fairness,
    "points": factors.points,
    "policy": lending.policy,
    "language_models": comparison.language_models,
    "recipe": sample.recipe,
}


def report_figures(subject: Subject) -> ReportFigures:
    """Work out all that the report says of the model and its run."""
    record = subject.study.record
    return ReportFigures(
        name=record.name,
        fitted=f"{datetime.fromtimestamp(record.created):%Y-%m-%d}",
        credit=subject.study.loans.schema.setup.credit,
        review=subject.review,
        ranking=subject.ranking,
        grades=summary.grades(subject),
        roc=comparison.roc(subject),
        reliability=comparison.reliability(subject),
        **{name: _section(parts_of(subject)) for name, parts_of in _SECTIONS.items()},
    )


def _section(parts: Parts) -> list[Note | Table]:
    return [part if isinstance(part, Note | Table) else Note.of(part) for part in parts]


def with_report(model: Model, document: dict[str, Any]) -> dict[str, Any]:
    """Add the report's figures to the `document` of a run's scorer."""
    subject = Subject(model, handed_over=load_credit_model(read_version(document)))
    return document | {"report": report_figures(subject).model_dump(mode="json")}
