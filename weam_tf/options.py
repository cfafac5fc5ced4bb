"""Typed, checked settings: dataclass fields that also define the command line's flags."""

import dataclasses
import math
import numbers
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Self

from weam_tf.errors import InputError, check_choice


def option(
    default: Any,
    help: str,
    *,
    choices: Sequence[str] = (),
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
    flag: str | None = None,
) -> Any:
    bounds = {"at least": at_least, "above": above, "at most": at_most, "below": below}
    bounds = {word: bound for word, bound in bounds.items() if bound is not None}
    metadata = {"help": help, "choices": choices, "bounds": bounds, "flag": flag}
    return dataclasses.field(default=default, metadata=metadata)


def value_type(field: dataclasses.Field[Any]) -> type:
    """`int` for a field typed `int` or `int | None`; `tuple` for a tuple of strings."""
    if typing.get_origin(field.type) is tuple:
        return tuple
    return typing.cast(type, (typing.get_args(field.type) or [field.type])[0])


@dataclasses.dataclass(frozen=True)
class Options:
    """Checks each `option`'s type, choices and bounds."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field, value))

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Like the constructor, but a misspelt name gets an error with the nearest valid one."""
        for name in values:
            check_choice("setting", name, (field.name for field in dataclasses.fields(cls)))
        return cls(**values)


_KINDS: dict[type, tuple[Any, str]] = {
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    bool: (bool, "true or false"),
    str: (str, "text"),
    tuple: (str | list | tuple, "text or a list"),
}


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    kind = value_type(field)
    accepted, description = _KINDS[kind]
    wrong = not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool)
    if wrong or (kind is float and not math.isfinite(value)):
        raise InputError(f"{field.name} must be {description}, not {value!r}.")
    if kind is tuple:
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    if field.metadata["choices"]:
        check_choice(field.name, value, field.metadata["choices"])
    for word, bound in field.metadata["bounds"].items():
        if (value < bound if word in ("at least", "above") else value > bound) or (
            value == bound and word in ("above", "below")
        ):
            raise InputError(f"{field.name} must be {word} {bound:,}, not {value}.")
    return kind(value)
