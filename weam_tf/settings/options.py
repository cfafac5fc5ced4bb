"""Typed, checked settings: dataclass fields that also define the command line's flags."""

import dataclasses
import inspect
import math
import numbers
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

from weam_tf.base.errors import InputError, check_choice

Function = TypeVar("Function", bound=Callable[..., Any])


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
    formerly: Any = dataclasses.MISSING,
    listed: bool = False,
) -> Any:
    """Return the dataclass field that declares a setting.

    Args:
        help: The flag's help text.
        choices: The allowed values, if they are limited.
        at_least: An inclusive lower bound.
        above: An exclusive lower bound.
        at_most: An inclusive upper bound.
        below: An exclusive upper bound.
        flag: The flag's name, if it differs from the field's.
        formerly: The value for runs that predate the setting, if that is not `default`.
        listed: Whether the value is a comma-separated list, whose flag also takes separate items.
    """
    bounds = {"at least": at_least, "above": above, "at most": at_most, "below": below}
    bounds = {word: bound for word, bound in bounds.items() if bound is not None}
    metadata: dict[str, Any] = {"help": help, "choices": choices, "bounds": bounds, "flag": flag}
    metadata["formerly"] = default if formerly is dataclasses.MISSING else formerly
    metadata["listed"] = listed
    return dataclasses.field(default=default, metadata=metadata)


def value_type(field: dataclasses.Field[Any]) -> type:
    """Return the type of a field's values: `int` for `int` or `int | None`, and so on.

    A tuple of strings gives `tuple`. A field typed `Any` gives `object`, and is not checked.
    """
    if typing.get_origin(field.type) is tuple:
        return tuple
    if field.type is Any:
        return object
    return typing.cast(type, (typing.get_args(field.type) or [field.type])[0])


@dataclasses.dataclass(frozen=True)
class Options:
    """The base class of a group of settings. It checks each `option`'s type, choices and bounds."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or type(None) not in typing.get_args(field.type):
                object.__setattr__(self, field.name, _checked(field, value))

    @classmethod
    def names(cls) -> list[str]:
        """Return the names of the settings, in the order of their declaration."""
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def picked_from(cls, values: Mapping[str, Any]) -> Self:
        """Build the options from `values`, ignoring the names that are not fields of this class."""
        return cls(**{name: values[name] for name in cls.names() if name in values})

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Like the constructor, but a misspelt name gets an error with the nearest valid one."""
        for name in values:
            check_choice("setting", name, cls.names())
        return cls(**values)


def describe(field: dataclasses.Field[Any], chosen: str | None = None) -> str:
    """Return a setting's help text, with its choices and its default.

    For a setting that is chosen from the data, `chosen` lists its usual values, or is empty. The
    field's own default is then shown as the paper's value.
    """
    text = field.metadata["help"]
    if choices := field.metadata["choices"]:
        text += f": {', '.join(choices)}"
    shown = field.default not in (None, (), "") and value_type(field) is not bool
    if chosen is not None:
        notes = ["chosen from the data", chosen, f"paper: {field.default}" if shown else ""]
        return f"{text} ({'; '.join(filter(None, notes))})"
    if shown and "(default" not in text:
        text += f" (default: {field.default})"
    return text


def merged(owners: Mapping[str, Sequence[type[Options]]]) -> type[Options]:
    """Return one `Options` class with a field for each setting of any owner.

    Each field is None unless it is given. Its choices and bounds are left to its owner to check.

    Args:
        owners: Each owner's classes of options, by the name that the help shows for that owner.
    """
    types: dict[str, type] = {}
    helps: dict[str, dict[str, list[str]]] = {}
    for owner, classes in owners.items():
        for field in (field for cls in classes for field in dataclasses.fields(cls)):
            types[field.name] = value_type(field)
            helps.setdefault(field.name, {}).setdefault(describe(field), []).append(owner)
    fields = [
        (
            name,
            types[name] | None,
            option(None, "; ".join(f"[{', '.join(by)}] {text}" for text, by in texts.items())),
        )
        for name, texts in helps.items()
    ]
    return dataclasses.make_dataclass("Merged", fields, bases=(Options,), frozen=True)


def taking(options: type[Options]) -> Callable[[Function], Function]:
    """Return a decorator that shows the fields of `options` in a function's signature.

    The function takes the fields as `**options`, or among its `**kwargs`.
    """

    def decorate(function: Function) -> Function:
        *own, rest = inspect.signature(function).parameters.values()
        own += [rest] if rest.name == "kwargs" else []
        keyword = inspect.Parameter.KEYWORD_ONLY
        fields = [
            inspect.Parameter(field.name, keyword, default=field.default, annotation=field.type)
            for field in dataclasses.fields(options)
        ]
        place = sum(parameter.kind < keyword for parameter in own)
        vars(function)["__signature__"] = inspect.Signature([*own[:place], *fields, *own[place:]])
        return function

    return decorate


# For each type of setting, the values that it accepts and its description in an error message.
_KINDS: dict[type, tuple[Any, str]] = {
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "text"),
    tuple: (str | list | tuple, "text or a list"),
}


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """Return `value` converted to the field's type, or raise `InputError`."""
    kind = value_type(field)
    if kind is object:
        return value
    if kind is bool:
        if value not in (False, True):
            raise InputError(f"{field.name} must be true or false, not {value!r}.")
        return bool(value)
    accepted, description = _KINDS[kind]
    wrong = not isinstance(value, accepted) or isinstance(value, bool)
    bounds = field.metadata["bounds"]
    if wrong or (kind is float and not math.isfinite(value) and value not in bounds.values()):
        raise InputError(f"{field.name} must be {description}, not {value!r}.")
    if kind is tuple:
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    if field.metadata["choices"]:
        check_choice(field.name, value, field.metadata["choices"])
    for word, bound in bounds.items():
        if (value < bound if word in ("at least", "above") else value > bound) or (
            value == bound and word in ("above", "below")
        ):
            raise InputError(f"{field.name} must be {word} {bound:,}, not {value}.")
    return kind(value)
