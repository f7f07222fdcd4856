"""What the audit found, as it holds for one study, which may have dropped some of the book's columns."""

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.studies.study import PlannedStudy


def dropped_columns(study: PlannedStudy) -> list[str]:
    """The book's features that none of the study's scorers sees."""
    scored = set(study.columns)
    return [name for name in study.loans.schema.feature_names if name not in scored]


def audit_messages(study: PlannedStudy) -> list[str]:
    """The book's findings, less any warning that a dropped column is scored."""
    dropped, messages = dropped_columns(study), []
    for finding in study.loans.schema.findings:
        if finding.code == "unchecked-names" and dropped:
            if scored := [name for name in finding.params.get("columns", []) if name not in dropped]:
                messages.append(str(Message("unchecked-names", columns=scored)))
        elif finding.column not in dropped or not _is_against_scoring(finding):
            messages.append(finding.message)
    return messages


def _is_against_scoring(finding: Finding) -> bool:
    return any(remedy.get("role", "feature") != "feature" for remedy in finding.remedies.values())
