"""The tables of what can be added to a run: cross-validation, a sensitivity study, and probes of its LLM."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.registry import SCORERS
from creditbench.estimators.tuning import FOLDS
from creditbench.explain.replacement import reliance
from creditbench.metrics.estimate import proportion
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import SEX_SWAP, FoldScores, Probes, Sensitivity
from creditbench.studies.results.scores import with_and_without
from creditbench.studies.study import StoredStudy


def cross_validation_table(study: StoredStudy) -> pd.DataFrame:
    """Each cross-validated scorer's AUC over all folds of all repeats."""
    rows = []
    for name in SCORERS:
        if stored := study.read(f"folds/{name}", FoldScores):
            areas = []
            for pds, folds in zip(stored.pds, stored.folds, strict=True):
                for fold in range(FOLDS):
                    held = folds == fold
                    areas.append(Labels.of(study.loans, stored.rows[held]).auc(pds[held]).value)
            found = pd.Series(areas, dtype=float).dropna()
            spread = {"auc_sd": found.std(), "auc_min": found.min(), "auc_max": found.max()}
            rows.append({"scorer": name, "folds": len(found), "auc_mean": found.mean(), **spread})
    return pd.DataFrame(rows)


def sensitivity_table(study: StoredStudy) -> pd.DataFrame:
    """Each refitted scorer's test AUC with and without the chosen columns."""
    rows = []
    for name in SCORERS:
        if stored := study.read(f"sensitivity/{name}", Sensitivity):
            areas = with_and_without(study.test_labels, stored)
            rows.append({"scorer": name, "columns": ", ".join(stored.columns), **areas})
    return pd.DataFrame(rows)


def _probes(study: StoredStudy) -> Probes | None:
    """With the PDs as the run shows them."""
    probes = study.read("probes", Probes)
    if probes and (calibrator := study.llm_result().calibrator):
        return probes.replace(before=calibrator.apply(probes.before), after=calibrator.apply(probes.after))
    return probes


def reliance_table(study: StoredStudy) -> pd.DataFrame:
    """How far the LLM's PDs and AUC move when each column or block is replaced."""
    if not (probes := _probes(study)):
        return pd.DataFrame()
    labels = Labels.of(study.loans, probes.rows)
    return pd.DataFrame(
        {
            "replaced": kind,
            "unit": unit,
            "n": int(np.isfinite(probes.before + after).sum()),
            **reliance(labels.outcomes, probes.before, after, labels.weights),
        }
        for (kind, unit), after in zip(probes.changes, probes.after, strict=True)
        if kind != SEX_SWAP
    )


def sex_swap(study: StoredStudy) -> dict[str, Any] | None:
    """How many decisions change when nothing but the sex does."""
    probes = _probes(study)
    if not probes or probes.changes[-1][0] != SEX_SWAP:
        return None
    pairs = pd.DataFrame({"before": probes.before, "after": probes.after[-1]}).dropna()
    declined = pairs >= study.llm_result().threshold
    flips = int((declined["before"] != declined["after"]).sum())
    moved = (pairs["after"] - pairs["before"]).abs().mean()
    return {"n": len(pairs), "changed": flips, "share": proportion(flips, len(pairs)), "mean_pd_change": moved}
