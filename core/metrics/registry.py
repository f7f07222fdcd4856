"""Every resampled figure by name. One that is listed here appears in each summary, with its interval."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from creditbench.metrics import figures
from creditbench.metrics.estimate import Floats


class Metric(NamedTuple):
    """How a figure is computed, and what it needs."""

    compute: Callable[[figures.Resamples], Floats]
    needs_pds: bool = True
    """If not, it applies to any score that ranks."""
    is_inflated: bool = False
    """Sampling inflates a maximum or an absolute gap, so the interval is corrected for that."""


METRICS = {
    "ks": Metric(figures.ks, needs_pds=False, is_inflated=True),
    "average_precision": Metric(figures.average_precision, needs_pds=False),
    "brier": Metric(figures.brier),
    "log_loss": Metric(figures.log_loss),
    "ece": Metric(partial(figures.ece, binning="width"), is_inflated=True),
    "ece_equal_count": Metric(partial(figures.ece, binning="count"), is_inflated=True),
    "f1": Metric(figures.f1),
    "macro_f1": Metric(figures.macro_f1),
    "weighted_f1": Metric(figures.weighted_f1),
}
