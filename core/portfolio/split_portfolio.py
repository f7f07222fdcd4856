"""A portfolio made ready for a study: split, and audited on its training rows."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr

from creditbench.errors import InputError
from creditbench.messages import Message, counted
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.training_rows import audit
from creditbench.portfolio.portfolio import Portfolio, Schema
from creditbench.portfolio.rare_values import shared_texts, stock_levels
from creditbench.portfolio.refused import Refused
from creditbench.portfolio.sample.borrowers import Borrowers
from creditbench.portfolio.sample.partition import Partition, Status
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import UNLABELLED, Outcomes
from creditbench.portfolio.split import Rows, SplitSettings, within_the_window

_FEW_DEFAULTS = 30
_MARKEDLY_FEWER = 0.75
# A set of lookalikes is reported if it has this many rows, and this share of the file.
_MANY_LOOKALIKES, _LOOKALIKE_SHARE = 10, 0.01


@dataclass(frozen=True, eq=False)
class SplitPortfolio:
    """A portfolio with its training and test rows. Without outcomes, every row is scored as a test row."""

    portfolio: Portfolio
    partition: Partition
    refused: Refused | None = None
    """The applicants who were refused, if a run is to infer their outcomes."""
    _shared: dict[str, set[str]] = field(default_factory=dict, init=False, repr=False)
    _public: dict[str, set[str]] = field(default_factory=dict, init=False, repr=False)

    @property
    def schema(self) -> Schema:
        """The portfolio's, with what the audit changed."""
        return self.portfolio.schema

    @property
    def train(self) -> Rows:
        """The row numbers that scorers learn from."""
        return self.partition.train

    @property
    def test(self) -> Rows:
        """The row numbers that scorers are judged on."""
        return self.partition.test

    @property
    def reference(self) -> Rows:
        """The rows that scorers may learn the columns' spread from."""
        return self.partition.reference

    @property
    def training_rate(self) -> float | None:
        """The share of bad loans among the training rows; None without outcomes."""
        if not len(self.train):
            return None
        return float(np.average(self.outcomes(self.train), weights=self.weights(self.train)))

    def features(self, rows: Rows) -> pd.DataFrame:
        """The scored columns of these rows, labelled by row number."""
        return self.portfolio.table[self.schema.feature_names].iloc[rows]

    def shared_levels(self, name: str) -> set[str]:
        """A column's categories that a model may name, because they point to no borrower. Test rows do not count."""
        if name not in self._shared:
            self._shared[name] = shared_texts(self.portfolio.table[name].iloc[self.train]) | self._public_levels(name)
        return self._shared[name]

    def _public_levels(self, name: str) -> set[str]:
        """Those that are no borrower's own, and those that are common only if unlabelled rows are counted too."""
        if name not in self._public:
            values = self.portfolio.table[name]
            with_unlabelled = shared_texts(values.iloc[self.reference]) - shared_texts(values.iloc[self.train])
            self._public[name] = stock_levels(self.schema.column(name), values.dropna().unique()) | with_unlabelled
        return self._public[name]

    def outcomes(self, rows: Rows) -> Outcomes:
        """For these rows: 1 for bad, 0 for good and -1 for unlabelled."""
        return self.portfolio.outcomes[rows]

    def weights(self, rows: Rows) -> NDArray[np.float64] | None:
        """How many loans each of these rows stands for. None means one each."""
        if self.portfolio.weights is None:
            return None
        return self.portfolio.weights[rows]

    def sample(self, rows: Rows, columns: list[str] | None = None) -> Sample:
        """These rows, ready to be learned from. The columns are the scored ones, unless others are named."""
        X = self.portfolio.table[columns or self.schema.feature_names]
        whole = Sample(
            X, self.portfolio.outcomes, self.portfolio.weights, self.partition.groups, self.partition.periods
        )
        codes = {column.name: column.special_codes for column in self.schema.columns if column.special_codes}
        public = {name: self._public_levels(name) for name in X if self.schema.column(name).kind == "category"}
        texts = tuple(name for name in X if self.schema.column(name).kind == "text")
        return replace(whole, special_codes=codes, public_levels=public, texts=texts).take(rows)

    def check_labelled(self) -> None:
        """As `check_usable`, for a study that needs outcomes."""
        if self.schema.target is None:
            raise InputError("No target column is given (--target), and this study needs outcomes.")
        self.check_usable()

    def check_usable(self) -> None:
        """Raise unless there is a column to score and, with a target, both outcomes to learn from."""
        if not self.schema.features:
            raise InputError("No column is left to score. Give at least one the role 'feature' in the dictionary.")
        for finding in self.schema.findings:
            if finding.code == "no-new-borrowers":
                raise InputError(finding.message)
        if self.schema.target and (not len(self.test) or len(np.unique(self.outcomes(self.train))) < 2):
            bad = int((self.portfolio.outcomes == 1).sum())
            raise InputError(
                f"The split leaves {counted(len(self.train), 'training row')} and "
                f"{counted(len(self.test), 'test row')} "
                f"from a book with {counted(bad, 'bad loan')}. Training needs both outcomes, and testing a row."
            )


