"""The transducer as `--network transducer`. This module loads without TensorFlow."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from weam_tf.networks.family import CopyingFamily, Values
from weam_tf.networks.task import Task, usual_training
from weam_tf.networks.transducer.options import TransducerOptions


class Shape(NamedTuple):
    pairs: int
    width: int
    layers: int
    dropout: float
    learning_rate: float


SHAPES = (
    Shape(800, 96, 1, 0.3, 6e-3),
    Shape(8_000, 128, 2, 0.2, 4e-3),
)
# It need not learn to keep its place, so it takes this share of the usual epochs.
EFFORT = 0.6


class TransducerFamily(CopyingFamily):
    def suited(self, task: Task, given: Values) -> dict[str, Any]:
        shape = task.nearest(SHAPES, SHAPES)
        return {
            **usual_training(task, effort=EFFORT),
            **{name: getattr(shape, name) for name in Shape._fields[1:]},
            **self.copying(given.get("copy", task.can_copy)),
            # Smoothing would ask for a chance of ending before the head has reached the end.
            "label_smoothing": 0.0,
        }

    def tag_arguments(self, ids: Sequence[int]) -> dict[str, Any]:
        return {"tags": list(ids)}

    def weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        return (sum(sizes) + 24 * settings["layers"] * settings["width"]) * settings["width"]


TRANSDUCER = TransducerFamily(
    "transducer",
    "weam_tf.networks.transducer.network:Transducer",
    TransducerOptions,
    chosen=(*Shape._fields[1:], "copy", "label_smoothing"),
)
