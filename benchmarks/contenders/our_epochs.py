"""`weam train`, an epoch a turn. Each turn names the command that translates with its model."""

import sys
from typing import Any

import weam_tf.quiet  # noqa: F401
from benchmarks.turns import end_turn
from weam_tf.base.memory import collect_less_often
from weam_tf.cli.main import main

collect_less_often()  # as the command does before it imports TensorFlow

from weam_tf.callbacks.progress import Progress  # noqa: E402

corpus, out, *flags = sys.argv[1:]


def report(*_: Any, **__: Any) -> None:
    end_turn(1, translate=[sys.executable, "-m", "weam_tf", "generate", out, "--beam", "1"])


Progress.on_epoch_end = report  # type: ignore[method-assign]
files = [
    each
    for split in ("train", "valid")
    for each in (f"--{split}", f"{corpus}/{split}.de", f"{corpus}/{split}.en")
]
if status := main(["train", *files, "--out", out, *flags]):
    sys.exit(status)
end_turn(0, finished=True)