def split_and_audit(
    portfolio: Portfolio, settings: SplitSettings, partition: Partition | None = None
) -> SplitPortfolio:
    """Split the portfolio, unless a `partition` is given, and audit its training rows."""
    portfolio = within_the_window(portfolio, settings)
    borrowers = Borrowers.of(portfolio, settings.borrower_column)
    partition = partition or Partition.draw(portfolio, settings, borrowers.groups)
    columns, found = audit(portfolio, partition, settings)
    findings = [*portfolio.schema.findings, *found]
    findings += _split_findings(portfolio, settings, borrowers, partition)
    schema = portfolio.schema.replace(columns=columns, findings=findings)
    return SplitPortfolio(replace(portfolio, schema=schema), partition)


def _split_findings(
    portfolio: Portfolio, settings: SplitSettings, borrowers: Borrowers, partition: Partition
) -> list[Finding]:
    messages, train = [], partition.train
    if borrowers.duplicates:
        messages.append(Message("duplicate-rows", rows=borrowers.duplicates))
    if borrowers.most_lookalikes >= max(_MANY_LOOKALIKES, _LOOKALIKE_SHARE * len(partition.status)):
        messages.append(Message("lookalike-rows", rows=borrowers.most_lookalikes))
    if borrowers.repeats:
        messages.append(Message("repeat-borrowers", rows=borrowers.repeats, columns=borrowers.found_by))
    if left_out := len(partition.rows(Status.TRAINING_BORROWER)):
        if len(partition.test):
            messages.append(Message("training-borrowers", rows=left_out))
        else:
            columns = [*filter(None, [settings.borrower_column]), *borrowers.found_by]
            messages.append(Message("no-new-borrowers", rows=left_out, columns=columns))
    if settings.time_column is not None:
        if undated := int((portfolio.outcomes[partition.rows(Status.UNDATED)] != UNLABELLED).sum()):
            messages.append(Message("undated-rows", rows=undated))
        messages += _signs_of_youth(portfolio.outcomes, partition)
    if len(train) and (bad := int(portfolio.outcomes[train].sum())) < _FEW_DEFAULTS:
        messages.append(Message("few-defaults", bad=bad))
    return [Finding.of(message) for message in messages]


def _signs_of_youth(outcomes: Outcomes, partition: Partition) -> list[Message]:
    """Late loans have had less time to default. They then count as good, or are known only if they ended early."""
    earlier, later = outcomes[partition.train], outcomes[partition.rows(Status.TEST, Status.BEYOND_THE_CAP)]
    if not len(earlier) or not len(later):
        return []
    is_clearly_lower = bdtr(int(later.sum()), len(later), earlier.mean()) < 0.025
    if later.mean() < _MARKEDLY_FEWER * earlier.mean() and is_clearly_lower:
        return [Message("young-loans", later=later.mean(), earlier=earlier.mean())]
    open_earlier, open_later = (len(partition.rows(each)) for each in (Status.UNLABELLED, Status.LATER_UNLABELLED))
    known_earlier, known_later = len(earlier) / (len(earlier) + open_earlier), len(later) / (len(later) + open_later)
    if known_later < _MARKEDLY_FEWER * known_earlier:
        return [Message("unfinished-loans", later=known_later, earlier=known_earlier)]
    return []
