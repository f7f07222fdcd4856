"""What each kind of study is told. These are stored with the run, so fields are added and never removed."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from creditbench.binning.plan import BinPlan, read_bins
from creditbench.binning.scaling import Scaling
from creditbench.errors import InputError
from creditbench.estimators.base import ClassWeight
from creditbench.estimators.registry import SCORERS, llm_scorer_among, tags_of, whole_cards
from creditbench.estimators.short_card import Teacher
from creditbench.lending.carried import CarriedPolicy
from creditbench.llm.settings import LLMSettings
from creditbench.messages import listing
from creditbench.metrics.calibrators import Method
from creditbench.options import Listed, Options, as_list, check_choice
from creditbench.portfolio.split import SplitSettings
from creditbench.prompts.serializations import SERIALIZATIONS
from creditbench.prompts.settings import VARIANTS, PromptSettings
from creditbench.studies.refused.inference import RejectMethod

PAPER_TEST_SIZE = 0.05
# The cooperative paper sets these beside their tuned scorers.
_UNTUNED_TWINS = {"lightgbm": "lightgbm-fixed"}
FactorEdit = Literal["flip", "drop"]


def _budgets(value: Any) -> Any:
    """In a text, a comma may part two budgets, as in 10,100, or the thousands of one, as in 1,000."""
    if not isinstance(value, str):
        return as_list(value)
    words = [word.strip(",") for word in re.split(r"[\s;]+", value.strip())]
    budgets: list[str] = []
    for word in words:
        if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", word) or (len(words) > 1 and _has_thousands(word, budgets)):
            budgets.append(re.sub("[,.]", "", word))
        else:
            # No budget starts with a zero, and a single label fits nothing.
            budgets.append(re.sub(r"(?<=\d),(?=0\d\d\b)|(?<=\b1),(?=\d{3}\b)", "", word))
    return as_list(",".join(budgets))


def _has_thousands(word: str, earlier: list[str]) -> bool:
    """Of a word in a list with spaces. Budgets rise, so after 50, 12,500 is one budget and 100,200 is two."""
    if not (parts := re.fullmatch(r"([1-9]\d?),\d{3}", word)):
        return False
    last = earlier[-1].rpartition(",")[2] if earlier else ""
    return len(parts[1]) == 1 or (last.isdecimal() and float(parts[1]) <= float(last))


Names = Annotated[tuple[str, ...], Listed]
Count = Annotated[int, Field(ge=0)]


# Each subclass that names a `kind` enters itself here, so that its stored studies can be opened.
SETTINGS_BY_KIND: dict[str, type["StudySettings"]] = {}


class StudySettings(Options):
    """What every kind of study is told. `default_rate` is the rate that the analyst expects."""

    kind: ClassVar[str]
    split: SplitSettings = SplitSettings()
    llm: LLMSettings = LLMSettings()
    prompt: PromptSettings = PromptSettings()
    scorers: Names = Field(min_length=1)
    default_rate: float | None = Field(default=None, gt=0, lt=1)
    llm_rows: int | None = Field(default=None, ge=2)
    """How many test rows an LLM scores, as a balanced sample. None means all."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "kind" in vars(cls):
            SETTINGS_BY_KIND[cls.kind] = cls

    @field_validator("scorers")
    @classmethod
    def _known_scorers(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(check_choice(name, SCORERS, "scorer") for name in names)
        asking = [name for name in dict.fromkeys(names) if tags_of(name).asks_about_applicants]
        if len(asking) > 1:
            raise InputError(f"Only one scorer may ask an LLM about each applicant, and {listing(asking)} all do.")
        return names

    @property
    def asks_about_applicants(self) -> bool:
        """Whether applicants' records are put to an LLM."""
        return llm_scorer_among(self.scorers) is not None

    @property
    def models(self) -> list[LLMSettings]:
        """The language models that the study asks."""
        if not any(tags_of(name).needs_llm for name in self.scorers):
            return []
        return [self.llm]

    @property
    def class_weight(self) -> ClassWeight:
        """How the ML scorers weigh the two outcomes."""
        return None

    def llm_of(self, scorer: str) -> LLMSettings | None:
        """The language model that the named scorer asks, if it asks one."""
        return self.llm if tags_of(scorer).needs_llm else None

    def with_llm(self, **changes: Any) -> Self:
        """A copy in which these fields are changed for each of its language models."""
        return self.replace(llm=self.llm.replace(**changes))

    def edited(self, edit: FactorEdit) -> list[str]:
        """The columns that the analyst has flipped, or dropped."""
        return []


class EditableSettings(StudySettings):
    """For a study in which the analyst may flip or drop columns."""

    factor_edits: dict[str, FactorEdit] = Field(default_factory=dict)

    def edited(self, edit: FactorEdit) -> list[str]:
        return [name for name, own in self.factor_edits.items() if own == edit]


class RunSettings(EditableSettings):
    """A comparison of scorers on one split."""

    kind = "run"
    scorers: Names = Field(default=("logistic", "lightgbm", "hybrid", "llm"), min_length=1)
    calibrate: Method | None = None
    threshold: Annotated[float, Field(gt=0, lt=1)] | Literal["best-f1"] = 0.5
    tune: bool = False
    trials: int = Field(default=20, ge=1)
    protocol: Literal["default", "paper"] = "default"
    cross_validate: bool = False
    sensitivity: Names = ()
    training_rows: int = Field(default=200, ge=2, le=200)
    score_training: bool = False
    rationales: Count = 0
    probe_rows: Count = 0
    group: Names = ()
    scaling: Scaling = Scaling()
    teacher: Teacher = "hybrid"
    reject_method: RejectMethod = "fuzzy"
    reject_odds: float | None = Field(default=None, ge=0.01, le=100)
    """How many times the odds of default of like approved applicants the refused are taken to have."""
    bins: BinPlan | None = None
    parent: str | None = None
    """The run whose card was edited to give `bins`."""
    policies: dict[str, CarriedPolicy] = Field(default_factory=dict)
    """By scorer, the lending policies that it starts with."""

    @model_validator(mode="before")
    @classmethod
    def _with_the_bins_file(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Bins may be given as their file, which also holds their card's policy."""
        if not isinstance(values.get("bins"), str | Path | bytes):
            return values
        file = read_bins(values["bins"])
        policies = dict.fromkeys(whole_cards(), file.policy) if file.policy else {}
        return values | {"bins": file.plan, "policies": policies}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.rationales or self.probe_rows) and not self.asks_about_applicants:
            raise InputError("Rationales and probes need the llm scorer.")
        if self.bins and not any(tags_of(name).has_whole_points for name in self.scorers):
            raise InputError("Bins were given, but no card that would use them. Add the scorer woe (--scorers).")
        return self

    @property
    def class_weight(self) -> ClassWeight:
        """The cooperative paper weighs both outcomes alike."""
        return "balanced" if self.protocol == "paper" else None

    @property
    def fitted_scorers(self) -> list[str]:
        """The scorers in the order in which they are fitted, with any that the protocol adds."""
        wanted = set(self.scorers)
        if self.protocol == "paper":
            wanted.update(twin for name, twin in _UNTUNED_TWINS.items() if name in self.scorers)
        return [name for name in SCORERS if name in wanted]

    @property
    def llm_scores_training(self) -> bool:
        """Whether the LLM must score training rows, for a calibrator or a cut-off."""
        return self.score_training or self.calibrate is not None or self.threshold == "best-f1"


class AblationSettings(StudySettings):
    """A grid of models and prompts. `scorers` are those that stand beside it."""

    kind = "ablation"
    scorers: Names = ("approve-all", "deny-all", "random", "logistic", "lightgbm")
    more_llms: tuple[LLMSettings, ...] = ()
    serializations: Names = Field(default=("json",), min_length=1)
    prompts: Names = Field(default=VARIANTS, min_length=1)
    templates: dict[str, str] = Field(default_factory=dict)
    shots: Annotated[tuple[Count, ...], Listed] = Field(default=(0,), min_length=1)
    paraphrases: Annotated[tuple[Annotated[int, Field(ge=1, le=3)], ...], Listed] = Field(default=(1,), min_length=1)
    repeats: int = Field(default=1, ge=1)
    validation_rows: int | None = Field(default=None, ge=2, le=200)
    group: str | None = None

    @field_validator("serializations")
    @classmethod
    def _known_serializations(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(check_choice(name, SERIALIZATIONS, "serialization") for name in names)

    @property
    def models(self) -> list[LLMSettings]:
        return [self.llm, *self.more_llms]

    def with_llm(self, **changes: Any) -> Self:
        first, *more = (llm.replace(**changes) for llm in self.models)
        return self.replace(llm=first, more_llms=more)

    @property
    def asks_about_applicants(self) -> bool:
        """Every cell of the grid does."""
        return True


class CurveSettings(EditableSettings):
    """Scorers at several budgets of labels, each drawn `repeats` times."""

    kind = "curve"
    scorers: Names = Field(default=("logistic", "lightgbm", "scorecard", "hybrid"), min_length=1)
    budgets: Annotated[tuple[Count | Literal["all"], ...], BeforeValidator(_budgets)] = Field(
        default=(0, 10, 20, 40, 80, 160, 320, 640, 1280, "all"), min_length=1
    )
    repeats: int = Field(default=5, ge=1)
    max_shots: Count = 80


class EvaluationSettings(StudySettings):
    """Columns of the file that hold scores."""

    kind = "evaluation"
    scorers: Names = ()
    scores: Names = Field(min_length=1)
    higher_is_safer: Names = ()
    group: Names = ()
    threshold: float = Field(default=0.5, gt=0, lt=1)


# What a first visit runs: enough to fill every screen. The LLM's first scores come within a few minutes.
FIRST_RUN = RunSettings(
    scorers=("logistic", "woe", "lightgbm", "hybrid", "llm"),
    prompt=PromptSettings(serialization="words"),
    rationales=4,
)
