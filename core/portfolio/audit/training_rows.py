"""The audit of a portfolio's training rows: first each column alone, and then each beside the others."""

import numpy as np

from creditbench.messages import Message
from creditbench.portfolio.audit.combinations import telling_combination
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.leakage import audit_column, left_out, possible_leak
from creditbench.portfolio.audit.observed import Observed
from creditbench.portfolio.audit.shares import Wholes, tracks_repayment
from creditbench.portfolio.audit.stand_ins import StandIn, as_sources, is_only_a_scale, stand_in
from creditbench.portfolio.audit.texts.findings import audit_text, texts_behind
from creditbench.portfolio.audit.timing import follows_the_loan, own_date, tracks_age
from creditbench.portfolio.derived import with_inherited_roles
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.partition import Partition
from creditbench.portfolio.split import Rows, SplitSettings, stratified_sample
from creditbench.portfolio.values.vocabulary import name_suggests

_MOST_ROWS_AUDITED = 50_000
_MOST_COMPARED_OF_EACH_OUTCOME = 2_500
_MOST_COMBINATIONS = 5
# The strictest first.
_LEFT_OUT = ("outcome-adjacent", "protected", "ignore")


def audit(portfolio: Portfolio, partition: Partition, settings: SplitSettings) -> tuple[list[Column], list[Finding]]:
    """The columns with their final roles, and what was found. No test row is looked at."""
    found = _Audit(portfolio, partition, settings.seed)
    found.check_texts(portfolio, partition, settings.seed)
    found.compare_with_the_left_out()
    found.check_timing(settings.time_column and portfolio.schema.column(settings.time_column).name)
    if len(partition.train):
        found.check_repayment()
    found.spread_suspicion()
    if len(partition.train):
        found.check_combinations()
    found.suspect_the_derived()
    return list(found.columns.values()), [finding for own in found.findings.values() for finding in own]


def _one_for_each_borrower(partition: Partition, seed: int) -> Rows:
    """Training rows in a random order. Within one borrower's rows, any column determines any other."""
    rows = np.random.default_rng(seed).permutation(partition.train if len(partition.train) else partition.reference)
    return rows[np.sort(np.unique(partition.groups[rows], return_index=True)[1])]


def _rows_to_compare(portfolio: Portfolio, partition: Partition, seed: int) -> Rows:
    rows = _one_for_each_borrower(partition, seed)
    outcomes = portfolio.outcomes[rows]
    return np.concatenate([rows[outcomes == each][:_MOST_COMPARED_OF_EACH_OUTCOME] for each in (-1, 0, 1)])


