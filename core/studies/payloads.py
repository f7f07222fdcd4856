"""What studies store, as typed values."""

from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, Field

from creditbench.estimators.llm import Totals
from creditbench.metrics.calibrators import Calibrator
from creditbench.options import Options
from creditbench.store.runs import Result

# The kind of probe that changes nothing but an applicant's sex.
SEX_SWAP = "sex swapped"
# The key of a run's `WithoutSuspects`.
SUSPECTS = "suspects"
# The key of a run's `WithoutText`.
TEXT_VALUE = "text value"


class Payload(Options):
    """Arrays are stored as arrays, and all other fields as JSON."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    def to_result(self) -> Result:
        """The payload as the store keeps it."""
        arrays = {name: value for name, value in self if isinstance(value, np.ndarray)}
        return Result(arrays, self.model_dump(exclude=set(arrays)))

    @classmethod
    def of(cls, result: Result) -> Self:
        """The reverse of `to_result`."""
        return cls(**result.arrays, **result.facts)


class LLMRecord(Options):
    """How a run's LLM scores came about."""

    totals: Totals
    model: dict[str, str]
    """All that determines its replies."""
    pending: int = 0
    """How many of its test rows it has yet to score."""
    calls_at_once: int | None = None


class PlainScores(Payload):
    """A score for each test row, or NaN. It is all that is stored for a scorer that stands beside an ablation."""

    test: np.ndarray


class DrawnScores(PlainScores):
    """Scores that may cover only a draw of the test rows."""

    drawn: np.ndarray | None = None
    """Marks the test rows that an LLM has been asked about so far. None means all."""

    @property
    def asked(self) -> int:
        """The number of test rows that the scorer was given."""
        return self.test.shape[-1] if self.drawn is None else int(self.drawn.sum())


class ScorerResult(DrawnScores):
    """One scorer's PDs in a run."""

    test_raw: np.ndarray
    """Before the calibrator."""
    train_rows: np.ndarray
    train: np.ndarray
    """For `train_rows`, from fits or a prompt that did not learn from the row."""
    threshold: float
    calibrator: Calibrator | None = None
    is_centred: bool = False
    """The calibrator only moves the PDs to the default rate, and has seen no outcome."""
    warnings: tuple[str, ...] = ()
    params: dict[str, Any] = Field(default_factory=dict)
    """What the fit settled on."""
    tuned: bool = False
    train_auc: float | None = None
    llm: LLMRecord | None = None
    teacher_test: np.ndarray | None = None
    """For the short card: the test rows' PDs from the model that it compresses."""
    fresh_bins_test: np.ndarray | None = None
    """For a card whose bins were given: the test rows' PDs from the card that finds its own."""
    refused: np.ndarray | None = None
    """For each refused applicant, the PD from a fit that did not learn from them, or NaN."""


class CellResult(DrawnScores):
    """One cell of an ablation. `test`, `validation` and `rationales` have a row for each repeat."""

    validation: np.ndarray
    validation_rows: np.ndarray
    totals: Totals
    rationales: list[list[str | None]]


class CurvePoint(DrawnScores):
    """One scorer at one budget of labels: a row of test PDs for each draw, or none and the reason."""

    reason: str | None


class OutsideScores(PlainScores):
    """A column of the file, turned so that higher is riskier. It has a threshold only if it holds probabilities."""

    name: str
    threshold: float | None


class FoldScores(Payload):
    """Cross-validation: for each repeat, each row's PD and the number of the fold that held it out."""

    rows: np.ndarray
    pds: np.ndarray
    folds: np.ndarray


class Sensitivity(Payload):
    """The test rows' PDs from refits with and without some columns."""

    columns: list[str]
    with_them: np.ndarray
    without_them: np.ndarray


class WithoutSuspects(Sensitivity):
    """One scorer's PDs with and without the scored columns that the audit suspects."""

    scorer: str


class WithoutText(Sensitivity):
    """One scorer's raw PDs with and without the texts and the answers about them."""

    scorer: str
    unused: list[str]
    """Those of the columns that it left out of its model."""


class Probes(Payload):
    """An LLM's raw PDs for some test rows, and a row of PDs after each change: its kind, and what was changed."""

    rows: np.ndarray
    before: np.ndarray
    after: np.ndarray
    changes: list[tuple[str, str]]


class TextSwap(Payload):
    """One scorer's raw PDs for some test rows, with the names and gendered words of their texts swapped."""

    columns: list[str]
    """The texts that the scorer reads. If there is none, no row was scored."""
    rows: np.ndarray
    after: np.ndarray


class DraftedMeanings(Payload):
    """What an LLM takes raw names to mean, by column name. A draft is empty where it gave none that is usable."""

    drafts: dict[str, str]


class RationaleTexts(Payload):
    """Rationales for these rows of the portfolio. A text is None where its call failed."""

    rows: np.ndarray
    texts: list[str | None]


class OutputFile(Payload):
    """Where a command was to write its scores, so that resuming it can."""

    path: str
    is_written: bool
