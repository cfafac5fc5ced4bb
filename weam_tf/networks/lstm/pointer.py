"""Copying (See et al. 2017): `p(w) = g softmax(z)[w] + (1 - g) a[w]`.

`a[w]` is the attention on the source positions that hold `w`, and `g` is a gate. With
`Z = sum(exp(z))`, those are the probabilities of the logits

    log(exp(z[w]) + Z a[w] (1 - g) / g)

which differ from `z` only at the source's words. So the cost hardly grows with the vocabulary,
and feeds, losses and search see ordinary logits.
"""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import SPARE_IDS
from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.network import word_logits
from weam_tf.ops.numerics import at_least_float32
from weam_tf.ops.products import product

# The log-probability of a spare id that stands for no word. It is finite for label smoothing.
UNUSED_LOG_PROBABILITY = -30.0
FLOOR = 1e-12  # keeps the log of an attention weight finite


class Pointer(keras.Layer):
    """Mixes copying from the source into the logits, by a gate on outputs of size `width`."""

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.gate_kernel = self.add_weight((width, 1), "zeros", name="gate_kernel")
        self.gate_bias = self.add_weight((1,), "zeros", name="gate_bias", autocast=False)
        self.built = True

    def read(self, source: tf.Tensor) -> Tensors:
        """Return the tensors that every position needs.

        Args:
            source: The source as ids of the target vocabulary, `(batch, source time)`.
        """
        source = tf.cast(source, tf.int32)
        return {
            "kernel": tf.cast(self.gate_kernel, self.compute_dtype),
            "bias": tf.identity(self.gate_bias),
            "words": source,
            "same": tf.cast(source[:, :, None] == source[:, None], self.variable_dtype),
        }

    def mix(
        self, tensors: Tensors, logits: tf.Tensor, x: tf.Tensor, attention: tf.Tensor
    ) -> tf.Tensor:
        """Return the logits with copying, `(..., batch, words)`.

        Args:
            tensors: The result of `read`.
            logits: The logits without copying, `(..., batch, words)`.
            x: The decoder's outputs, which the gate reads, `(..., batch, width)`.
            attention: The attention weights, `(..., batch, source time)`.
        """
        logits, size = word_logits(logits), logits.shape[-1]
        log_total = tf.reduce_logsumexp(logits[..., :-SPARE_IDS], axis=-1, keepdims=True)
        logits = tf.where(
            tf.range(size) < size - SPARE_IDS, logits, log_total + UNUSED_LOG_PROBABILITY
        )

        log_odds = (
            at_least_float32(product("...d,dg->...g", x, tensors["kernel"])) + tensors["bias"]
        )
        by_word = product("...bs,bst->...bt", attention, tensors["same"])
        copied = log_total + log_odds + tf.math.log(by_word + FLOOR)

        flat, rows = tf.reshape(logits, [-1]), tf.shape(logits[..., :1])
        places = tf.reshape(tf.range(tf.reduce_prod(rows)), rows) * size + tensors["words"]
        # If a word occurs several times in the source, each occurrence adds an equal share of the
        # rise in its logit.
        rise = tf.nn.softplus(copied - tf.gather(flat, places)) / tf.reduce_sum(tensors["same"], -1)
        mixed = tf.tensor_scatter_nd_add(flat, tf.reshape(places, (-1, 1)), tf.reshape(rise, [-1]))
        return tf.ensure_shape(tf.reshape(mixed, tf.shape(logits)), logits.shape)
