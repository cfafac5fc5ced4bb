"""The mean of the two KL divergences between softmaxes, with a custom gradient.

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
    """Return the mean of KL(p || q) and KL(q || p) over the last axis of logits `a` and `b`."""
    p, q, d = tf.nn.softmax(a), tf.nn.softmax(b), a - b
    p_dot_d, q_dot_d = (tf.reduce_sum(x * d, axis=-1, keepdims=True) for x in (p, q))

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        half = upstream[..., None] / 2
        return half * (p * (d - p_dot_d) + p - q), half * (q * (q_dot_d - d) + q - p)

    return (p_dot_d - q_dot_d)[..., 0] / 2, gradient
