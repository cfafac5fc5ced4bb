"""Softmax over the kept entries, with a custom gradient.

With p = softmax(z over the kept entries), and zero elsewhere:

    dz = p * (dp - sum(p * dp))

That needs p alone, whereas automatic differentiation goes back through each operation that made p.
"""

from typing import Any

from keras import ops

from weam_tf.ops.custom import custom_gradient
from weam_tf.ops.numerics import row_max
from weam_tf.ops.products import Tensor, remember


def masked_softmax(logits: Tensor, kept: Tensor) -> Tensor:
    """Return the softmax of the last axis over the kept entries, with zeros elsewhere.

    Args:
        logits: The scores, `(..., words)`.
        kept: A boolean mask that broadcasts to `logits`. It must keep each row's largest entry.
    """

    def softmax(logits: Tensor) -> Any:
        weights = ops.exp(logits - row_max(logits))
        weights = ops.where(kept, weights, ops.zeros_like(weights))
        p = weights * remember(lambda: 1 / ops.sum(weights, axis=-1, keepdims=True))

        def gradient(*arguments: Tensor, upstream: Tensor = None) -> Tensor:
            # Some Keras backends pass the upstream gradient by position, and others by name.
            dp = arguments[0] if upstream is None else upstream
            return p * (dp - ops.sum(p * dp, axis=-1, keepdims=True))

        return p, gradient

    return custom_gradient(softmax, ops.custom_gradient)(logits)
