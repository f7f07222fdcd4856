"""What the audit found, as it holds for one study, which may have dropped some of the book's columns."""

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.portfolio import Schema


def audit_messages(schema: Schema, dropped: list[str]) -> list[str]:
    """The book's findings, less any warning that a dropped column is scored."""
    messages = []
    for finding in schema.findings:
        if finding.code == "unchecked-names" and dropped:
            if scored := [name for name in finding.params.get("columns", []) if name not in dropped]:
                messages.append(str(Message("unchecked-names", columns=scored)))
        elif finding.column not in dropped or not _is_against_scoring(finding):
            messages.append(finding.message)
    return messages


def _is_against_scoring(finding: Finding) -> bool:
    return any(remedy.get("role", "feature") != "feature" for remedy in finding.remedies.values())
