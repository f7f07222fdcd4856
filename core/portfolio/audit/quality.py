"""Warnings about a file's layout and values. No outcome is looked at here."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.files.layout import Layout
from creditbench.portfolio.values.cells import Cells

_NINES = re.compile(r"9{2,}[6-9]|9[6-9]")
_NEGATIVE_CODE = re.compile(r"-(9+[6-9]|[1789])")


def layout_findings(layout: Layout) -> list[Finding]:
    """What the reader left out, or chose among several."""
    messages = []
    if skipped := [line for line in layout.skipped if line.reason != "blank"]:
        shown = [Message("skipped-line", line=line.line, reason=line.reason) for line in skipped[:8]]
        messages.append(Message("skipped-lines", count=len(skipped), lines=shown))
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
    """About one column. `unreadable` marks its distinct cells that could not be read."""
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
    if column.role not in ("feature", "protected"):
        return findings
    if column.kind == "number" and (suspects := _sentinels(values.to_numpy())):
        count = int(values.isin(list(map(float, suspects))).sum())
        message = Message("sentinel", column=column.name, count=count, codes=suspects)
        findings.append(Finding.of(message, {"Read as blank": {"missing": (*column.missing, *suspects)}}))
    if values.head(100).nunique(dropna=False) == 1 and values.nunique(dropna=False) == 1:
        findings.append(Finding.of(Message("constant", column=column.name), {"Leave it out": {"role": "ignore"}}))
    return findings


def _sentinels(values: NDArray[np.float64]) -> list[str]:
    distinct = np.unique(values[~np.isnan(values)])
    ends = np.unique(np.concatenate([distinct[:4], distinct[-4:]]))
    whole = [f"{value:.0f}" for value in ends if value % 1 == 0]
    high, low = list(filter(_NINES.fullmatch, whole)), list(filter(_NEGATIVE_CODE.fullmatch, whole))
    rest = distinct[~np.isin(distinct, list(map(float, high + low)))]
    if len(rest) < 2:
        return []
    high = [code for code in high if float(code) > (3 if len(code) == 2 else 1.2 if len(code) < 7 else 1) * rest[-1]]
    return [code for code in low if rest[0] >= 0 or float(code) < 5 * rest[0]] + high
