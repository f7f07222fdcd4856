"""What a variant adds to the system message. Templates run in Jinja's sandbox, on plain values."""

from collections.abc import Sequence
from typing import Any

from jinja2 import StrictUndefined, TemplateError, meta
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import Field

from creditbench.assets import load_toml
from creditbench.errors import InputError
from creditbench.options import Options
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.serializations import plain
from creditbench.prompts.signs import Signs

WORDING = load_toml("prompts/applicant.toml")
_LONGEST_TEXT = 20_000


class Driver(Options):
    """A column that a model relies on, and its effect in words."""

    label: str
    effect: str


class Hints(Options):
    """What a model fitted on training rows has to say."""

    base_rate: float
    drivers: tuple[Driver, ...]
    signs: dict[str, Signs] = Field(default_factory=dict)
    """By column name."""


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        raise SecurityError(f"{operator} is not available")


def built_in_template(variant: str) -> str:
    """The text of `neutral`, `expert` or `shap`."""
    return WORDING["variants"][variant]


def lacks_own_guidance(columns: Sequence[Column], guidance: str) -> bool:
    """Whether the lender has given neither guidance nor a direction."""
    return not guidance.strip() and not any(column.direction for column in columns)


def needs_hints(template: str) -> bool:
    """Whether the template uses what is learned from outcomes. The same words in its text do not count."""
    try:
        used = meta.find_undeclared_variables(_Sandbox().parse(template))
    except (TemplateError, RecursionError):
        # Rendering it will name the fault.
        return False
    return bool(used & {"drivers", "base_rate"})


def render_variant(template: str, columns: Sequence[Column], guidance: str, hints: Hints | None) -> str:
    """The variant's part of the system message. Raises `InputError` for a faulty template."""
    fields = ("label", "description", "unit", "block", "direction")
    values = {
        "columns": [{name: plain(getattr(column, name) or "") for name in fields} for column in columns],
        "guidance": WORDING["general_guidance"] if lacks_own_guidance(columns, guidance) else guidance,
        "drivers": [{"label": plain(d.label), "effect": plain(d.effect)} for d in hints.drivers] if hints else [],
        "base_rate": f"{hints.base_rate:.0%}" if hints else "",
    }
    sandbox = _Sandbox(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    sandbox.globals.clear()
    try:
        text = sandbox.from_string(template).render(values).strip()
    except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"The prompt template cannot be used: {error}.") from None
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"The prompt template gives more than {_LONGEST_TEXT:,} characters.")
    return text


def check_template(template: str) -> None:
    """Raise if it cannot be rendered."""
    column = Column(name="amount", label="amount", kind="number", direction="+")
    render_variant(template, [column], "", Hints(base_rate=0.1, drivers=[Driver(label="amount", effect="more")]))
