"""The margin loss of M-WEAM, as a Keras loss."""

from typing import Any

import keras
from keras import ops

from weam_tf.base.errors import check_choice
from weam_tf.ops import numerics
from weam_tf.ops.products import Tensor
from weam_tf.portable.margin_relaxed_softmax import within_margin


@keras.saving.register_keras_serializable(package="weam_tf")
class MarginLoss(keras.losses.Loss):
    """Cross-entropy over only the words whose logit is near an anchor's (M-WEAM, section 3.2.2).

    `y_true` holds ids, `(...)`, and `y_pred` holds logits, `(..., words)`. Sample weights and a
    Keras mask apply as in any Keras loss.

    Args:
        margin: A word counts if its logit exceeds the anchor's logit minus `margin`.
        anchor: `"target"`, or `"best"` for the largest logit. A target that is then left out has
            no loss, so `"best"` suits only a model that is already trained.
        label_smoothing: Share of the target's weight spread evenly over the words that count.
        ignore_class: An id, such as padding, whose positions are left out of the mean.

    >>> round(float(MarginLoss(margin=1.0)(ops.array([0]), ops.array([[2, 1.5, 0.5, -1]]))), 3)
    0.474
    """

    def __init__(
        self,
        margin: float = 1.0,
        anchor: str = "target",
        label_smoothing: float = 0.0,
        ignore_class: int | None = None,
        name: str = "margin_loss",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        if not margin >= 0:
            raise ValueError(f"margin must be at least 0, not {margin}.")
        check_choice("anchor", anchor, ("target", "best"))
        numerics.check_rate("label_smoothing", label_smoothing)
        self.margin = margin
        self.anchor = anchor
        self.label_smoothing = label_smoothing
        self.ignore_class = ignore_class

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        logits, targets = numerics.at_least_float32(y_pred), ops.cast(y_true, "int32")
        if len(targets.shape) == len(logits.shape):
            targets = ops.squeeze(targets, axis=-1)
        target = ops.sum(
            ops.where(numerics.one_hot_mask(logits, targets), logits, 0), -1, keepdims=True
        )
        anchor = target if self.anchor == "target" else numerics.row_max(logits)
        kept = within_margin(logits, anchor, self.margin)

        total = ops.logsumexp(ops.where(kept, logits, numerics.IMPOSSIBLE), axis=-1)
        mean = ops.sum(ops.where(kept, logits, 0), -1) / ops.sum(ops.cast(kept, logits.dtype), -1)
        loss = total - (1 - self.label_smoothing) * target[..., 0] - self.label_smoothing * mean
        loss = ops.where(within_margin(target, anchor, self.margin)[..., 0], loss, 0)
        if self.ignore_class is None:
            return loss
        return _Masked(autocast=False)([loss, ops.not_equal(targets, self.ignore_class)])

    def get_config(self) -> dict[str, Any]:
        names = ("margin", "anchor", "label_smoothing", "ignore_class")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


class _Masked(keras.Layer):
    """Attaches a Keras mask to losses, so that their mean leaves out the masked positions."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        losses, counted = inputs
        return ops.where(counted, losses, 0)

    def compute_mask(self, inputs: list[Tensor], previous_mask: Any = None) -> Tensor:
        return inputs[1]
