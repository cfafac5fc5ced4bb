"""The transducer as `--network transducer`. This module loads without TensorFlow."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from weam_tf.networks.family import CopyingFamily, Values
from weam_tf.networks.task import Task, usual_training
from weam_tf.networks.transducer.options import TransducerOptions


class Row(NamedTuple):
    pairs: int
    epochs: int
    ensemble: int
    width: int
    layers: int
    dropout: float
    word_dropout: float
    learning_rate: float
    weight_decay: float
    batch_tokens: int
    buckets: int
    validations: int
    made_up_stems: float


# fmt: off
ROWS = (
    #   pairs epochs members width layers dropouts  rate   decay batch buckets validations stems
    Row(100,     120,   4,     64,   1,   0.3, 0.2,  0.012, 0.3,  256,    2,     1,     0.3),
    Row(800,     36,   4,     96,   1,   0.3, 0.2,  0.008, 0.3,  384,    2,     1,     0.3),
    Row(8_000,   16,   4,    128,   2,   0.2, 0.1,  0.006, 0.1,  512,    3,     3,     0.0),
)
# fmt: on
MOST_EPOCHS = 200


class TransducerFamily(CopyingFamily):
    def is_default_for(self, task: Task, given: Values) -> bool:
        return task.in_order and not given.get("embeddings")

    def suited(self, task: Task, given: Values) -> dict[str, Any]:
        row = task.nearest(ROWS, ROWS)
        epochs = min(row.epochs * math.sqrt(row.pairs / task.pairs), MOST_EPOCHS)
        copy = given.get("copy", task.can_copy)
        return {
            **usual_training(task),
            **{name: getattr(row, name) for name in Row._fields[1:]},
            "epochs": math.ceil(epochs / task.repeats),
            **self.copying(copy),
            "made_up_stems": row.made_up_stems * (copy and task.spelling),
            # Smoothing would ask for a chance of ending before the head has reached the end.
            "label_smoothing": 0.0,
        }

    def tag_arguments(self, ids: Sequence[int]) -> dict[str, Any]:
        return {"tags": list(ids)}

    def weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        return (sum(sizes) + 12 * settings["layers"] * settings["width"]) * settings["width"]


TRANSDUCER = TransducerFamily(
    "transducer",
    "weam_tf.networks.transducer.network:Transducer",
    TransducerOptions,
    chosen=(*Row._fields[1:], "copy", "label_smoothing"),
    side_by_side=True,
)
