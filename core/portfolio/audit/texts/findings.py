"""What the audit says of a text that is scored or asked about."""

from collections.abc import Iterable

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.leakage import audit_presence
from creditbench.portfolio.audit.texts.leaks import leak_evidence
from creditbench.portfolio.audit.texts.notes import Notes
from creditbench.portfolio.audit.texts.revealing import revelations
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.split import Rows

# The codes of the findings that whoever lends by the text must know.
TEXT_CAUTIONS = ("text-leak", "text-reveals")


def texts_behind(scored: Iterable[Column]) -> list[str]:
    """The texts that these columns are, or hold answers about."""
    return list(dict.fromkeys(column.text_source for column in scored if column.text_source))


def audit_text(column: Column, portfolio: Portfolio, rows: Rows) -> list[Finding]:
    """Audit the text on these rows, which are one for each borrower, in a random order."""
    name, texts = column.name, portfolio.table[column.name].iloc[rows]
    notes, findings = Notes(texts), []
    evidence = leak_evidence(notes, portfolio.outcomes[notes.rows] == 1)
    presence, blanks = audit_presence(column, texts, portfolio.outcomes[rows])
    if presence:
        evidence.append(presence)
    if evidence:
        remedy = {"Treat as outcome-adjacent": {"role": "outcome-adjacent"}}
        findings.append(Finding.of(Message("text-leak", column=name, evidence=evidence), remedy, is_suspect=True))
    else:
        findings += blanks
    for attribute, evidence in revelations(notes, portfolio):
        message = Message("text-reveals", column=name, attribute=attribute, evidence=evidence)
        findings.append(Finding.of(message, {"Leave it out": {"role": "ignore"}}))
    return findings
