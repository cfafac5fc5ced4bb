"""The entry point of the `weam` command: parsing, dispatch, and errors as exit codes."""

import argparse
import difflib
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from weam_tf import __version__
from weam_tf.base.errors import InputError, TrainingDiverged
from weam_tf.base.imports import import_all
from weam_tf.base.lazy import NotInstalled, needing_full_install
from weam_tf.base.native_logs import quiet_tensorflow
from weam_tf.cli import console

# The module of each command. Only the module of the command that is run is imported.
MODULES = {
    "train": "train_command",
    "check": "check_command",
    **dict.fromkeys(("info", "generate", "score", "export"), "inference_commands"),
    "lexicon": "lexicon_command",
    "serve": "serve_command",
    "evaluate": "evaluate_command",
    **dict.fromkeys(("report", "compare"), "measuring_commands"),
}


def command_named(name: str) -> tuple[Callable[..., None], Callable[..., None]]:
    """Return the function that defines a command's flags, and the function that runs it."""
    return importlib.import_module(f"weam_tf.cli.{MODULES[name]}").COMMANDS[name]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _define_import(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module or a .py file that registers your own network or other classes",
    )


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse the command line. The result's `handler` is the function that runs the command."""
    # `--import` is handled first, because a user's network brings flags of its own.
    _define_import(first := _Parser(prog="weam", add_help=False, allow_abbrev=False))
    known, rest = first.parse_known_args(argv)
    import_all(known.imports)
    parser = _Parser(
        prog="weam",
        description="Sequence-to-sequence models that learn from their own predictions.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in rest[:1] if rest and rest[0] in MODULES else MODULES:
        define, run = command_named(name)
        command = commands.add_parser(
            name, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        command.set_defaults(handler=run, imported=bool(known.imports))
        define(command)
        _define_import(command)
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        command = commands.choices[arguments.command]
        flags = list(command._option_string_actions)
        nearest = difflib.get_close_matches(unknown[0].partition("=")[0], flags, n=1)
        advice = f"Did you mean {nearest[0]}?" if nearest else f"See {command.prog} --help."
        raise InputError(f"Unknown argument {unknown[0]}. {advice}")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code: 2 for bad input and 1 for other known failures.

    Ctrl-C gives 130 and a closed pipe 141, as in a shell.
    """
    try:
        with quiet_tensorflow(), needing_full_install():
            console.set_up()
            arguments = parse(argv)
            arguments.handler(arguments)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, TrainingDiverged, OSError, MemoryError, NotInstalled) as error:
        print(f"weam: {str(error) or type(error).__name__}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return 0
