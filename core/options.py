"""The base of all settings: frozen, stored as JSON, and checked with plain messages."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from creditbench.errors import InputError


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(_plain_message(error)) from None

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})


def _plain_message(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "value_error":
        return str(first["ctx"]["error"])
    setting = " ".join(str(part).replace("_", " ") for part in first["loc"] if isinstance(part, str))
    if first["type"] == "extra_forbidden":
        return f"There is no setting called {first['loc'][-1]!r}."
    if first["type"] == "missing":
        return f"The setting '{setting}' is required."
    return f"{first['input']!r} is not a valid {setting}: {first['msg'][0].lower()}{first['msg'][1:]}."


def check_choice(value: str, choices: Any, what: str) -> str:
    if value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")
    return value
