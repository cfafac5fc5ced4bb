"""Flags made from the fields of an `Options` dataclass."""

import argparse
import ast
import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from weam_tf.settings.options import describe, value_type


class Joined(argparse.Action):
    """Joins a flag's values with commas, so that `a b` means `a,b`."""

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
    chosen: Mapping[str, str] | None = None,
) -> None:
    """Add a flag to `parser` for each field of the `Options` class `options`.

    Args:
        leave_out: The fields that get no flag.
        chosen: The usual values of the fields that are chosen from the data, as in `describe`.
    """
    for field in dataclasses.fields(options):
        if field.name not in leave_out:
            add_flag(parser, field, describe(field, (chosen or {}).get(field.name)))


def add_flag(parser: argparse._ActionsContainer, field: dataclasses.Field[Any], text: str) -> None:
    """Add the flag of one field, with `text` as its help. An omitted flag sets no attribute."""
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
    """Return the values of the fields of `options` whose flags are on the command line."""
    return {name: getattr(arguments, name) for name in options.names() if name in arguments}


def as_flag(name: str) -> str:
    """Return a setting's flag, such as `--n-best` for `n_best`."""
    return "--" + name.replace("_", "-")


def as_flags(values: Mapping[str, Any], names: Collection[str]) -> str:
    """Return the settings that `names` lists as command-line flags with their `values`."""
    flags = []
    for name, value in values.items():
        if name in names and isinstance(value, bool):
            flags.append(as_flag(name if value else f"no_{name}"))
        elif name in names and value not in (None, (), []):
            parts = value if isinstance(value, list | tuple) else [value]
            flags.append(" ".join([as_flag(name), *map(str, parts)]))
    return " ".join(flags)
