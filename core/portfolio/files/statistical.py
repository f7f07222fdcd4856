"""SPSS, Stata and SAS files, with their labels."""

import io
import re

import pandas as pd

from creditbench.errors import InputError
from creditbench.extras import STATS
from creditbench.portfolio.files.layout import Layout
from creditbench.portfolio.files.parquet import frame_text, value_text
from creditbench.portfolio.files.refusals import check_limit, check_unpacked, refused_if_damaged

# Each format's first bytes, and pyreadstat's name for it.
_FORMATS = {
    "SPSS": (rb"\$FL[23]", "sav"),
    "Stata": (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "dta"),
    "SAS": (rb"\x00{12}\xc2\xea\x81\x60", "sas7bdat"),
    "SAS transport": (rb"HEADER RECORD\*{7}LIB", "xport"),
}


def format_of(data: bytes) -> str | None:
    """The package that wrote the file, if it is one of these."""
    return next((name for name, (signature, _) in _FORMATS.items() if re.match(signature, data)), None)


def read_statistical(data: bytes, file_format: str, encoding: str | None) -> tuple[list[str], list[pd.Series], Layout]:
    """The columns' names, their cells, and a layout with the labels. A value declared as missing is blank."""
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(
            f"{file_format} files are read with pyreadstat, which a plain install leaves out ({error}). {STATS.remedy}"
        ) from error

    read = getattr(pyreadstat, f"read_{_FORMATS[file_format][1]}")
    advice = "If its text is at fault, name its encoding (--encoding)."
    with refused_if_damaged(f"The {file_format} file cannot be read: {{}}. {advice}"):
        _, declared = read(io.BytesIO(data), metadataonly=True, encoding=encoding)
        check_limit("rows", declared.number_rows or 0)
        check_limit("columns", declared.number_columns)
        check_unpacked((declared.number_rows or 0) * sum(declared.variable_storage_width.values()), len(data))
        table, about = read(io.BytesIO(data), encoding=encoding)
    codes = {}
    for name, meanings in about.variable_value_labels.items():
        # Where only a value or two is labelled, such as the ends of a scale, the column still holds numbers.
        if table[name].dropna().isin(list(meanings)).all():
            codes[name] = {value_text(code): meaning for code, meaning in meanings.items()}
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    return list(table), frame_text(table), Layout(format=file_format, labels=labels, codes=codes)
