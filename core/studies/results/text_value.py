"""What a run's texts add to its other columns."""

from dataclasses import dataclass

from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import WithoutText
from creditbench.studies.results.wording import in_sentence


@dataclass(frozen=True)
class TextValue:
    """One scorer's AUC on the same `n` test rows, with and without the `columns` that come from text."""

    scorer: str
    columns: list[str]
    unused: list[str]
    """Those of the `columns` that the scorer left out of its model."""
    n: int
    auc_with: Estimate
    auc_without: Estimate
    added_auc: Estimate

    @classmethod
    def of(cls, labels: Labels, refit: WithoutText) -> "TextValue":
        """From the test rows' outcomes and the stored PDs."""
        test = labels.delong(refit.with_them, refit.without_them)
        areas = labels.auc(refit.with_them), labels.auc(refit.without_them)
        return cls(refit.scorer, refit.columns, refit.unused, test.n, *areas, test.difference)

    @property
    def verdict(self) -> Message:
        """It claims a gain, or a cost, only where the interval lies clear of zero."""
        scorer = in_sentence(self.scorer)
        if self.added_auc.value is None:
            return Message("text-unmeasured", reason=self.added_auc.reason)
        if self.unused == self.columns:
            return Message("text-unused", scorer=scorer, columns=self.columns)
        if self.added_auc.above(0):
            finding = Message("text-adds")
        elif self.added_auc.below(0):
            finding = Message("text-costs")
        else:
            finding = Message("text-adds-nothing")
        used = [name for name in self.columns if name not in self.unused]
        areas = {"auc_with": self.auc_with.value, "auc_without": self.auc_without.value, "added": self.added_auc}
        return paragraph([finding, Message("with-and-without-text", n=self.n, scorer=scorer, columns=used, **areas)])
