"""Warnings about a prompt before it is used."""

import re

from creditbench.portfolio.portfolio import Schema
from creditbench.portfolio.values.text import listing
from creditbench.prompts.settings import PromptSettings
from creditbench.prompts.variants import lacks_own_guidance

_DIRECTION = re.compile(
    r"\b(risk\w*|safe\w*|danger\w*|worse|better|(more|less) likely|(un)?favou?rable|red flag|good sign|bad sign"
    r"|raises?|lowers|higher|predicts?|default rate|creditworthy|riesgo\w*|risco|risqu[ée]\w*|risiko\w*)\b",
    re.IGNORECASE,
)


def prompt_warnings(schema: Schema, settings: PromptSettings) -> list[str]:
    warnings = []
    if settings.variant == "neutral":
        for column in schema.features:
            if hints := [match[0] for match in _DIRECTION.finditer(f"{column.label} {column.description}")]:
                warnings.append(
                    f"The neutral prompt is not neutral: the label or description of {column.name!r} hints at "
                    f"a direction ({listing(hints)})."
                )
    if "neutral" in settings.variant and (found := _DIRECTION.search(settings.template or "")):
        warnings.append(f"The variant {settings.variant!r} is not neutral: it says {found[0]!r}.")
    if settings.variant == "expert" and lacks_own_guidance(schema.features, schema.setup.guidance):
        warnings.append(
            "The dictionary gives no directions and no guidance is written, so the expert prompt uses general "
            "credit guidance."
        )
    if schema.setup.origin == "public":
        warnings.append("This data set is public, so a model may have memorised it and do worse on your own loans.")
    return warnings
