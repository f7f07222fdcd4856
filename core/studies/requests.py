"""From the command line's flags or Python's keywords to a study's settings. Nothing flat goes further than this."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any, TypeVar

from creditbench.binning.scaling import Scaling
from creditbench.errors import InputError
from creditbench.estimators.registry import WOE_CARD
from creditbench.llm.settings import DEFAULT_MODEL, LLMSettings, check_key_variable
from creditbench.options import Flat, as_list, as_texts, given, take
from creditbench.portfolio.sample.partition import Partition
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.prompts.settings import VARIANTS, PromptSettings, default_serialization
from creditbench.store.store import Store
from creditbench.store.variants import Variants
from creditbench.studies.heritage import for_a_child
from creditbench.studies.kinds.ablation import as_run
from creditbench.studies.results.ablation_results import AblationResults
from creditbench.studies.settings import PAPER_TEST_SIZE, AblationSettings, StudySettings
from creditbench.studies.study import StoredStudy

Settings = TypeVar("Settings", bound=StudySettings)
# What may change when a study goes on: how it is paced and paid for, and what it adds. Never a stored score.
_PACE = ("concurrency", "timeout", "retries", "price_in", "price_out", "max_cost", "api_key_env", "context_tokens")
_ADDITIONS = {
    "run": ("rationales", "probe_rows", "cross_validate", "sensitivity", "score_training"),
    "ablation": ("serializations", "prompts", "shots", "paraphrases", "repeats"),
}


def llm_from(options: dict[str, Any]) -> list[LLMSettings]:
    """Take the options of one model, or of several, out of these."""
    check_key_variable(options.get("api_key_env"))
    models = dict.fromkeys(as_texts(options.pop("llm", DEFAULT_MODEL)))
    shared = take(options, LLMSettings.model_fields.keys() - {"model"})
    return [LLMSettings(model=name, **shared) for name in models]


def settings_from(kind: type[Settings], flat: Flat) -> Settings:
    """The one place where a study's flat options are checked and typed."""
    options = given(flat)
    if options.get("protocol") == "paper":
        options.setdefault("test_size", PAPER_TEST_SIZE)
    split = SplitSettings.taken_from(options)
    first, *more = llm_from(options)
    wording = take(
        options, PromptSettings.model_fields.keys() - kind.model_fields.keys() - {"variant", "template", "repeat"}
    )
    if variant := options.pop("prompt", None):
        wording |= {"variant": variant, "template": _templates([variant]).get(variant)}
    form = default_serialization(all(llm.takes_leads for llm in (first, *more)))
    wording.setdefault("serialization", form)
    if kind is AblationSettings:
        options.setdefault("serializations", [form])
    if "balance_by" in wording:
        wording.setdefault("examples", "balanced")
    if edits := {name: edit for edit in ("flip", "drop") for name in as_list(options.pop(edit, ()))}:
        options["factor_edits"] = edits
    if scale := take(options, Scaling.model_fields):
        options["scaling"] = Scaling(**scale)
    if "bins" in options:
        options.setdefault("scorers", WOE_CARD)
    if more:
        options["more_llms"] = more
    settings = kind(split=split, llm=first, prompt=PromptSettings(**wording), **options)
    if isinstance(settings, AblationSettings):
        return settings.replace(templates=_templates(list(settings.prompts)))
    return settings


def _templates(variants: list[str]) -> dict[str, str]:
    """The text of the analyst's own variants. The store is opened only if there are any."""
    return {name: Store().variants.template(name) or "" for name in variants if name not in VARIANTS}


def _added_variants(held: dict[str, str], names: Sequence[str], variants: Variants) -> dict[str, str]:
    """The saved texts of these variants that are not `held` by a grid, each under the name of its new level.

    A cell's prompt never changes, so a variant that was edited since gets a level of its own, such as `ours (2)`.
    """
    saved = variants.all()
    added = {}
    for name in names:
        if name in VARIANTS or (name in held and name not in saved):
            continue
        template = variants.template(name) or ""
        levels = chain([name], (f"{name} ({edition})" for edition in count(2)))
        level = next(level for level in levels if held.get(level, template) == template)
        if level not in held:
            added[level] = template
    return added


def grown_grid(
    stored: AblationSettings, asked: AblationSettings, named_variants: Sequence[str], variants: Variants
) -> AblationSettings:
    """The `asked` settings, with the levels of both grids. The `named_variants` are used as they are saved now."""
    added = _added_variants(stored.templates, named_variants, variants)
    return asked.replace(
        serializations=stored.serializations + asked.serializations,
        prompts=stored.prompts + asked.prompts + tuple(added),
        shots=stored.shots + asked.shots,
        paraphrases=stored.paraphrases + asked.paraphrases,
        templates=stored.templates | added,
    )


def settings_to_go_on(study: StoredStudy, flat: Flat) -> StudySettings:
    """A stored study's settings, with what these options add or change."""
    options = given(flat)
    stored = study.settings
    check_key_variable(options.get("api_key_env"))
    paced = stored.with_llm(**take(options, _PACE))
    additions = take(options, ("llm_rows", *_ADDITIONS.get(stored.kind, ())))
    if options:
        raise InputError(f"A stored {stored.kind} cannot go on with another {next(iter(options)).replace('_', ' ')}.")
    asked = paced.replace(**additions)
    if isinstance(stored, AblationSettings) and isinstance(asked, AblationSettings):
        asked = grown_grid(stored, asked, asked.prompts if "prompts" in additions else (), study.store.variants)
    before = len(study.llm_rows)
    if asked.llm_rows is not None and asked.llm_rows < before:
        raise InputError(f"The LLM has {before:,} test rows in this {stored.kind}, and --llm-rows can only add more.")
    return asked


def follow_up(study: StoredStudy) -> tuple[StudySettings, str]:
    """The settings and name of a new study on the same book: an ablation's winner, or else a refit."""
    if not isinstance(study.settings, AblationSettings):
        return for_a_child(study), f"{study.record.name} (refit)"
    results = AblationResults(study.of_kind(AblationSettings))
    if results.winner is None:
        raise InputError("This ablation has no winner yet. Resume it first.")
    label = results.winner["cell"]
    return as_run(study.settings, results.cells[label]), f"{study.loans.portfolio.name}: {label}"


def with_test_rows(loans: SplitPortfolio, settings: Settings, rows: int | None) -> tuple[SplitPortfolio, Settings]:
    """The same split with another cap on its test rows. More rows include the earlier ones, whose calls are stored."""
    if settings.kind == "evaluation":
        raise InputError("An evaluation uses every labelled row already.")
    settings = settings.replace(split=settings.split.replace(test_rows=rows))
    partition = Partition.draw(loans.portfolio, settings.split, loans.partition.groups)
    return SplitPortfolio(loans.portfolio, partition, loans.refused), settings
