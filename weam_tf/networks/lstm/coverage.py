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

# One whole look leaves a seventh of a position unread.
FADING = 2.0
# The two vectors start at zero, and this lets them grow within a short run.
GROWTH = 3.0


class Coverage(keras.Layer):
    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.again_vector = self.add_weight((width,), "zeros", name="again_vector", autocast=False)
        self.left_vector = self.add_weight((width,), "zeros", name="left_vector", autocast=False)
        self.built = True

    def tensors(self) -> Tensors:
        return {"again": GROWTH * self.again_vector, "left": GROWTH * self.left_vector}

    def inform(
        self,
        tensors: Tensors,
        x: tf.Tensor,
        attention: tf.Tensor,
        covered: tf.Tensor,
        real: tf.Tensor,
    ) -> tf.Tensor:
        """`x` is `(..., batch, width)`, and the other tensors end in `(batch, source time)`."""
        unread = tf.exp(-FADING * covered) * tf.cast(real, covered.dtype)
        again = 1 - tf.reduce_sum(attention * unread, axis=-1, keepdims=True)
        left = tf.math.log(1 + tf.reduce_sum(unread, axis=-1, keepdims=True))
        return x + tf.cast(again * tensors["again"] + left * tensors["left"], x.dtype)
