"""Warnings about a file's layout and values. No outcome is looked at here."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.sentinels import sentinels
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.files.layout import Layout
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.numbers import spell

_MANY_VALUES = 20


def layout_findings(layout: Layout) -> list[Finding]:
    """What the reader left out, or chose among several."""
    messages = []
    if skipped := [line for line in layout.skipped if line.reason != "blank"]:
        shown = [Message("skipped-line", line=line.line, reason=line.reason) for line in skipped[:8]]
        messages.append(Message("skipped-lines", count=len(skipped), lines=shown))
    if layout.encoding in ("cp1250", "cp1251") and not layout.encoding_is_stated:
        messages.append(Message("guessed-code-page", encoding=layout.encoding))
    if layout.short_lines:
        messages.append(Message("short-lines", count=len(layout.short_lines), lines=layout.short_lines))
    if len(layout.sheets) > 1:
        messages.append(Message("several-sheets", sheet=layout.sheet, sheets=layout.sheets))
    if layout.side_columns:
        messages.append(Message("side-table", columns=layout.side_columns))
    if layout.merged_cells:
        messages.append(Message("merged-cells", count=layout.merged_cells))
    return [Finding.of(message) for message in messages]


def value_findings(column: Column, cells: Cells, values: pd.Series, unreadable: NDArray[np.bool_]) -> list[Finding]:
    """The findings about one column's values. `unreadable` marks its distinct cells that could not be read."""
    findings = []
    if unreadable.any():
        message = Message(
            "unreadable-cells",
            column=column.name,
            count=int(cells.counts[unreadable].sum()),
            cells=cells.distinct[unreadable].tolist(),
            row=int(np.argmax(unreadable[cells.codes])),
        )
        findings.append(Finding.of(message, {"Read it as a category": {"kind": "category"}}))
    if column.kind == "number" and (invalid := int(column.is_invalid(values.to_numpy()).sum())):
        message = Message("outside-valid-range", column=column.name, count=invalid, valid=column.valid_range)
        findings.append(Finding.of(message))
    if column.role not in ("feature", "protected"):
        return findings
    if column.kind == "number":
        findings += _number_findings(column, cells, values)
    if values.head(100).nunique(dropna=False) == 1 and values.nunique(dropna=False) == 1:
        findings.append(Finding.of(Message("constant", column=column.name), {"Leave it out": {"role": "ignore"}}))
    return findings


def _number_findings(column: Column, cells: Cells, values: pd.Series) -> list[Finding]:
    findings = []
    if markers := list(filter(None, column.markers)):
        count = int(cells.counts[cells.among(markers)].sum())
        findings.append(Finding.of(Message("text-markers", column=column.name, count=count, markers=markers)))
    if count := int(cells.counts[cells.numbers.sides == column.negative_side].sum()):
        findings.append(Finding.of(Message("ledger-marks", column=column.name, count=count, side=column.negative_side)))
    if suspects := sentinels(values.to_numpy()):
        count = int(values.isin(list(map(float, suspects))).sum())
        message = Message("sentinel", column=column.name, count=count, codes=suspects)
        findings.append(Finding.of(message, {"Read as blank": {"missing": (*column.missing, *suspects)}}))
    return findings


def misread_numbers(column: Column, cells: Cells) -> list[Finding]:
    """Says so if a column that looks like quantities could not be read as numbers, such as one in two currencies."""
    if column.kind not in ("text", "category") or column.role_is_stated or column.role == "target":
        return []
    sample = cells.distinct[~cells.marked_blank].head(200)
    spelled = [each for each in map(spell, sample) if each]
    has_a_quantity = any(each.unit or np.fmin(each.point, each.comma) % 1 for each in spelled)
    if len(spelled) < max(_MANY_VALUES, len(sample) / 2) or not has_a_quantity:
        return []
    unreadable = ~cells.numbers.readable & ~cells.marked_blank
    if not unreadable.any():
        return []
    count, examples = int(cells.counts[unreadable].sum()), cells.distinct[unreadable].head(5).tolist()
    message = Message("not-read-as-numbers", column=column.name, count=count, cells=examples)
    return [Finding.of(message, {"Read it as numbers": {"kind": "number"}})]
