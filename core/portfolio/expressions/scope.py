"""The columns that expressions may name, and the way from an expression's text to its term."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions.terms import Term


@dataclass(frozen=True)
class Scope:
    """`levels` holds each category column's values. `warnings` gathers the values that no row has."""

    columns: Sequence[Column]
    levels: Mapping[str, Sequence[str]]
    warnings: list[Message] = field(default_factory=list)
    stored: Collection[str] = ()
    """Expressions that a store holds already. A slip in one is a warning, so that it can be opened and corrected."""

    @classmethod
    def of(
        cls,
        columns: Sequence[Column],
        table: pd.DataFrame,
        warnings: list[Message] | None = None,
        stored: Collection[str] = (),
    ) -> "Scope":
        """The scope of these columns, with the categories that the table has."""
        levels = {c.name: table[c.name].cat.categories.tolist() for c in columns if c.kind == "category"}
        return cls(columns, levels, [] if warnings is None else warnings, stored)

    def value(self, text: str, purpose: str) -> Term:
        """A number or a text for each row. `purpose` names the expression in a message, such as "the rule 'age'"."""
        return self._checked(text, purpose, None)

    def condition(self, text: str, purpose: str, wanted: bool = True) -> Term:
        """Where the expression is true or, if not `wanted`, where it is false. With a blank it may be neither."""
        return self._checked(text, purpose, wanted)

    def named_condition(self, name: str, text: str, purpose: str) -> Term:
        """The `condition` of `NAME=CONDITION`. Raises if the two together are one condition, which lacks its name."""
        from creditbench.portfolio.expressions.slips import starts_with_a_value

        whole = f"{name}={text.removeprefix('=')}"
        is_one_condition = text != name and Scope(self.columns, self.levels)._is_a_condition(whole)
        if is_one_condition and (text.startswith("=") or starts_with_a_value(text, self._by_name)):
            self._refuse(text, f"`{whole[:200]}` has no reason. Put one first, as in `Your reason={whole[:200]}`.")
        term = self.condition(text, purpose)
        if not term.columns():
            self._refuse(text, f"In {purpose}, `{text[:200]}`: it uses no column. Put names in double quotes.")
        return term

    def as_trained(self, text: str, purpose: str, stored: Term | None, wanted: bool | None = None) -> Term:
        """The term that a stored model was trained on, from its text alone. `stored` only tells which release's it is.

        A slip is let pass, since the model has learned from its values.
        """
        term = self._term(text, purpose, wanted)
        if term != stored and (earlier := self._term(text, purpose, wanted, as_in_release_2=True)) == stored:
            return earlier
        return term

    def _is_a_condition(self, text: str) -> bool:
        try:
            return bool(self.condition(text, "").columns())
        except InputError:
            return False

    @property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def _checked(self, text: str, purpose: str, wanted: bool | None) -> Term:
        from creditbench.portfolio.expressions.slips import Slips

        term = self._term(text, purpose, wanted)
        try:
            Slips(self._by_name).check(text, is_a_condition=wanted is not None)
        except InputError as error:
            self._refuse(text, f"In {purpose}, `{text[:200]}`: {error}")
        except RecursionError:
            raise _too_large(purpose) from None
        return term

    def _refuse(self, text: str, slip: str) -> None:
        if text not in self.stored:
            raise InputError(slip) from None
        self._warn(Message("stored-slip", slip=slip))

    def _warn(self, warning: Message) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _term(self, text: str, purpose: str, wanted: bool | None, as_in_release_2: bool = False) -> Term:
        # Most files need no expression, and sqlglot takes a moment to import.
        from creditbench.portfolio.expressions.parsing import parse
        from creditbench.portfolio.expressions.translation import MOST_TERMS, TooLargeError, Translator

        translator = Translator(self._by_name, self.levels, as_in_release_2)
        try:
            tree = parse(text, self._by_name)
            term = translator.value(tree) if wanted is None else translator.condition(tree, wanted)
            if any(islice(term.walk(), MOST_TERMS, None)):
                raise TooLargeError
        except InputError as error:
            raise InputError(f"In {purpose}, `{text[:200]}`: {error}") from None
        except (RecursionError, TooLargeError):
            raise _too_large(purpose) from None
        for name, value in translator.absent:
            self._warn(Message("absent-value", purpose=purpose, name=name, value=value, levels=self.levels[name]))
        return term


def _too_large(purpose: str) -> InputError:
    return InputError(f"The expression for {purpose} is nested too deeply. Split it into derived columns.")
