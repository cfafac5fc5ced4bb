"""The margin-relaxed softmax of M-WEAM, as a Keras layer."""

from typing import Any

import keras
from keras import ops

from weam_tf.ops import numerics
from weam_tf.ops.masked_softmax import masked_softmax
from weam_tf.ops.products import Tensor


@keras.saving.register_keras_serializable(package="weam_tf")
class MarginRelaxedSoftmax(keras.Layer):
    """A softmax over only the words whose logit is near an anchor's (Eq 8 to 10, and 12).

    A word is kept if its logit exceeds `anchor - margin`; the anchor's own word always is. The
    other words get exactly zero and no gradient. The anchor is the largest logit, or the target's
    logit when `targets` is given.

    Args:
        margin: Width of the band below the anchor. Held in the variable `margin`.
        target_rate: When `targets` is given, the probability that a position anchors on its target
            rather than on its largest logit. Held in the variable `target_rate`.
        seed: Seed of the random choice of anchor.

    Call arguments:
        logits: `(..., words)`.
        targets: Optional ids, `(...)`.
        coins: Optional numbers in [0, 1), `(...)`, used in place of the layer's random draws.
        mask: A mask of shape `(..., words)` rules out the words where it is False. A Keras mask
            over positions is passed on.
        return_kept: Also return the boolean mask of kept words.

    Returns:
        Probabilities shaped like `logits`, in float32 under mixed precision.

    >>> p = MarginRelaxedSoftmax(margin=1.0)(ops.array([2.0, 1.5, 0.5, -1.0]))
    >>> p.numpy().round(2)
    array([0.62, 0.38, 0.  , 0.  ], dtype=float32)
    """

    def __init__(
        self, margin: float = 1.0, target_rate: float = 1.0, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        if not margin >= 0:
            raise ValueError(f"margin must be at least 0, not {margin}.")
        numerics.check_rate("target_rate", target_rate)
        self._arguments = (("margin", margin), ("target_rate", target_rate), ("seed", seed))
        self.supports_masking = True
        self.margin = numerics.scalar_weight(self, "margin", margin)
        self.target_rate = numerics.scalar_weight(self, "target_rate", target_rate)
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.built = True

    def call(
        self,
        logits: Tensor,
        targets: Tensor = None,
        coins: Tensor = None,
        mask: Tensor = None,
        return_kept: bool = False,
    ) -> Tensor:
        logits = numerics.at_least_float32(logits)
        if mask is not None and len(mask.shape) == len(logits.shape):
            logits = ops.where(mask, logits, numerics.IMPOSSIBLE)
        kept = self._kept_words(ops.stop_gradient(logits), targets, coins)
        probabilities = masked_softmax(logits, kept)
        return (probabilities, kept) if return_kept else probabilities

    def _kept_words(self, logits: Tensor, targets: Tensor, coins: Tensor) -> Tensor:
        anchor = best = numerics.row_max(logits)
        if targets is not None:
            if coins is None:
                coins = keras.random.uniform(ops.shape(targets), seed=self.seed_generator)
            on_target = ops.less(coins, self.target_rate)[..., None]
            target = ops.take_along_axis(logits, ops.cast(targets, "int32")[..., None], axis=-1)
            # A target that is ruled out, such as padding, would keep every word.
            anchor = ops.where(on_target & (target > numerics.IMPOSSIBLE), target, best)
        return within_margin(logits, anchor, ops.cast(self.margin, logits.dtype))

    def compute_output_spec(
        self, logits: Tensor, *args: Any, return_kept: bool = False, **kwargs: Any
    ) -> Any:
        dtype = "float64" if logits.dtype == "float64" else "float32"
        probabilities = keras.KerasTensor(logits.shape, dtype)
        kept = keras.KerasTensor(logits.shape, "bool")
        return (probabilities, kept) if return_kept else probabilities

    def compute_output_shape(self, logits_shape: Any) -> Any:
        return logits_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **dict(self._arguments)}


def within_margin(logits: Tensor, anchor: Tensor, margin: Tensor) -> Tensor:
    """Return True where a logit exceeds `anchor - margin`, or is at least the anchor.

    The second condition keeps the anchor's own word even when the margin is 0.
    """
    return (logits > anchor - margin) | (logits >= anchor)
