"""`weam check`: its flags, and the folder in which it works."""

import argparse
import contextlib
import hashlib
import json
import logging
import shutil
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from weam_tf.base.compiler import compile_sooner
from weam_tf.base.memory import keep_freed_memory
from weam_tf.cli.train_command import define_train, setting_values
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import FileFlags

EXAMPLE = """\
  weam check --train lexicon.tsv > suspects.tsv

It takes the flags of weam train. Running it again carries on."""
# Without --out, the work is kept in a folder whose name begins with this, until it is done.
FOLDER_PREFIX = "weam-check-"

log = logging.getLogger(__name__)


def define_check(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `weam check`."""
    parser.description = f"{parser.description}\n\n{EXAMPLE}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    define_train(parser, leave_out=())
    parser.usage = "%(prog)s --train FILE [FILE ...] [flags]"


def run_check(arguments: argparse.Namespace) -> None:
    """Score pairs by cross-validation, and write them to stdout, most suspect first."""
    values = checked_flags(setting_values(arguments))
    FileFlags.picked_from({**values, "out": FOLDER_PREFIX}).check_complete()
    keep_freed_memory()
    compile_sooner()
    from weam_tf.checking.cross_validation import trained_folds
    from weam_tf.checking.judging import judged
    from weam_tf.runs.inputs.run_inputs import Inputs

    inputs = Inputs.of_files(values)
    with _work_folder(values, inputs.contents) as out:
        result = judged(*trained_folds({**values, "out": out}, inputs, verbose=2))
        log.info(result)
        result.write(sys.stdout)
        sys.stdout.flush()


@contextlib.contextmanager
def _work_folder(values: Mapping[str, Any], contents: Mapping[str, Any]) -> Iterator[str]:
    """Yield `--out`, or else a folder for this command, which is kept only if it can resume."""
    if values.get("out"):
        yield values["out"]
        return
    command = json.dumps([values, contents], sort_keys=True).encode()
    folder = RunFolder(FOLDER_PREFIX + hashlib.sha256(command).hexdigest()[:8])
    can_resume = False
    try:
        yield str(folder.path)
    except BaseException as error:
        # A closed pipe means that the reader, such as `head`, has all that it wants.
        can_resume = folder.record.exists() and not isinstance(error, BrokenPipeError)
        raise
    finally:
        if not can_resume:
            shutil.rmtree(folder.path, ignore_errors=True)


COMMANDS = {"check": (define_check, run_check)}
