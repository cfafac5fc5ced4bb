"""Flags made from the fields of an `Options` dataclass."""

import argparse
import dataclasses
from collections.abc import Collection
from typing import Any

from weam_tf.settings.options import describe, value_type


class Joined(argparse.Action):
    """Takes `a b` for `a,b`."""

    def __call__(self, _parser: Any, namespace: Any, values: Any, _flag: Any = None) -> None:
        setattr(namespace, self.dest, ",".join(values))


def add_flags(
    parser: argparse._ActionsContainer,
    options: Any,
    leave_out: Collection[str] = (),
    chosen: Collection[str] = (),
) -> None:
    for field in dataclasses.fields(options):
        if field.name in leave_out:
            continue
        kind, text = value_type(field), describe(field, field.name in chosen)
        parsing: dict[type, dict[str, Any]] = {
            bool: {"action": argparse.BooleanOptionalAction},
            tuple: {"nargs": "+", "metavar": "FILE"},
            int: {"type": int, "metavar": "N"},
            float: {"type": float, "metavar": "X"},
            str: {"metavar": "NAME"},
        }
        if field.metadata["listed"]:
            parsing[str].update(nargs="+", action=Joined)
        flag = "--" + (field.metadata["flag"] or field.name).replace("_", "-")
        parser.add_argument(
            flag, dest=field.name, default=argparse.SUPPRESS, help=text, **parsing[kind]
        )


def given(arguments: argparse.Namespace, options: Any) -> dict[str, Any]:
    """The values of those fields whose flags were typed."""
    return {name: getattr(arguments, name) for name in options.names() if name in arguments}
