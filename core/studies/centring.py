"""Removing an LLM's constant bias without labels."""

import numpy as np

from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.split import Rows
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.study import PlannedStudy

_CENTRING_ROWS = 48


def centring_rows(study: PlannedStudy, prompt: PromptSettings) -> Rows:
    """The rows whose raw PDs show the bias. There are none for a prompt whose PDs stay raw."""
    if not prompt.is_centred or study.default_rate is None:
        return study.loans.train[:0]
    if len(validation := study.loans.partition.validation):
        return study.some_of(validation, _CENTRING_ROWS)
    return study.some_of(study.loans.reference, _CENTRING_ROWS)


def centring_map(study: PlannedStudy, prompt: PromptSettings, rows: Rows, raw_pds: Floats) -> Calibrator | None:
    """What removes the bias, from the raw PDs of `rows`, which hold the centring rows."""
    is_used = np.isin(rows, centring_rows(study, prompt)) & ~np.isnan(raw_pds)
    if not is_used.any() or study.default_rate is None:
        return None
    return Calibrator.centring(raw_pds[is_used], study.default_rate, study.loans.weights(rows[is_used]))
