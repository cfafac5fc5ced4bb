"""Tells the decoder how much of the source it has read, so that it neither loops nor ends early.

With `c[s]` the sum of the earlier attention on source position `s`, and `a` the present attention:

    unread[s] = exp(-2 c[s])
    x + 3 (1 - sum(a unread)) u + 3 log(1 + sum(unread)) v

Neither term feeds back into the attention, so training needs no loop for them.
"""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.block import Tensors

# One step of full attention leaves exp(-2), about a seventh, of a position unread.
UNREAD_DECAY = 2.0
# The two learned vectors start at zero, and this factor lets them grow within a short run.
VECTOR_SCALE = 3.0


class Coverage(keras.Layer):
    """Adds two learned vectors of size `width` to the decoder's output.

    `again_vector`, the formula's `u`, is scaled by the attention on what was already read.
    `left_vector`, the formula's `v`, is scaled by how much of the source is still unread.
    """

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.again_vector = self.add_weight((width,), "zeros", name="again_vector", autocast=False)
        self.left_vector = self.add_weight((width,), "zeros", name="left_vector", autocast=False)
        self.built = True

    def tensors(self) -> Tensors:
        """Return the two scaled vectors as plain tensors."""
        return {"again": VECTOR_SCALE * self.again_vector, "left": VECTOR_SCALE * self.left_vector}

    def inform(
        self,
        tensors: Tensors,
        x: tf.Tensor,
        attention: tf.Tensor,
        covered: tf.Tensor,
        real: tf.Tensor,
    ) -> tf.Tensor:
        """Return `x` with the two coverage terms added.

        Args:
            tensors: The result of `tensors()`.
            x: The top attention block's outputs, `(..., batch, width)`.
            attention: The present attention weights, `(..., batch, source time)`.
            covered: The sum of the earlier attention weights, in the same shape.
            real: True at the real source positions, `(batch, source time)`.
        """
        unread = tf.exp(-UNREAD_DECAY * covered) * tf.cast(real, covered.dtype)
        again = 1 - tf.reduce_sum(attention * unread, axis=-1, keepdims=True)
        left = tf.math.log(1 + tf.reduce_sum(unread, axis=-1, keepdims=True))
        return x + tf.cast(again * tensors["again"] + left * tensors["left"], x.dtype)
