"""`TokenLoss`: label-smoothed cross-entropy, and the paper's margin loss."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.errors import check_choice
from weam_tf.objectives.options import LOSS_WORDS, SMOOTHED_WORDS, LossOptions
from weam_tf.ops.cross_entropy import cross_entropy, pick
from weam_tf.ops.numerics import check_rate, one_hot_mask


@keras.saving.register_keras_serializable(package="weam_tf")
class TokenLoss:
    """Smoothed cross-entropy over all words, or over those that the feed kept.

    Subclass it and write `__call__` for another loss.

    Args:
        words: `"all"`; `"kept"`, the paper's margin loss, which gives no loss to a target outside
            the bundle; or `"kept-and-target"`, which adds the target to the kept words.
        label_smoothing: Share of the target's weight spread evenly over those words.
        smooth_over: `"all"` spreads that share over all words, by the full softmax.
    """

    def __init__(
        self,
        words: str = "all",
        label_smoothing: float = LossOptions.label_smoothing,
        smooth_over: str = "kept",
    ) -> None:
        check_choice("loss", words, LOSS_WORDS)
        check_rate("label_smoothing", label_smoothing)
        check_choice("smooth_over", smooth_over, SMOOTHED_WORDS)
        self.words = words
        self.smooth_over = smooth_over
        self.label_smoothing = label_smoothing

    def __call__(self, logits: tf.Tensor, targets: tf.Tensor, kept: tf.Tensor = None) -> tf.Tensor:
        """Return the loss of each target, shaped like `targets`.

        Args:
            logits: The predictions, `(..., words)`.
            targets: The ids that the logits should predict.
            kept: The feed's boolean mask of the words in each bundle, shaped like `logits`, or
                None.
        """
        if self.words == "all":
            kept = None
        elif self.words == "kept-and-target" and kept is not None:
            kept = kept | one_hot_mask(logits, targets)
        if kept is None or self.smooth_over == "kept":
            return cross_entropy(logits, targets, kept, self.label_smoothing)
        uniform_loss = tf.where(pick(kept, targets), cross_entropy(logits, targets, None, 1.0), 0)
        smoothing = self.label_smoothing
        return (1 - smoothing) * cross_entropy(logits, targets, kept) + smoothing * uniform_loss

    def get_config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("words", "label_smoothing", "smooth_over")}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "TokenLoss":
        return cls(**config)
