"""Warnings about a prompt before it is used."""

import re

from creditbench.messages import Message
from creditbench.portfolio.portfolio import Schema
from creditbench.prompts.settings import PromptSettings
from creditbench.prompts.variants import lacks_own_guidance

_DIRECTION = re.compile(
    r"\b(risk\w*|safe\w*|danger\w*|worse|better|(more|less) likely|(un)?favou?rable|red flag|good sign|bad sign"
    r"|raises?|lowers|higher|predicts?|default rate|creditworthy|riesgo\w*|risco|risqu[ée]\w*|risiko\w*)\b",
    re.IGNORECASE,
)


def prompt_warnings(schema: Schema, settings: PromptSettings) -> list[Message]:
    """Where a prompt is not what its name promises, or its results may flatter the model."""
    warnings = []
    if settings.variant == "neutral":
        for column in schema.features:
            if hints := [match[0] for match in _DIRECTION.finditer(f"{column.label} {column.description}")]:
                warnings.append(Message("label-not-neutral", column=column.name, hints=hints))
    # The analyst's name for a variant is a promise to its readers, so it decides this warning and nothing else.
    if "neutral" in settings.variant and (found := _DIRECTION.search(settings.template or "")):
        warnings.append(Message("variant-not-neutral", variant=settings.variant, hint=found[0]))
    if settings.variant == "expert" and lacks_own_guidance(schema.features, schema.setup.guidance):
        warnings.append(Message("general-guidance"))
    if schema.setup.origin == "public":
        warnings.append(Message("public-data"))
    return warnings
