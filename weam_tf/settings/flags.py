"""Flags made from the fields of an `Options` dataclass."""

import argparse
import ast
import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from weam_tf.settings.options import describe, value_type


class Joined(argparse.Action):
    """Takes `a b` for `a,b`."""

    def __call__(self, _parser: Any, namespace: Any, values: Any, _flag: Any = None) -> None:
        setattr(namespace, self.dest, ",".join(values))


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def add_flags(
    parser: argparse._ActionsContainer,
    options: Any,
    leave_out: Collection[str] = (),
    chosen: Collection[str] = (),
) -> None:
    for field in dataclasses.fields(options):
        if field.name not in leave_out:
            add_flag(parser, field, describe(field, field.name in chosen))


def add_flag(parser: argparse._ActionsContainer, field: dataclasses.Field[Any], text: str) -> None:
    parsing: dict[type, dict[str, Any]] = {
        bool: {"action": argparse.BooleanOptionalAction},
        tuple: {"nargs": "+", "metavar": "FILE"},
        int: {"type": int, "metavar": "N"},
        float: {"type": float, "metavar": "X"},
        str: {"metavar": "NAME"},
        object: {"type": _literal, "metavar": "VALUE"},
    }
    if field.metadata["listed"]:
        parsing[str].update(nargs="+", action=Joined)
    flag, own = as_flag(field.metadata["flag"] or field.name), parsing[value_type(field)]
    parser.add_argument(flag, dest=field.name, default=argparse.SUPPRESS, help=text, **own)


def given(arguments: argparse.Namespace, options: Any) -> dict[str, Any]:
    """The values of those fields whose flags were typed."""
    return {name: getattr(arguments, name) for name in options.names() if name in arguments}


def as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flags(values: Mapping[str, Any], names: Collection[str]) -> str:
    """Those settings as one would type them."""
    flags = []
    for name, value in values.items():
        if name in names and isinstance(value, bool):
            flags.append(as_flag(name if value else f"no_{name}"))
        elif name in names and value not in (None, (), []):
            parts = value if isinstance(value, list | tuple) else [value]
            flags.append(" ".join([as_flag(name), *map(str, parts)]))
    return " ".join(flags)
