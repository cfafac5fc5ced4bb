"""The transducer as `--network transducer`. This module loads without TensorFlow."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from weam_tf.networks.family import CopyingFamily, Values
from weam_tf.networks.task import FEW_STEPS, Task, usual_training
from weam_tf.networks.transducer.options import TransducerOptions


class Row(NamedTuple):
    """The transducer's default settings for a corpus of about `pairs` pairs."""

    pairs: int
    length: int  # corpora whose mean target is longer than this get fewer epochs
    total_decay: float  # weight decay * learning rate * number of steps
    epochs: int
    ensemble: int
    width: int
    layers: int
    dropout: float
    word_dropout: float
    optimizer: str
    learning_rate: float
    batch_tokens: int
    buckets: int
    validations: int
    made_up_stems: float


# fmt: off
ROWS = (
    # The columns are the fields of `Row`, in order.
    Row(100,    14, 2.2,  150, 4,  64, 1,  0.3,  0.2,  "adam", 0.012,  256, 2,  1, 0.3),
    Row(800,    20, 3.5,   48, 4,  96, 1,  0.35, 0.25, "adam", 0.008,  384, 2,  1, 0.3),
    Row(8_000,  10, 2.0,   24, 4,  96, 2,  0.15, 0.1,  "muon", 0.008, 1024, 3,  2, 0.0),
    Row(50_000, 10, 1.5,   10, 2, 128, 2,  0.1,  0.1,  "muon", 0.007, 1024, 3,  2, 0.0),
)
# Replaces the third row for running text. Most inputs will then be words from the training data, so
# the network must memorise them.
RUNNING_TEXT_ROW = (
    Row(8_000,  10, 0.8,   32, 2, 128, 2,  0.1,  0.0,  "muon", 0.008, 1024, 3,  2, 0.0)
)
# fmt: on
CHOSEN = Row._fields[3:]  # the fields that are settings of a run
MAX_EPOCHS = 200
TOKENS_PER_MINUTE = 400_000  # the training speed of one core at width 96
MIN_EPOCHS_TO_OVERFIT = 4  # a shorter run memorises nothing, and needs no dropout


class TransducerFamily(CopyingFamily):
    """The transducer's family, the default for words whose targets keep their source's order."""

    def is_default_for(self, task: Task, given: Values) -> bool:
        return task.in_order and not given.get("embeddings")

    def suited(self, task: Task, given: Values) -> dict[str, Any]:
        row, copy = task.nearest(ROWS, ROWS), given.get("copy", task.can_copy)
        row = RUNNING_TEXT_ROW if task.running_text and row is ROWS[2] else row
        epochs = row.epochs * math.sqrt(row.pairs / task.pairs) * min(row.length / task.length, 1)
        epochs = min(epochs, MAX_EPOCHS)
        steps = task.steps(epochs, row.batch_tokens)
        if math.isfinite(task.core_minutes):  # a new model on a CPU, with --minutes
            row = _scaled_down(
                row, TOKENS_PER_MINUTE * given["minutes"] / (task.pairs * task.length)
            )
        return {
            **usual_training(task),
            **{name: getattr(row, name) for name in CHOSEN},
            "epochs": math.ceil(epochs / task.repeats),
            "weight_decay": round(row.total_decay / row.learning_rate / max(steps, FEW_STEPS), 3),
            **self.copying(copy),
            "made_up_stems": row.made_up_stems * (copy and task.spelling),
            "lstm_members": row is ROWS[1] and not copy,
            # Smoothing would give the end token probability before the head reaches the end.
            "label_smoothing": 0.0,
        }

    def tag_arguments(self, ids: Sequence[int]) -> dict[str, Any]:
        return {"tags": list(ids)}

    def width(self, settings: Values) -> int | None:
        """Return the input width of an upper encoder layer, or None if there is only one layer.

        An upper layer reads the outputs of both directions, and its own state.
        """
        return 3 * settings["width"] if settings["layers"] > 1 else None

    def weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        return (sum(sizes) + 12 * settings["layers"] * settings["width"]) * settings["width"]


def _scaled_down(row: Row, epochs: float) -> Row:
    """Adjust a row for a run that has time for only `epochs` epochs.

    With under half of the row's epochs, the run takes the previous row's smaller network. A run
    that is too short to overfit has no dropout.
    """
    if epochs < row.epochs / 2:
        smaller = max((x for x in ROWS if x.pairs < row.pairs), default=row)
        names = ("width", "layers")
        row = row._replace(**{name: getattr(smaller, name) for name in names})
    return row._replace(dropout=0.0, word_dropout=0.0) if epochs < MIN_EPOCHS_TO_OVERFIT else row


TRANSDUCER = TransducerFamily(
    "transducer",
    "weam_tf.networks.transducer.network:Transducer",
    TransducerOptions,
    chosen=(*CHOSEN, "weight_decay", "copy", "label_smoothing"),
    side_by_side=True,
    scales_weight_decay=True,
    # The head soon learns to copy, and hiding a letter makes a word that it cannot learn.
    least_hiding=0.002,
)
