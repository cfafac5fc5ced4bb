import argparse
import contextlib
import logging
import sys
import time
from typing import Any

from weam_tf.cli.flags import add_flags, given
from weam_tf.memory import keep_freed_memory
from weam_tf.training.settings import CHOSEN, LENGTHS, FileFlags, Settings, check_given, read_config

log = logging.getLogger(__name__)


def define_train(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    add_flags(parser, Settings, leave_out, CHOSEN)
    parser.add_argument("--config", metavar="FILE.toml", help="settings; flags override them")


def setting_values(arguments: argparse.Namespace) -> dict[str, Any]:
    values = read_config(arguments.config) if arguments.config else {}
    flags = given(arguments, Settings)
    if flags.keys() & set(LENGTHS):
        values = {name: x for name, x in values.items() if name not in LENGTHS}
    return {**values, **flags}


def run_train(arguments: argparse.Namespace) -> None:
    """Train a model, or carry on training one."""
    started, values = time.monotonic(), setting_values(arguments)
    check_given(values)
    FileFlags.picked_from(values).check_complete()
    keep_freed_memory()
    from weam_tf.training.run import train

    # Keras prints its progress bar to stdout.
    with contextlib.redirect_stdout(sys.stderr):
        settings, best = train(values, 1 if sys.stderr.isatty() else 2, started=started)
    log.info(f"The model in {settings.out} scored {best:.2f} {settings.metric} on validation.")


COMMANDS = {"train": (define_train, run_train)}
