"""The supported pretrained architectures. This module loads without TensorFlow."""

from typing import Any

from weam_tf.networks.pretrained import bart, t5
from weam_tf.networks.pretrained.shape import Shape, Weight

# The module for each `model_type` of a config. Each module defines `shape_of`, `source_opening`,
# `decoder_start`, `weights` and `LEARNING_RATE`.
ARCHITECTURES: dict[str, Any] = {"t5": t5, "mt5": t5, "bart": bart}
SIDES = ("encoder", "decoder")


def weights_of(shape: Shape, side: str) -> dict[str, Weight]:
    """Return the weights of the `"encoder"` or `"decoder"` side, by this library's names."""
    return ARCHITECTURES[shape.architecture].weights(shape, side)
