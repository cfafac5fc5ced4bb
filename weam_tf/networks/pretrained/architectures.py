"""The architectures by the `model_type` of their configs. This module loads without TensorFlow."""

from typing import Any

from weam_tf.networks.pretrained import bart, t5
from weam_tf.networks.pretrained.shape import Shape, Weight

# Each has `shape_of`, `source_opening`, `decoder_start`, `weights` and `LEARNING_RATE`.
ARCHITECTURES: dict[str, Any] = {"t5": t5, "mt5": t5, "bart": bart}
SIDES = ("encoder", "decoder")


def weights_of(shape: Shape, side: str) -> dict[str, Weight]:
    return ARCHITECTURES[shape.architecture].weights(shape, side)
