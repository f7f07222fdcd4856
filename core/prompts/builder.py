"""The messages for each applicant."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from creditbench.assets import load_toml
from creditbench.errors import InputError
from creditbench.options import Options
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.split import stratified_sample
from creditbench.portfolio.target import Meaning, Outcomes
from creditbench.prompts.examples import balanced_examples, similar_examples, stratified_examples
from creditbench.prompts.serializations import SERIALIZATIONS, Fact, plain, value_text
from creditbench.prompts.settings import PromptSettings
from creditbench.prompts.variants import Hints, built_in_template, needs_hints, render_variant

Messages = list[dict[str, str]]
Mode = Literal["likelihood", "json"]
ANSWERS = ("Yes", "No")
_LARGEST_POOL = 2_000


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

    def _record(self, values: Sequence[Any]) -> str:
        facts = [
            Fact(column.label, plain(value_text(column, value)), column.kind == "number")
            for column, value in zip(self.columns, values, strict=True)
        ]
        return SERIALIZATIONS[self.settings.serialization](facts)

    def _conversation(self, opening: str, examples: list[tuple[str, int]], record: str) -> Messages:
        messages = [{"role": "system", "content": self.system}]
        if self.mode == "json":
            # An outcome is no probability, so examples are not put in the model's mouth as replies.
            cases = [f"Earlier case:\n{text}\nOutcome: {json.dumps({'prediction': bad})}" for text, bad in examples]
            messages[0]["content"] = "\n\n".join([self.system, *cases])
        else:
            for text, bad in examples:
                messages.append({"role": "user", "content": opening + text})
                messages.append({"role": "assistant", "content": ANSWERS[1 - bad]})
        return [*messages, {"role": "user", "content": opening + record}]


def build_prompt(
    settings: PromptSettings,
    mode: Mode,
    columns: Sequence[Column],
    training: pd.DataFrame,
    outcomes: Outcomes,
    *,
    meaning: Meaning,
    guidance: str,
    seed: int,
    groups: pd.Series | None,
    find_hints: Callable[[pd.DataFrame, Outcomes], Hints] | None,
) -> Prompt:
    wording = load_toml("prompts/applicant.toml")
    columns = _with_distinct_labels(columns)
    if settings.column_order == "low-variety":
        columns = sorted(columns, key=lambda column: _entropy(training[column.name]))
    labelled, known = (
        training.loc[outcomes >= 0, [column.name for column in columns]],
        outcomes[outcomes >= 0],
    )
    template = built_in_template(settings.variant) if settings.template is None else settings.template
    hints = None
    if needs_hints(template):
        if find_hints is None or len(np.unique(known)) < 2:
            raise InputError("A SHAP-informed prompt needs training rows with both outcomes.")
        hints = find_hints(labelled, known)

    event = wording["events"][meaning]
    glossary = [f"- {column.label}: {plain(column.description)}" for column in columns if column.description]
    parts = [
        f"{wording['tasks'][settings.paraphrase - 1].format(event=event)} {wording['data_notice']}",
        "\n".join(["What the fields mean:", *glossary]) if glossary else "",
        render_variant(template, columns, guidance, hints),
        wording["json_format"].format(event=event) if mode == "json" else "",
    ]
    orders = [ANSWERS, ANSWERS[::-1]] if settings.both_orders else [ANSWERS]
    question = wording["questions"][meaning]
    openings = [wording["likelihood_format"].format(question=question, first=a, second=b) + "\n" for a, b in orders]
    chosen = _choose_examples(settings, labelled, known, seed + settings.repeat, groups)
    examples = labelled.iloc[chosen].astype(object)
    return Prompt(
        settings=settings,
        mode=mode,
        columns=columns,
        system="\n\n".join(filter(None, parts)),
        openings=openings if mode == "likelihood" else [""],
        examples=examples.where(examples.notna(), None).to_numpy().tolist(),
        example_outcomes=known[chosen].tolist(),
    )


def _choose_examples(
    settings: PromptSettings, labelled: pd.DataFrame, outcomes: Outcomes, seed: int, groups: pd.Series | None
) -> np.ndarray:
    if settings.shots > len(labelled):
        raise InputError(f"{settings.shots} examples were asked for, but only {len(labelled)} training rows can serve.")
    if not settings.shots:
        return np.zeros(0, dtype=int)
    if settings.examples == "similar":
        return stratified_sample(np.arange(len(labelled)), outcomes, _LARGEST_POOL, seed)
    if settings.examples == "stratified":
        return stratified_examples(outcomes, settings.shots, seed)
    if groups is None:
        raise InputError("No column states the applicants' sex. Name one to balance by (--balance-by).")
    return balanced_examples(outcomes, groups.loc[labelled.index], settings.shots, seed)


def _with_distinct_labels(columns: Sequence[Column]) -> list[Column]:
    uses = Counter(plain(column.label) for column in columns)
    return [
        column.replace(
            label=plain(column.label if uses[plain(column.label)] == 1 else f"{column.label} ({column.name})")
        )
        for column in columns
    ]


def _entropy(values: pd.Series) -> float:
    shares = values.value_counts(normalize=True, dropna=False).to_numpy()
    return round(float(-(shares * np.log(shares, where=shares > 0, out=np.zeros(len(shares)))).sum()), 9)


def rationale_request(messages: Messages, pd_value: float) -> tuple[Messages, str]:
    """The conversation continued with a request for reasons, and the words that the reply opens with."""
    wording = load_toml("prompts/applicant.toml")
    answer = {"role": "assistant", "content": ANSWERS[int(pd_value < 0.5)]}
    return [*messages, answer, {"role": "user", "content": wording["rationale_request"]}], wording["rationale_lead"]
