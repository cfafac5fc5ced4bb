"""Small functions that several layers share."""

import keras
from keras import ops

from weam_tf.ops.products import Tensor, remember

# Stands for minus infinity, which turns into NaN when multiplied by zero.
IMPOSSIBLE = -1e9


def precise(x: Tensor) -> Tensor:
    """`x` with at least 32 bits."""
    return x if keras.backend.standardize_dtype(x.dtype) == "float64" else ops.cast(x, "float32")


def row_max(x: Tensor) -> Tensor:
    """The maximum over the last axis, kept as an axis, without a gradient."""
    return remember(lambda: ops.max(x, axis=-1, keepdims=True))


def is_word(logits: Tensor, ids: Tensor) -> Tensor:
    """A one-hot boolean shaped like `logits`."""
    words = ops.arange(ops.shape(logits)[-1], dtype="int32")
    return ops.equal(words, ops.cast(ids, "int32")[..., None])


def setting(layer: keras.Layer, name: str, value: float) -> keras.Variable:
    """A scalar that a callback may assign while a compiled step reads it."""
    return layer.add_weight(
        name=name,
        shape=(),
        initializer=keras.initializers.Constant(value),
        trainable=False,
        autocast=False,
    )


def check_rate(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value}.")
