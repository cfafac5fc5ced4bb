"""`--import`: the only way in which the command runs a user's code."""

import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from weam_tf.base.errors import InputError


def import_all(modules: Iterable[str]) -> None:
    """Import each module, given by its name or by the path of a `.py` file."""
    for module in modules:
        path, is_file = Path(module), module.endswith(".py")
        folder, name = (path.absolute().parent, path.stem) if is_file else (os.getcwd(), module)
        if is_file and not path.is_file():
            raise InputError(f"Cannot import {module}: there is no such file.")
        # The folder goes last, so that a user's file never shadows an installed package.
        sys.path.append(str(folder))
        try:
            loaded = importlib.import_module(name)
        except (ImportError, TypeError) as error:
            raise InputError(f"Cannot import {module}: {error}.") from error
        if is_file and not path.samefile(loaded.__file__ or folder):
            raise InputError(f"Cannot import {module}: Python has another {name}. Rename the file.")
