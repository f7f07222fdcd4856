"""Which loans went bad, which did not, and which are not known to have done either."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.options import Options
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.expressions.terms import Term, all_of
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.text import BLANK_MARKERS, find_name, match_key, require_name, words, yes_no_keys
from creditbench.portfolio.values.vocabulary import name_suggests, value_words

Meaning = Literal["default", "refusal"]
BAD, GOOD, UNLABELLED = 1, 0, -1
OUTCOME_NAMES = {BAD: "bad", GOOD: "good", UNLABELLED: "unlabelled"}
Outcomes = NDArray[np.int8]
UNCLEAR_ROWS = ("bad-and-good", "indeterminate-rows", "unlabelled-rows")

CAVEATS: dict[Meaning, str] = {
    "default": "Outcomes exist only for loans that were approved, so this book tells little about "
    "applicants who were refused.",
    "refusal": "The outcome is a past refusal, not a default. A scorer learns to repeat past decisions, "
    "bias included, and its PD is the probability of a refusal.",
}


class OutcomeRule(Options):
    """Bad and good as expressions. A row that is both is bad, and one that is neither is indeterminate."""

    bad_when: str
    good_when: str | None
    is_bad: Term
    is_good: Term

    @classmethod
    def of(cls, bad_when: str, good_when: str | None, scope: Scope) -> "OutcomeRule":
        """Without `good_when`, a row is good where `bad_when` is false."""
        is_bad = scope.condition(bad_when, "the definition of bad")
        if good_when:
            is_good = scope.condition(good_when, "the definition of good")
        else:
            is_good = scope.condition(bad_when, "the definition of bad", wanted=False)
        return cls(bad_when=bad_when, good_when=good_when, is_bad=is_bad, is_good=is_good)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the rule reads."""
        return all_of(self.is_bad, self.is_good).columns()

    def outcomes(self, table: pd.DataFrame) -> Outcomes:
        """For typed rows: 1 for bad, 0 for good and -1 for indeterminate."""
        truths = [evaluate(self.is_bad, table), evaluate(self.is_good, table)]
        return np.select(truths, [BAD, GOOD], UNLABELLED).astype(np.int8)

    def findings(self, table: pd.DataFrame) -> list[Finding]:
        """About rows that are both or neither. Raises if no row is bad, or none is good."""
        outcomes = self.outcomes(table)
        for outcome in (BAD, GOOD):
            if outcome not in outcomes:
                raise InputError(
                    f"With `{self.bad_when}` as the definition of bad, no row is {OUTCOME_NAMES[outcome]}."
                )
        return self.unclear_rows(table)

    def unclear_rows(self, table: pd.DataFrame) -> list[Finding]:
        """Counts those that are both bad and good, and those that are neither."""
        messages = []
        if both := int(evaluate(all_of(self.is_bad, self.is_good), table).sum()):
            messages.append(Message("bad-and-good", rows=both))
        if neither := int((self.outcomes(table) == UNLABELLED).sum()):
            messages.append(Message("indeterminate-rows", rows=neither))
        return [Finding.of(message) for message in messages]


