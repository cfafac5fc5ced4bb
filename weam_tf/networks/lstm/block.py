"""The base class of the LSTM network's blocks: dropout, residual connection and normalisation."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.ops.numerics import at_least_float32
from weam_tf.ops.random_bits import next_key, uniform

Tensors = dict[str, Any]


class Block(keras.Layer):
    """Base class of blocks that compute `LayerNorm(x + Dropout(sublayer(x)))`.

    A loop reads a block's weights once, as the plain tensors of `tensors()`, and draws its dropout
    masks beforehand. Inside the library, sequences are time-major: `(time, batch, width)`.

    Args:
        width: Size of the outputs.
        dropout: Share of the sublayer's outputs dropped in training.
        wrapped: Whether to have the residual connection and the normalisation.
        seed: Seed of the dropout.
    """

    def __init__(
        self,
        width: int,
        dropout: float = 0.0,
        wrapped: bool = True,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not 0 <= dropout < 1:
            raise ValueError(f"dropout must be at least 0 and below 1, not {dropout}.")
        self.supports_masking = True
        self.width = width
        self.dropout = dropout
        self.wrapped = wrapped
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)

    def build_wrapping(self, input_width: int) -> None:
        """In a wrapped block, check the input width and create the normalisation's weights."""
        if not self.wrapped:
            return
        if input_width != self.width:
            raise ValueError(
                f"The residual connection needs inputs of width {self.width}, not {input_width}."
            )
        self.gain = self.add_weight((self.width,), "ones", name="gain", autocast=False)
        self.shift = self.add_weight((self.width,), "zeros", name="shift", autocast=False)

    def tensors(self) -> Tensors:
        """Return the block's weights as plain tensors, by name."""
        if not self.wrapped:
            return {}
        return {"gain": tf.identity(self.gain), "shift": tf.identity(self.shift)}

    def draw_keep(self, inputs: tf.Tensor, training: bool) -> Tensors:
        """Draw the dropout mask for every position of `inputs`. Without dropout, return `{}`."""
        if not training or not self.dropout:
            return {}
        shape = [*tf.unstack(tf.shape(inputs))[:-1], self.width]
        return {"keep": uniform(next_key(self.seed_generator), shape) >= self.dropout}

    def wrap(self, tensors: Tensors, x: tf.Tensor, y: tf.Tensor, keep: Tensors) -> tf.Tensor:
        """Combine the block's input `x` and its sublayer's output `y`."""
        if keep:
            y = y * (tf.cast(keep["keep"], y.dtype) / (1 - self.dropout))
        if not self.wrapped:
            return y
        total = at_least_float32(x) + at_least_float32(y)
        centred = total - tf.reduce_mean(total, axis=-1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
        normal = centred * tf.math.rsqrt(variance + 1e-5)
        return tf.cast(normal * tensors["gain"] + tensors["shift"], y.dtype)

    def get_config(self) -> dict[str, Any]:
        own = {"width": self.width, "dropout": self.dropout, "wrapped": self.wrapped}
        return {**super().get_config(), **own, "seed": self.seed}
