"""Running a model's chat template. It is a stranger's code, so it runs in Jinja's sandbox."""

import json
from datetime import date
from functools import cache
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, TemplateSyntaxError, nodes
from jinja2.exceptions import SecurityError
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from creditbench.llm.questions import Messages

# Some templates write today's date into the prompt, which would change every score from day to day.
_FIXED_DAY = date(2025, 7, 1)


class _GenerationTag(Extension):
    """Templates mark the assistant's words with this tag for training. Here it only passes them through."""

    tags = {"generation"}  # noqa: RUF012 (Jinja's own declaration)

    def parse(self, parser: Parser) -> nodes.Node:
        next(parser.stream)
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))


class _PublicNamespace(Namespace):
    """Jinja's own would let a template set the special names that Python looks up."""

    def __init__(self, /, *pairs: Any, **values: Any) -> None:
        super().__init__()
        for name, value in dict(*pairs, **values).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            raise SecurityError(f"its chat template sets the private name {name!r}")
        super().__setitem__(name, value)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: object, ensure_ascii: bool = False, **layout: Any) -> str:
    """Jinja's own filter escapes HTML and sorts keys, which is not what models were trained on."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


@cache
def _compiled(template: str) -> Template:
    """The template, with the settings and functions that published templates count on."""
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_GenerationTag, loopcontrols]
    )
    sandbox.filters["tojson"] = _to_json
    sandbox.globals |= {
        "raise_exception": _refuse,
        "strftime_now": lambda pattern: _FIXED_DAY.strftime(pattern),
        "namespace": _PublicNamespace,
        # A function in place of the class, whose methods would get around the sandbox.
        "dict": lambda *pairs, **values: dict(*pairs, **values),
    }
    try:
        return sandbox.from_string(template)
    except TemplateSyntaxError as error:
        raise ValueError(f"its chat template cannot be read: {error.message}") from error


def render_chat(template: str, messages: Messages, named_tokens: dict[str, str]) -> str:
    """The messages, and then the opening of the model's reply. Raises TemplateError if the template refuses them."""
    return _compiled(template).render(
        named_tokens, messages=messages, tools=None, documents=None, add_generation_prompt=True, enable_thinking=False
    )
