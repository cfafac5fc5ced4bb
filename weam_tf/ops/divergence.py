"""The mean of the two KL divergences between softmaxes, with a written-out gradient.

With p = softmax(a), q = softmax(b) and d = a - b:

    divergence = (p . d - q . d) / 2
    ddivergence/da = (p * (d - p . d) + p - q) / 2

That needs no logarithm, and a word that both rule out adds nothing.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.ops.custom import custom_gradient


@custom_gradient
def symmetric_divergence(a: tf.Tensor, b: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
    """Over the last axis of the logits `a` and `b`."""
    p, q, d = tf.nn.softmax(a), tf.nn.softmax(b), a - b
    under_p, under_q = (tf.reduce_sum(x * d, axis=-1, keepdims=True) for x in (p, q))

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        half = upstream[..., None] / 2
        return half * (p * (d - under_p) + p - q), half * (q * (under_q - d) + q - p)

    return (under_p - under_q)[..., 0] / 2, gradient
