"""A prompt that is ready for use: the messages for any applicant."""

import json
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from creditbench.options import Options
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.examples import similar_examples
from creditbench.prompts.serializations import SERIALIZATIONS, Fact, as_list, plain, shown_text, value_text
from creditbench.prompts.settings import PromptSettings
from creditbench.prompts.signs import WEIGHTLESS, Signs
from creditbench.prompts.standings import ORDINARY, Standing

Messages = list[dict[str, str]]
Mode = Literal["likelihood", "json"]
ANSWERS = ("Yes", "No")


class Lead(Options):
    """The opening words of a reply, and two ways to go on: the one that means bad, then the one that means good."""

    text: str
    answers: tuple[str, str]

    def __str__(self) -> str:
        return f"{self.text} … {self.answers[0]} or {self.answers[1]}"


class RationaleWording(Options):
    """How a model is asked for its reasons, and the words that its reply starts with."""

    request: str
    lead: str
    sides: tuple[str, ...] = ()
    """What `{side}` stands for in both texts: for a safer applicant, and for a riskier one."""


class Prompt(Options):
    """Everything learned from training rows, and the exact wording: enough to prompt for anyone later."""

    settings: PromptSettings
    mode: Mode
    columns: tuple[Column, ...]
    system: str
    openings: tuple[str, ...]
    """What precedes a record; two of them when both answer orders are asked."""
    examples: tuple[tuple[float | str | None, ...], ...]
    example_outcomes: tuple[int, ...]
    standings: dict[str, Standing] = Field(default_factory=dict)
    """By column name, for the form `words`."""
    signs: dict[str, Signs] = Field(default_factory=dict)
    """By column name, for an informed prompt in the form `words`."""
    sign_words: dict[int, str] = Field(default_factory=dict)
    """The hint for each strength."""
    by_fact: bool = False
    """The model reads each fact on its own, and not the whole prompt in order."""
    leads: tuple[Lead, ...] = ()
    """If there are any, the score is read from these instead of from one question."""
    outcome_words: tuple[str, ...] = ()
    """With leads: how an example's good and bad outcome are worded."""
    rationale: RationaleWording

    @property
    def reading(self) -> Literal["by-fact", "whole"]:
        """`by_fact`, as summaries and tables name it."""
        return "by-fact" if self.by_fact else "whole"

    def messages(self, applicants: pd.DataFrame) -> list[list[Messages]]:
        """For each applicant, one conversation for each opening."""
        names = [column.name for column in self.columns]
        records = [self._record(row) for row in applicants[names].itertuples(index=False)]
        shown = [self._record(row) for row in self.examples]
        picks: Sequence[Any] = [range(len(shown))] * len(records)
        if self.settings.examples == "similar" and shown:
            numbers = {column.name: float for column in self.columns if column.kind == "number"}
            pool = pd.DataFrame(self.examples, columns=names, dtype=object).astype(numbers)
            picks = similar_examples(pool, applicants, self.settings.shots)
        return [
            [
                self._conversation(opening, [(shown[i], self.example_outcomes[i]) for i in pick], record)
                for opening in self.openings
            ]
            for record, pick in zip(records, picks, strict=True)
        ]

    def _facts(self, values: Sequence[Any]) -> list[Fact]:
        """Facts that are known to weigh nothing would only draw attention from the rest, so they are left out."""
        weighty, weightless = [], []
        for column, value in zip(self.columns, values, strict=True):
            if column.kind == "text" and not pd.isna(value):
                text = shown_text(value)
                weighty.append(Fact(column.label, text, standing=text, is_text=True))
                continue
            is_number = column.kind == "number" and value not in column.special_codes
            fact = Fact(column.label, plain(value_text(column, value)), is_number)
            if self.standings:
                fact = fact._replace(standing=plain(self.standings[column.name].word(value)))
            strength = None
            if column.name in self.signs:
                strength = self.signs[column.name].strength(value)
            if strength is None:
                weighty.append(fact)
            elif strength == WEIGHTLESS:
                weightless.append(fact)
            else:
                weighty.append(fact._replace(hint=self.sign_words[strength]))
        return weighty or weightless

    def _record(self, values: Sequence[Any]) -> str:
        return SERIALIZATIONS[self.settings.serialization](self._facts(values))

    def _conversation(self, opening: str, examples: list[tuple[str, int]], record: str) -> Messages:
        messages = [{"role": "system", "content": self.system}]
        if self.mode == "json" or self.leads:
            # An outcome is neither a probability nor a lead's answer, so it is not put in the model's mouth.
            outcomes = self.outcome_words or [json.dumps({"prediction": bad}) for bad in (0, 1)]
            cases = [f"Earlier case:\n{text}\nOutcome: {outcomes[bad]}" for text, bad in examples]
            messages[0]["content"] = "\n\n".join([self.system, *cases])
        else:
            for text, bad in examples:
                messages.append({"role": "user", "content": opening + text})
                messages.append({"role": "assistant", "content": ANSWERS[1 - bad]})
        return [*messages, {"role": "user", "content": opening + record}]

    def standing_words(self, record: pd.Series) -> dict[str, str]:
        """By column name, the word that the model was given for each value. Empty for the papers' forms."""
        return {name: standing.word(record[name]) for name, standing in self.standings.items()}

    def rationale_request(self, record: pd.Series, messages: Messages, is_risky: bool) -> tuple[Messages, str]:
        """The conversation that asks for an applicant's rationale, and the words that the reply opens with.

        `messages` are those that scored the applicant.
        """
        wording = self.rationale
        if not self.standings:
            answer = {"role": "assistant", "content": ANSWERS[0 if is_risky else 1]}
            request = {"role": "user", "content": wording.request}
            return [*messages, answer, request], wording.lead
        side = wording.sides[int(is_risky)]
        facts = self._facts([record[column.name] for column in self.columns])
        telling = [fact for fact in facts if fact.hint or fact.standing != ORDINARY] or facts
        listed = as_list([fact._replace(value=_with_standing(fact)) for fact in telling])
        request = {"role": "user", "content": f"{listed}\n{wording.request.format(side=side)}"}
        return [messages[0], request], wording.lead.format(side=side)


def _with_standing(fact: Fact) -> str:
    text = fact.value
    if fact.standing != fact.value:
        text = f"{fact.standing} ({fact.value})"
    if fact.hint:
        text += f", {fact.hint}"
    return text


def transcript(messages: Messages, leads: Sequence[Lead] = ()) -> str:
    """A prompt for people to read."""
    parts = [f"[{message['role']}]\n{message['content']}" for message in messages]
    return "\n\n".join(parts + [f"[assistant] {lead}" for lead in leads])
