"""Softmax over the kept entries, with a written-out gradient.

With p = softmax(z over the kept entries), and zero elsewhere:

    dz = p * (dp - sum(p * dp))

That needs p alone, where automatic differentiation goes back through each pass that made it.
"""

from typing import Any

from keras import ops

from weam_tf.ops.custom import custom_gradient
from weam_tf.ops.numerics import row_max
from weam_tf.ops.products import Tensor, remember


def masked_softmax(logits: Tensor, kept: Tensor) -> Tensor:
    """Over the last axis, whose largest entry must be kept."""

    def softmax(logits: Tensor) -> Any:
        weights = ops.exp(logits - row_max(logits))
        weights = ops.where(kept, weights, ops.zeros_like(weights))
        p = weights * remember(lambda: 1 / ops.sum(weights, axis=-1, keepdims=True))

        def gradient(*arguments: Tensor, upstream: Tensor = None) -> Tensor:
            dp = arguments[0] if upstream is None else upstream  # backends differ
            return p * (dp - ops.sum(p * dp, axis=-1, keepdims=True))

        return p, gradient

    return custom_gradient(softmax, ops.custom_gradient)(logits)
