"""Removing an LLM's constant bias without labels."""

import numpy as np

from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.split import Rows
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.study import Bench

_CENTRING_ROWS = 48


def centring_rows(bench: Bench, prompt: PromptSettings) -> Rows:
    """The rows whose raw PDs show the bias. There are none for a prompt whose PDs stay raw."""
    if not prompt.is_centred or bench.default_rate is None:
        return bench.book.train[:0]
    if len(validation := bench.book.partition.validation):
        return bench.some_of(validation, _CENTRING_ROWS)
    return bench.some_of(bench.book.reference, _CENTRING_ROWS)


def centring_map(bench: Bench, prompt: PromptSettings, rows: Rows, raw_pds: Floats) -> Calibrator | None:
    """What removes the bias, from the raw PDs of `rows`, which hold the centring rows."""
    is_used = np.isin(rows, centring_rows(bench, prompt)) & ~np.isnan(raw_pds)
    if not is_used.any() or bench.default_rate is None:
        return None
    return Calibrator.centring(raw_pds[is_used], bench.default_rate, bench.book.weights(rows[is_used]))
