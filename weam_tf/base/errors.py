"""The errors that the command line reports without a traceback."""

import difflib
from collections.abc import Iterable

# Advice for a saved file that names an unregistered class. Loading a file never imports a module.
HOW_TO_IMPORT = "Import the module that registers it, which for the weam command is --import MODULE"


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause."""


class TrainingDiverged(ArithmeticError):
    """The loss or the weights are no longer finite."""


def check_choice(what: str, value: object, choices: Iterable[str]) -> None:
    """Raise `InputError`, naming the nearest valid choice, unless `value` is one."""
    names = list(choices)
    if value in names:
        return
    nearest = difflib.get_close_matches(str(value), names, n=1)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {', '.join(names)}."
    raise InputError(f"Unknown {what} {value!r}. {advice}")
