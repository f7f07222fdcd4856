"""Building a prompt from training rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr

from creditbench.errors import InputError
from creditbench.messages import counted
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import Meaning
from creditbench.portfolio.split import stratified_sample
from creditbench.prompts.examples import balanced_examples, stratified_examples
from creditbench.prompts.prompt import ANSWERS, Mode, Prompt
from creditbench.prompts.serializations import plain
from creditbench.prompts.settings import PromptSettings
from creditbench.prompts.signs import Signs
from creditbench.prompts.standings import Standing
from creditbench.prompts.variants import WORDING, Hints, built_in_template, needs_hints, render_variant

_LARGEST_POOL = 2_000


@dataclass(frozen=True)
class Assignment:
    """What a prompt asks for, and how the model can answer."""

    mode: Mode
    takes_leads: bool
    """Whether the model can be handed the start of its reply."""
    meaning: Meaning
    """What a bad outcome is."""
    guidance: str


def build_prompt(
    settings: PromptSettings,
    assignment: Assignment,
    columns: Sequence[Column],
    sample: Sample,
    seed: int,
    find_hints: Callable[[], Hints],
) -> Prompt:
    """Build the prompt from a training sample. `find_hints` is called only if the variant learns from outcomes."""
    columns = _with_distinct_labels(columns)
    if settings.column_order == "low-variety":
        columns = sorted(columns, key=lambda column: _entropy(sample.X[column.name]))
    labelled = sample.labelled()
    template = _template(settings)
    hints = None
    if needs_hints(template):
        if not labelled.scarcer_outcomes:
            raise InputError("A SHAP-informed prompt needs training rows with both outcomes.")
        hints = find_hints()

    words = WORDING["words"]
    has_leads = settings.is_centred and assignment.takes_leads
    variant = render_variant(template, columns, assignment.guidance, hints)
    chosen = labelled.take(_choose_examples(settings, labelled, seed + settings.repeat))
    examples = chosen.X[[column.name for column in columns]].astype(object)
    prompt = Prompt(
        settings=settings,
        mode=assignment.mode,
        columns=columns,
        system=_system_message(settings, assignment, columns, has_leads, variant),
        openings=_openings(settings, assignment.mode, assignment.meaning),
        examples=examples.where(examples.notna(), None).to_numpy().tolist(),
        example_outcomes=chosen.y.tolist(),
        rationale=WORDING["rationale"],
    )
    if settings.is_centred:
        standings = {column.name: Standing.of(column, sample.X[column.name]) for column in columns}
        prompt = prompt.replace(standings=standings, rationale=words["rationale"])
        if signs := _signs(settings, columns, sample.X, hints):
            prompt = prompt.replace(signs=signs, sign_words=words["signs"])
    if has_leads:
        prompt = prompt.replace(
            openings=[""], leads=words["leads"], outcome_words=words["outcomes"][assignment.meaning]
        )
    return prompt


def _template(settings: PromptSettings) -> str:
    if settings.template is not None:
        return settings.template
    if settings.is_centred:
        return WORDING["words"]["variants"][settings.variant]
    return built_in_template(settings.variant)


def _signs(
    settings: PromptSettings, columns: Sequence[Column], training: pd.DataFrame, hints: Hints | None
) -> dict[str, Signs]:
    """What stands beside the facts. An analyst's own variant says only what its template says."""
    if settings.template is not None or settings.variant == "neutral":
        return {}
    if hints:
        return hints.signs
    directed = [column for column in columns if column.direction]
    return {column.name: Signs.from_direction(column, training[column.name]) for column in directed}


def _system_message(
    settings: PromptSettings, assignment: Assignment, columns: Sequence[Column], has_leads: bool, variant: str
) -> str:
    event = WORDING["events"][assignment.meaning]
    tasks = WORDING["tasks"]
    if has_leads:
        tasks = WORDING["words"]["tasks"]
    opening = [tasks[settings.paraphrase - 1].format(event=event)]
    if settings.is_centred:
        opening.append(WORDING["words"]["notice"])
    parts = [" ".join([*opening, WORDING["data_notice"]])]
    if glossary := [f"- {column.label}: {plain(column.description)}" for column in columns if column.description]:
        parts.append("\n".join(["What the fields mean:", *glossary]))
    if variant:
        parts.append(variant)
    if assignment.mode == "json":
        parts.append(WORDING["json_format"].format(event=event))
    return "\n\n".join(parts)


def _openings(settings: PromptSettings, mode: Mode, meaning: Meaning) -> list[str]:
    """What precedes a record: the question, once for each order of its answers."""
    if mode == "json":
        return [""]
    orders = [ANSWERS]
    if settings.both_orders:
        orders.append(ANSWERS[::-1])
    question = WORDING["questions"][meaning]
    return [WORDING["likelihood_format"].format(question=question, first=a, second=b) + "\n" for a, b in orders]


def _choose_examples(settings: PromptSettings, labelled: Sample, seed: int) -> np.ndarray:
    if settings.shots > len(labelled):
        serving = counted(len(labelled), "training row")
        raise InputError(f"The prompt needs {counted(settings.shots, 'example')}, but only {serving} can serve.")
    if not settings.shots:
        return np.zeros(0, dtype=int)
    if settings.examples == "similar":
        return stratified_sample(np.arange(len(labelled)), labelled.y, _LARGEST_POOL, seed)
    if settings.examples == "stratified":
        return stratified_examples(labelled.y, settings.shots, seed)
    if labelled.example_groups is None:
        raise InputError("No column states the applicants' sex. Name one to balance by (--balance-by).")
    return balanced_examples(labelled.y, labelled.example_groups.loc[labelled.X.index], settings.shots, seed)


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
    return round(float(entr(shares).sum()), 9)
