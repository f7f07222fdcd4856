"""Scoring new applicants, and logging what was decided."""

import numpy as np
import pandas as pd

from creditbench.lending.applicants import Applicants
from creditbench.lending.policy import Policy, corrected
from creditbench.lending.reasons import REASON_COLUMNS, reasons
from creditbench.messages import counted
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.values.cells import Cells
from creditbench.studies.models import check_same_llm, credit_model
from creditbench.studies.study import Study

NO_SCORE, NO_REASONS = "no score", "no reasons, because an LLM call failed"
_ROWS_AT_A_TIME = 50_000
_RESULT_COLUMNS = ["pd", "decision", "flags", *REASON_COLUMNS]


def features_of(study: Study, applicants: Applicants) -> pd.DataFrame:
    return applicants.portfolio.table[study.book.schema.feature_names]


def new_pds(study: Study, scorer: str, X: pd.DataFrame) -> Floats:
    """Calibrated as in the run, before any policy's correction."""
    model = credit_model(study, scorer)
    if scorer == "llm":
        check_same_llm(study)
    return np.concatenate(
        [model.pds(X.iloc[start : start + _ROWS_AT_A_TIME]) for start in range(0, len(X), _ROWS_AT_A_TIME)]
    )


def decide(
    study: Study, scorer: str, applicants: Applicants, policy: Policy, with_reasons: bool = True
) -> pd.DataFrame:
    """The input's rows and columns, followed by the results. The batch is logged."""
    X = features_of(study, applicants)
    pds = corrected(study, scorer, policy, new_pds(study, scorer, X))
    flags = _with_flag(applicants.flags, np.isnan(pds), NO_SCORE)
    owed = X[(policy.decide(pds, (flags != "").to_numpy()) != "approve") & ~np.isnan(pds) & with_reasons]
    parts = []
    for start in range(0, max(len(owed), 1), _ROWS_AT_A_TIME // 25):
        study.progress("Finding reasons", start, len(owed))
        parts.append(reasons(study, credit_model(study, scorer), owed.iloc[start : start + _ROWS_AT_A_TIME // 25]))
    given = pd.concat(parts).reindex(X.index, fill_value="")
    # Nobody is declined on reasons that a failed call left incomplete.
    flags = _with_flag(flags, given.isna().any(axis=1).to_numpy(), NO_REASONS)
    results = pd.DataFrame({"pd": pds, "decision": policy.decide(pds, (flags != "").to_numpy()), "flags": flags})
    table = pd.concat([_inputs(applicants), results, given.fillna("")], axis=1)
    study.store.lending.log(study.id, scorer, applicants.portfolio.name, policy, table)
    return table


def _with_flag(flags: pd.Series, rows: np.ndarray, flag: str) -> pd.Series:
    return flags.mask(rows, (flags + f"; {flag}").str.removeprefix("; "))


def failed_calls(decided: pd.DataFrame) -> list[str]:
    """A warning, if failed LLM calls left any of these applicants without a score or without reasons."""
    unscored, unexplained = (int(decided["flags"].str.endswith(flag).sum()) for flag in (NO_SCORE, NO_REASONS))
    if not unscored and not unexplained:
        return []
    return [
        f"LLM calls failed, so {counted(unscored, 'applicant')} got no score and {unexplained:,} no reasons. They are "
        "referred. Score the file again to resume: only the failed calls are made."
    ]


def _inputs(applicants: Applicants) -> pd.DataFrame:
    """The cells as they came, except that decimal commas become points."""
    cells = applicants.portfolio.cells.copy()
    for column in applicants.portfolio.schema.columns:
        name = applicants.file_names[column.name]
        if column.kind == "number" and column.decimal == ",":
            rewrite = cells[name].str.contains("[.,]") & Cells(cells[name]).read(column)[0].notna()
            cells[name] = cells[name].mask(
                rewrite, cells[name].str.replace(r"\.(\d{3})", r"\1", regex=True).str.replace(",", ".")
            )
    renamed = {}
    for name in cells.columns.intersection(_RESULT_COLUMNS):
        renamed[name] = f"{name}_input"
        while renamed[name] in cells:
            renamed[name] += "_input"
    return cells.rename(columns=renamed)


def decision_log(study: Study) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "batch": batch["id"],
            "time": pd.Timestamp(batch["created"], unit="s", tz="UTC").floor("s"),
            "source": batch["source"],
            "scorer": batch["scorer"],
            "n": batch["rows"],
            "cutoff": batch["policy"]["cutoff"],
            "refer_band": batch["policy"]["refer_band"],
            "true_default_rate": batch["policy"]["true_default_rate"],
        }
        for batch in study.store.lending.batches(study.id)
    )


def results_first(table: pd.DataFrame) -> pd.DataFrame:
    """For a screen, where the last columns are out of sight."""
    first, *inputs = table.columns.drop(_RESULT_COLUMNS)
    return table[[first, *_RESULT_COLUMNS, *inputs]].round({"pd": 4})
