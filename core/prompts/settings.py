"""The choices that make a prompt."""

from typing import Literal, Self

from pydantic import Field, model_validator

from creditbench.errors import InputError
from creditbench.options import Options, check_choice
from creditbench.prompts.serializations import SERIALIZATIONS

VARIANTS = ("neutral", "expert", "shap")


class PromptSettings(Options):
    """`shots` is the number of examples, and `repeat` picks their draw."""

    serialization: str = "json"
    variant: str = "neutral"
    template: str | None = None
    """The text of an analyst's own variant, kept with the run."""
    shots: int = Field(default=0, ge=0)
    examples: Literal["stratified", "balanced", "similar"] = "stratified"
    balance_by: str | None = None
    paraphrase: int = Field(default=1, ge=1, le=3)
    both_orders: bool = False
    column_order: Literal["low-variety", "file"] = "low-variety"
    repeat: int = Field(default=0, ge=0)
    draws: int = Field(default=1, ge=1)
    """How many draws of examples vote on each applicant, from `repeat` on."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_choice(self.serialization, SERIALIZATIONS, "serialization")
        if self.balance_by and self.examples != "balanced":
            raise InputError("A column to balance by needs balanced examples (--examples balanced).")
        return self

    @property
    def is_centred(self) -> bool:
        """Whether values are put in words, and the PDs moved to the default rate. The papers' forms get neither."""
        return self.serialization == "words"


def default_serialization(takes_leads: bool) -> str:
    """The best form for a model that can, or cannot, be scored by how it goes on from a lead."""
    return "words" if takes_leads else "json"