class Target(Options):
    """The outcome column, with the values that count as bad and as good; or else a rule."""

    column: str | None = None
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    meaning: Meaning = "default"
    rule: OutcomeRule | None = None

    @property
    def definition(self) -> Message:
        """What counts as bad and as good, in words."""
        if self.rule is None:
            return Message("target-by-values", name=self.column, bad=self.bad, good=self.good)
        if self.rule.good_when:
            return Message("target-by-two-rules", bad=self.rule.bad_when, good=self.rule.good_when)
        return Message("target-by-rule", bad=self.rule.bad_when)

    def outcomes(self, text: pd.Series) -> Outcomes:
        """For the column's cells: 1 for bad, 0 for good and -1 for any other."""
        cells = Cells(text)
        labels = {match_key(value): GOOD for value in self.good} | {match_key(value): BAD for value in self.bad}
        synonyms = yes_no_keys(labels)
        labels = {synonyms.get(key, key): label for key, label in labels.items()}
        by_cell = [labels.get(synonyms.get(key, key), UNLABELLED) for key in cells.keys]
        return np.array(by_cell, dtype=np.int8)[cells.codes]

    def unclear_rows(self, cells: pd.DataFrame, table: pd.DataFrame, kept: NDArray[np.bool_]) -> list[Finding]:
        """The findings whose codes are `UNCLEAR_ROWS`, counted among the kept rows only."""
        if self.rule:
            return self.rule.unclear_rows(table.loc[kept, self.rule.columns])
        text = cells[self.column]
        return _unlabelled(text[kept & (self.outcomes(text) == UNLABELLED)])


def target_values(text: pd.Series) -> dict[str, int]:
    """Each value that is not blank, in its commonest spelling, with its count; commonest first."""
    tally = text[text != ""].value_counts()
    keys = [match_key(value) for value in tally.index]
    synonyms = yes_no_keys(keys)
    spelling: dict[str, str] = {}
    counts: dict[str, int] = {}
    for key, (value, count) in zip(keys, tally.items(), strict=True):
        shown = spelling.setdefault(synonyms.get(key, key), value)
        counts[shown] = counts.get(shown, 0) + int(count)
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def resolve_target(
    text: pd.Series, bad: tuple[str, ...], good: tuple[str, ...], meaning: Meaning | None
) -> tuple[Target, list[Finding]]:
    """Complete what was stated, or raise where the outcome would be a guess."""
    name = str(text.name)
    counts = target_values(text)
    if len(counts) < 2:
        found = "no values"
        if counts:
            found = f"only one value, {listing(counts)}"
        raise InputError(f"The target {name!r} has {found}. It needs both bad and good outcomes.")
    bad, good = _as_spelled(bad, counts, name), _as_spelled(good, counts, name)
    if both := set(bad) & set(good):
        raise InputError(f"The value {listing(both)} cannot be both bad and good.")
    findings = []
    if not bad and good:
        bad = _the_other_value(counts, good, name, "bad")
    elif not bad:
        bad = guess_bad(name, counts)
        if not bad:
            raise InputError(f"Say which value of {name!r} is bad (--bad). It has {listing(counts, 10)}.")
        findings.append(Finding.of(Message("bad-value-assumed", values=bad, target=name)))
    good = good or _the_other_value(counts, bad, name, "good")
    meaning = meaning or guess_meaning(name)
    target = Target(column=name, bad=bad, good=good, meaning=meaning)
    return target, findings + _unlabelled(text[target.outcomes(text) == UNLABELLED])


def later_outcomes(
    cells: pd.DataFrame, table: pd.DataFrame, trained: Target | None, column: str | None, bad: tuple[str, ...]
) -> tuple[Outcomes, list[Finding]]:
    """A later file's outcomes, which may be written otherwise than in training. `column` and `bad` say how."""
    if trained and trained.rule:
        if not column and set(trained.rule.columns) <= set(table):
            return trained.rule.outcomes(table), []
        trained = None
    if column:
        column = require_name(column, cells, "target column")
    elif trained and trained.column:
        column = find_name(trained.column, cells)
    if column is None or not (counts := target_values(cells[column])):
        return np.full(len(cells), UNLABELLED, np.int8), []
    if bad:
        target, findings = resolve_target(cells[column], bad, (), None)
        return target.outcomes(cells[column]), findings
    values = pd.Series(list(counts), dtype="str")
    as_trained = np.full(len(values), UNLABELLED)
    if trained:
        as_trained = trained.outcomes(values)
    unknown = values[(as_trained == UNLABELLED) & ~values.map(match_key).isin(BLANK_MARKERS)]
    is_recoded = len(unknown) and (len(unknown) == len(values) or set(values.map(match_key)) == {"0", "1"})
    if trained and not is_recoded:
        return trained.outcomes(cells[column]), _left_out(column, {value: counts[value] for value in unknown})
    target, findings = resolve_target(cells[column], (), (), None)
    if ((as_trained != UNLABELLED) & (as_trained != target.outcomes(values))).any():
        raise InputError(f"{column!r} has {listing(counts)} here, unlike in training. Say which value is bad (--bad).")
    return target.outcomes(cells[column]), findings


