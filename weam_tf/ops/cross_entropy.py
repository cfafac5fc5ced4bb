"""Label-smoothed cross-entropy over a set K of kept words, with a custom gradient.

With smoothing s, target y and p = softmax(z over K):

    loss = logsumexp(z over K) - (1 - s) z[y] - s mean(z over K)
    dloss/dz = p - (1 - s) onehot(y) - s [in K] / |K|

That is one pass over the logits, where automatic differentiation makes several.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.ops.custom import custom_gradient
from weam_tf.ops.numerics import one_hot_mask, row_max
from weam_tf.ops.products import remember


def cross_entropy(
    logits: tf.Tensor, targets: tf.Tensor, kept: tf.Tensor = None, smoothing: float = 0.0
) -> tf.Tensor:
    """Return the loss of each target, which is zero where the target is not kept.

    Args:
        logits: The predictions, `(..., words)`.
        targets: The ids that the logits should predict.
        kept: The set K, as a boolean mask shaped like `logits`. It must hold the largest logit. By
            default K is every word but padding.
        smoothing: The label smoothing s.
    """
    if kept is None:
        kept = tf.range(logits.shape[-1]) != PAD
        counted = tf.cast(targets != PAD, logits.dtype)
        size = logits.shape[-1] - 1
    else:
        counted = tf.cast(pick(kept, targets), logits.dtype)
        size = remember(lambda: count(kept, logits.dtype))[..., None]

    @custom_gradient
    def loss_of(logits: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        shifted = logits - row_max(logits)
        weights = tf.where(kept, tf.exp(shifted), 0)
        total = remember(lambda: tf.reduce_sum(weights, axis=-1, keepdims=True))
        loss = tf.math.log(total)
        if smoothing:
            spread = remember(lambda: tf.reduce_sum(tf.where(kept, shifted, 0), -1, keepdims=True))
            loss -= smoothing * spread / size
        target = pick(logits, targets) - row_max(logits)[..., 0]

        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            scale = (upstream * counted)[..., None]
            d_kept = tf.where(kept, weights * (scale / total) - scale * (smoothing / size), 0)
            return d_kept - tf.where(one_hot_mask(logits, targets), scale * (1 - smoothing), 0)

        return (loss[..., 0] - (1 - smoothing) * target) * counted, gradient

    return loss_of(logits)


def pick(values: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """Return `values[..., id]` for each of `ids`."""
    return tf.gather(values, ids, batch_dims=ids.shape.rank, axis=ids.shape.rank)


def count(kept: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """Count the true entries along the last axis of `kept`, as `dtype`."""
    return tf.reduce_sum(tf.cast(kept, dtype), axis=-1)