class _Audit:
    """The columns and their findings, by name. Each check passes over what an earlier one has found."""

    def __init__(self, portfolio: Portfolio, partition: Partition, seed: int) -> None:
        self.includes_protected = portfolio.schema.setup.include_protected
        self.columns: dict[str, Column] = {}
        self.findings: dict[str, list[Finding]] = {}
        rows = stratified_sample(partition.train, portfolio.outcomes, _MOST_ROWS_AUDITED, seed)
        for column in portfolio.schema.columns:
            audited = audit_column(column, portfolio.table[column.name].iloc[rows], portfolio.outcomes[rows])
            self.columns[column.name], self.findings[column.name] = audited
        self._inherit_roles()
        rows = _rows_to_compare(portfolio, partition, seed)
        self.outcomes = portfolio.outcomes[rows]
        comparable = [c for c in self.columns.values() if c.kind != "text" and c.role not in ("id", "target")]
        observed = (Observed.of(column, portfolio.table[column.name].iloc[rows]) for column in comparable)
        self.observed = [each for each in observed if each.varies]
        self.wholes = Wholes(self._scored())

    def _inherit_roles(self) -> None:
        self.columns = {column.name: column for column in with_inherited_roles(self.columns.values())}

    def _scored(self) -> list[Observed]:
        return [each for each in self.observed if self.columns[each.name].role == "feature"]

    def _is_suspect(self, name: str) -> bool:
        return any(finding.is_suspect for finding in self.findings[name])

    def _unsuspected(self) -> list[Observed]:
        return [each for each in self._scored() if not self._is_suspect(each.name)]

    def _suspect(self, name: str, evidence: Message | None) -> None:
        if evidence:
            self.findings[name].append(possible_leak(name, evidence))

    def check_texts(self, portfolio: Portfolio, partition: Partition, seed: int) -> None:
        """Look for the phrases that give away the outcome or a protected attribute."""
        for name in texts_behind(portfolio.schema.features):
            self.findings[name] += audit_text(self.columns[name], portfolio, _one_for_each_borrower(partition, seed))

    def compare_with_the_left_out(self) -> None:
        """A recode takes its source's role. A column that nearly determines one is scored, with a warning."""
        unscored = [each for each in self.observed if _is_left_out_for_cause(each.column)]
        unscored = [each for each in unscored if not is_only_a_scale(each, self._scored())]
        sources = as_sources(sorted(unscored, key=lambda each: _LEFT_OUT.index(each.column.role)), self.wholes)
        warnings = {}
        for each in self._scored():
            if not (like := stand_in(each, sources, self.wholes)):
                continue
            source = like.source.column
            # The analyst may have left a column out only because the file has it twice.
            is_by_choice = source.role == "ignore"
            if like.is_recode and not each.column.role_is_stated and not is_by_choice:
                reason = Message("role-recode", source=source.name, role=source.role)
                self.columns[each.name] = each.column.replace(role=source.role, reason=str(reason))
                self.findings[each.name] = [left_out(self.columns[each.name])]
            elif not (source.role == "protected" and self.includes_protected):
                warnings[each.name] = _stands_in(each.name, like)
        self._inherit_roles()
        for name, warning in warnings.items():
            if self.columns[name].role == "feature":
                self.findings[name].append(warning)

    def check_timing(self, time_column: str | None) -> None:
        """Compare each column with the loan's own date, if the file has one."""
        if not (own := own_date(self.observed, time_column)):
            return
        for each in self.observed:
            if message := follows_the_loan(each, own):
                self.findings[each.name].append(Finding.of(message, is_suspect=True))
        for each in self._unsuspected():
            self._suspect(each.name, tracks_age(each, own, self.wholes))

    def check_repayment(self) -> None:
        """Compare each column with the loan's amount and term."""
        for each in self._unsuspected():
            self._suspect(each.name, tracks_repayment(each, self.wholes, self.outcomes))

    def spread_suspicion(self) -> None:
        """Suspect the columns that recode or nearly determine a suspect one."""
        suspects = [each for each in self.observed if self._is_suspect(each.name) and not each.column.sources]
        sources = as_sources(suspects, self.wholes)
        for each in self._unsuspected():
            if like := stand_in(each, sources, self.wholes):
                self._suspect(each.name, Message("like-a-suspect", evidence=like.evidence))

    def check_combinations(self) -> None:
        """Of the columns that give the outcome away together, the loan's amount is not the one to blame."""
        for _ in range(_MOST_COMBINATIONS):
            if not (found := telling_combination(self._unsuspected(), self.outcomes)):
                return
            sizes = [*self.wholes.round, *(whole for each in found.members for whole in self.wholes.of(each))]
            for each in [member for member in found.members if member not in sizes] or found.members:
                others = [member.name for member in found.members if member is not each]
                self._suspect(each.name, Message("lifts-together", others=others, auc=found.auc, alone=found.alone))

    def suspect_the_derived(self) -> None:
        """A column that is worked out from a suspect one carries whatever that one gives away."""
        for name, column in self.columns.items():
            source = next(filter(self._is_suspect, column.origins), None)
            if source and column.role == "feature" and not self._is_suspect(name):
                self._suspect(name, Message("like-a-suspect", evidence=Message("made-from", source=source)))


def _is_left_out_for_cause(column: Column) -> bool:
    """Not so free text, which may well tell a loan's purpose, nor a derived column, which is like its own sources."""
    if column.role == "ignore":
        is_for_cause = column.role_is_stated or name_suggests(column.name, "postcode")
    else:
        is_for_cause = column.role in _LEFT_OUT
    return is_for_cause and not column.origins


def _stands_in(name: str, like: StandIn) -> Finding:
    source = like.source.column
    message = Message("stand-in", column=name, evidence=like.evidence, role=source.role, reason=source.reason)
    return Finding.of(message, {"Give it that role too": {"role": source.role}}, is_suspect=True)
