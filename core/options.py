"""The base of all settings: frozen, stored as JSON, and checked with plain messages."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from creditbench.errors import InputError
from creditbench.invalid import plain_message

# The command line's flags or a public function's keywords. Only the code that turns them into `Options` takes these.
Flat = Mapping[str, object]


class Options(BaseModel):
    """Raises `InputError` for a value that is not valid."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(plain_message(error)) from None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Build these settings from the flat options that name their fields, and remove those from `options`."""
        return cls(**take(options, cls.model_fields))

    def named_fields(self) -> dict[str, Any]:
        """The fields that were given a value, and not left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def replace(self, **changes: Any) -> Self:
        """A checked copy with these fields changed."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**fields | changes)


def check_choice(value: str, choices: Collection[str], what: str) -> str:
    """The value, if it is among the choices. `what` names it in the error."""
    if value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")
    return value


def given(options: Flat) -> dict[str, Any]:
    """The options, less those that are None or an empty list."""
    return {name: value for name, value in options.items() if not _is_unset(value)}


def _is_unset(value: object) -> bool:
    return value is None or (isinstance(value, list | tuple) and not value)


def take(options: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Remove the named options, and return those that were set."""
    return given({name: options.pop(name) for name in list(options) if name in names})


def as_list(value: Any) -> list[Any]:
    """Read an option's names or numbers from a list, from one alone, or from `a,b`. Each is kept once.

    >>> as_list("bureau"), as_list("income, bureau"), as_list(["income, EUR"])
    (['bureau'], ['income', 'bureau'], ['income, EUR'])
    """
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",") if item.strip()]
    if isinstance(value, Iterable):
        return list(dict.fromkeys(value))
    return [value]


Listed = BeforeValidator(as_list)


def as_texts(value: object) -> list[str]:
    """Return one value or several as a list of texts."""
    if isinstance(value, list | tuple | set):
        return [str(each) for each in value]
    return [str(value)]
