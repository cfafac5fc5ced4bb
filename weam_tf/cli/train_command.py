import argparse
import contextlib
import logging
import sys
from typing import Any

from weam_tf.cli.flags import add_flags, given
from weam_tf.training.settings import Settings, read_config

log = logging.getLogger(__name__)


def define_train(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    add_flags(parser, Settings, leave_out)
    parser.add_argument("--config", metavar="FILE.toml", help="settings; flags override them")


def setting_values(arguments: argparse.Namespace) -> dict[str, Any]:
    values = read_config(arguments.config) if arguments.config else {}
    flags = given(arguments, Settings)
    if flags.keys() & {"epochs", "steps"}:
        values = {name: x for name, x in values.items() if name not in ("epochs", "steps")}
    return {**values, **flags}


def run_train(arguments: argparse.Namespace) -> None:
    """Train a model, or carry on training one."""
    settings = Settings.from_mapping(setting_values(arguments))
    from weam_tf.training.run import train

    # Keras prints its progress bar to stdout.
    with contextlib.redirect_stdout(sys.stderr):
        best = train(settings, verbose=1 if sys.stderr.isatty() else 2)
    log.info(f"The model in {settings.out} scored {best:.2f} {settings.metric} on validation.")


COMMANDS = {"train": (define_train, run_train)}
