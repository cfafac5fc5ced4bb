"""`CORPUS OUT MINUTES FLAG...`: OpenNMT-py's training, fitted to its minutes as ours is.

It has no such flag, so here its rate follows the clock, and it saves and stops when time is up.
"""

import sys
import time
from typing import Any

STARTED = time.monotonic()

from onmt.models.model_saver import ModelSaverBase  # noqa: E402
from onmt.utils.optimizers import Optimizer  # noqa: E402

from benchmarks.contenders.opennmt_py_training import train_on  # noqa: E402

corpus, out, minutes, *flags = sys.argv[1:]
save, peak = ModelSaverBase.save, Optimizer.learning_rate


def share_left() -> float:
    return max(1 - (time.monotonic() - STARTED) / (60 * float(minutes)), 0)


def save_at_the_end(saver: Any, step: int, **options: Any) -> None:
    if not share_left():
        save(saver, step, **options)
        sys.exit()


ModelSaverBase.save = save_at_the_end
Optimizer.learning_rate = lambda optimizer: peak(optimizer) * min(2 * share_left(), 1)
train_on(corpus, [*flags, "--save_checkpoint_steps", "1", "--save_model", f"{out}/model"])