def _unlabelled(text: pd.Series) -> list[Finding]:
    """For the target's cells that are neither bad nor good."""
    counts = target_values(text)
    if blanks := int((text == "").sum()):
        counts["(blank)"] = blanks
    return _left_out(str(text.name), counts)


def _left_out(name: str, counts: dict[str, int]) -> list[Finding]:
    if not counts:
        return []
    values = [Message("value-with-count", value=value, count=count) for value, count in counts.items()]
    return [Finding.of(Message("unlabelled-rows", rows=sum(counts.values()), target=name, values=values[:8]))]


def _as_spelled(values: tuple[str, ...], counts: dict[str, int], name: str) -> tuple[str, ...]:
    synonyms = yes_no_keys(map(match_key, counts))
    spelled = {synonyms.get(match_key(value), match_key(value)): value for value in counts}
    keys = {value: synonyms.get(match_key(value), match_key(value)) for value in values}
    if absent := [value for value, key in keys.items() if key not in spelled]:
        raise InputError(f"The target {name!r} has no value {listing(absent)}. It has {listing(counts, 10)}.")
    return tuple(dict.fromkeys(spelled[key] for key in keys.values()))


def _the_other_value(counts: dict[str, int], given: tuple[str, ...], name: str, side: str) -> tuple[str, ...]:
    others = [value for value in counts if value not in given]
    named = [value for value in others if match_key(value) not in BLANK_MARKERS]
    others = named or [value for value in others if match_key(value) in ("-", "none")]
    if not others:
        raise InputError(f"The target {name!r} has only one kind of value: none is left to be {side}.")
    strays = sum(counts[value] for value in others[1:])
    if strays > max(1, 0.01 * sum(counts.values())) or strays * 5 > counts[others[0]]:
        raise InputError(
            f"The target {name!r} has several other values: {listing(others, 10)}. Say which are {side} "
            f"(--{side}); the rest stay unlabelled."
        )
    return (others[0],)


def guess_bad(name: str, counts: dict[str, int]) -> tuple[str, ...]:
    """The bad value where the words leave little doubt, else nothing."""
    if worded := [value for value in counts if words(value) in value_words("bad")]:
        return tuple(worded)
    keys = {match_key(value): value for value in counts}
    synonyms = yes_no_keys(keys)
    yes_is_bad = name_suggests(name, "bad_outcome", "refusal")
    yes_is_good = name_suggests(name, "good_outcome", "approval")
    negated = {"not", "no", "non"} & set(words(name).split())
    if negated or (yes_is_bad and yes_is_good) or not (yes_is_bad or yes_is_good or "1" in keys):
        return ()
    return tuple(value for key, value in keys.items() if synonyms.get(key) == ("no" if yes_is_good else "yes"))


def guess_meaning(name: str) -> Meaning:
    """A refusal if the column's name speaks of a decision, and else a default."""
    if name_suggests(name, "approval", "refusal"):
        return "refusal"
    return "default"


def guess_target(cells: pd.DataFrame) -> str | None:
    """A first suggestion for the screen, which the analyst confirms."""
    for topics in (("bad_outcome",), ("approval", "refusal", "good_outcome"), ("outcome",)):
        for name in cells:
            is_named = name_suggests(name, *topics) and not name_suggests(name, "protected")
            if is_named and 2 <= cells[name].head(5000).nunique() <= 10:
                return name
    return None
