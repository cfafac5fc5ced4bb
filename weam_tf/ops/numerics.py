"""Small functions that several layers share."""

import keras
from keras import ops

from weam_tf.ops.products import Tensor, remember

# The logit of a word that is ruled out. Minus infinity would give NaN when multiplied by zero.
IMPOSSIBLE = -1e9


def at_least_float32(x: Tensor) -> Tensor:
    """Cast `x` to float32, unless it is float64."""
    return x if keras.backend.standardize_dtype(x.dtype) == "float64" else ops.cast(x, "float32")


def row_max(x: Tensor) -> Tensor:
    """Return the maximum over the last axis, keeping that axis, without a gradient."""
    return remember(lambda: ops.max(x, axis=-1, keepdims=True))


def one_hot_mask(logits: Tensor, ids: Tensor) -> Tensor:
    """Return `ids` as a one-hot boolean mask shaped like `logits`."""
    words = ops.arange(ops.shape(logits)[-1], dtype="int32")
    return ops.equal(words, ops.cast(ids, "int32")[..., None])


def scalar_weight(layer: keras.Layer, name: str, value: float) -> keras.Variable:
    """Add a non-trainable scalar weight to `layer`, with the initial `value`, and return it.

    A callback can assign the weight, and a compiled step reads the new value.
    """
    return layer.add_weight(
        name=name,
        shape=(),
        initializer=keras.initializers.Constant(value),
        trainable=False,
        autocast=False,
    )


def check_rate(name: str, value: float) -> None:
    """Raise a `ValueError` that names the argument unless `value` is between 0 and 1."""
    if not 0 <= value <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value}.")
