"""Scaled dot-product attention over the encoder's output, as a residual block."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.block import Block, Tensors
from weam_tf.networks.network import swap_batch_and_time
from weam_tf.ops.numerics import IMPOSSIBLE, at_least_float32
from weam_tf.ops.products import product


@keras.saving.register_keras_serializable(package="weam_tf")
class AttentionBlock(Block):
    """`LayerNorm(x + Dropout(attention(x, memory)))`, by scaled dot product.

    Keys and values are projections of the memory; `x` is the query. With one head, projecting the
    query or the result too would add weights but no expressive power.

    Args:
        width: Size of the inputs and outputs.
        heads: Number of heads; it must divide `width`.
        dropout, wrapped, seed: As in `LSTMBlock`.

    Call arguments:
        inputs: `(batch, time, width)`.
        memory: `(batch, source time, features)`.
        memory_mask: `(batch, source time)`; taken from the memory's Keras mask if it has one.

    Returns:
        `(batch, time, width)`.

    >>> AttentionBlock(8)(tf.ones((2, 5, 8)), tf.ones((2, 7, 8))).shape
    TensorShape([2, 5, 8])
    """

    def __init__(self, width: int, heads: int = 1, **kwargs: Any) -> None:
        super().__init__(width, **kwargs)
        if heads < 1 or width % heads:
            raise ValueError(f"heads must divide the width {width}, and {heads} does not.")
        self.heads = heads

    def build(self, inputs_shape: Any, memory_shape: Any) -> None:
        self.build_wrapping(inputs_shape[-1])
        shape = (memory_shape[-1], self.width)
        self.key_kernel = self.add_weight(shape, "identity", name="key_kernel")
        self.value_kernel = self.add_weight(shape, "identity", name="value_kernel")

    def read(self, memory: tf.Tensor, mask: tf.Tensor) -> Tensors:
        """Return the block's `tensors()`, together with the keys and values of a memory.

        Args:
            memory: The encoder's output, `(batch, source time, features)`.
            mask: True at the real source positions, `(batch, source time)`.
        """
        size = self.width // self.heads

        def project(kernel: tf.Tensor) -> tf.Tensor:
            shape = (tf.shape(memory)[0], tf.shape(memory)[1], self.heads, size)
            projected = tf.reshape(product("bsm,md->bsd", memory, kernel), shape)
            return tf.transpose(projected, [0, 2, 1, 3])

        return {
            **self.tensors(),
            "keys": project(tf.cast(self.key_kernel, self.compute_dtype) * size**-0.5),
            "values": project(tf.cast(self.value_kernel, self.compute_dtype)),
            "real": mask[:, None, :],
        }

    def attend(self, tensors: Tensors, x: tf.Tensor, keep: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the block's outputs, and its attention weights averaged over the heads.

        Args:
            tensors: The result of `read`.
            x: The queries, `(..., batch, width)`.
            keep: The dropout mask from `draw_keep`.
        """
        weights = normalised(self.scores(tensors, x))
        y = self.mean_value(tensors, weights)
        return self.wrap(tensors, x, y, keep), tf.reduce_mean(weights, axis=-2)

    def scores(self, tensors: Tensors, x: tf.Tensor) -> tf.Tensor:
        """Return the attention logits, `(..., batch, heads, source time)`, with padding masked."""
        leading = tf.unstack(tf.shape(x))[:-1]
        queries = tf.reshape(x, [*leading, self.heads, self.width // self.heads])
        scores = at_least_float32(product("...bhd,bhsd->...bhs", queries, tensors["keys"]))
        return tf.where(tensors["real"], scores, IMPOSSIBLE)

    def mean_value(self, tensors: Tensors, weights: tf.Tensor) -> tf.Tensor:
        """Return each head's weighted mean of the values, joined into `(..., batch, width)`."""
        values = tensors["values"]
        read = product("...bhs,bhsd->...bhd", tf.cast(weights, values.dtype), values)
        return tf.reshape(read, [*tf.unstack(tf.shape(read))[:-2], self.width])

    def call(
        self,
        inputs: tf.Tensor,
        memory: tf.Tensor,
        memory_mask: tf.Tensor = None,
        training: bool = False,
    ) -> tf.Tensor:
        x = swap_batch_and_time(inputs)
        tensors = self.read(memory, mask_or_all(memory_mask, memory))
        return swap_batch_and_time(self.attend(tensors, x, self.draw_keep(x, training))[0])

    def compute_output_shape(self, inputs_shape: Any, memory_shape: Any) -> Any:
        return (*inputs_shape[:-1], self.width)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "heads": self.heads}


def normalised(scores: tf.Tensor) -> tf.Tensor:
    """Return the softmax of `scores`.

    In a loop, `tf.nn.softmax` would make TensorFlow's graph optimizer log a warning.
    """
    return tf.exp(tf.nn.log_softmax(scores))


def mask_or_all(mask: tf.Tensor | None, sequence: tf.Tensor) -> tf.Tensor:
    """Return `mask`, or if it is None, an all-True mask over the first two axes of `sequence`."""
    return tf.ones(tf.shape(sequence)[:2], tf.bool) if mask is None else mask
