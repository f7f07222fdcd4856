"""Warnings about a file's layout and values. No outcome is looked at here."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.files.reader import Layout
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.text import counted, listing

_NINES = re.compile(r"9{2,}[6-9]|9[6-9]")
_NEGATIVE_CODE = re.compile(r"-(9+[6-9]|[1789])")


def layout_findings(layout: Layout) -> list[Finding]:
    findings = []
    if skipped := [line for line in layout.skipped if line.reason != "blank"]:
        shown = "; ".join(f"line {line.line} ({line.reason})" for line in skipped[:8])
        findings.append(Finding(code="skipped-lines", message=f"Skipped {counted(len(skipped), 'line')}: {shown}."))
    if layout.short_lines:
        message = (
            f"Fewer fields than the header on {counted(len(layout.short_lines), 'line')} "
            f"({listing(layout.short_lines)}). The last columns were read as blank there."
        )
        findings.append(Finding(code="short-lines", message=message))
    if len(layout.sheets) > 1:
        message = f"Read the sheet {layout.sheet!r}. The workbook has {listing(layout.sheets, 10)} (--sheet)."
        findings.append(Finding(code="several-sheets", message=message))
    return findings


def value_findings(column: Column, cells: Cells, values: pd.Series, unreadable: NDArray[np.bool_]) -> list[Finding]:
    findings = []
    name = column.name
    if unreadable.any():
        count, first_row = int(cells.counts[unreadable].sum()), int(np.argmax(unreadable[cells.codes]))
        message = (
            f"{name!r} has {counted(count, 'unreadable cell')}, read as blank: "
            f"{listing(cells.distinct[unreadable])} (first in row {first_row})."
        )
        remedies = {"Read it as a category": {"kind": "category"}}
        findings.append(Finding(code="unreadable-cells", column=name, message=message, remedies=remedies))
    if column.role not in ("feature", "protected"):
        return findings
    if column.kind == "number" and (suspects := _sentinels(values.to_numpy())):
        message = (
            f"{name!r} has {counted(int(values.isin(list(map(float, suspects))).sum()), 'value')} of "
            f'{" or ".join(suspects)}, apart from the rest: a suspected sentinel for "not known". It is '
            "scored as a number unless the dictionary lists it as missing."
        )
        blank = {"Read as blank": {"missing": (*column.missing, *suspects)}}
        findings.append(Finding(code="sentinel", column=name, message=message, remedies=blank))
    if values.head(100).nunique(dropna=False) == 1 and values.nunique(dropna=False) == 1:
        message = f"{name!r} is constant, so it tells nothing."
        findings.append(Finding(code="constant", column=name, message=message, remedies=LEAVE_OUT))
    return findings


LEAVE_OUT = {"Leave it out": {"role": "ignore"}}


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
