"""Location-aware attention, which uses the previous step's weights as a prior."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.attention_block import AttentionBlock, normalised
from weam_tf.networks.lstm.block import Tensors
from weam_tf.ops.numerics import at_least_float32
from weam_tf.ops.products import product
from weam_tf.ops.replay import replayed_scan

# The numbers of source positions by which attention can step forwards.
STRIDES = (0, 1, 2, 3)
# One logit for each stride, one for a jump to any later position, and one for a jump to anywhere.
INITIAL_MOVE_LOGITS = (0.0, 0.5, -1.0, -2.0, -3.0, -3.0)
FLOOR = 1e-6  # keeps the log of the prior finite


class TrackingBlock(AttentionBlock):
    """An attention block that takes account of where it attended at the previous step.

    Each query gives a probability to each move: staying, stepping forwards or jumping. The previous
    attention weights, shifted by these moves, are a prior that multiplies the new weights. A small
    corpus thus need not teach the model to count, and a corpus with free word order teaches it to
    jump.
    """

    def build(self, inputs_shape: Any, memory_shape: Any) -> None:
        super().build(inputs_shape, memory_shape)
        moves, odds = (
            len(INITIAL_MOVE_LOGITS),
            keras.initializers.Constant(list(INITIAL_MOVE_LOGITS)),
        )
        self.move_kernel = self.add_weight((self.width, moves), "zeros", name="move_kernel")
        self.move_bias = self.add_weight((moves,), odds, name="move_bias", autocast=False)
        # Added to the output in proportion to how much attention stayed in place. This
        # distinguishes a second look at a letter from a doubled letter.
        self.stay_vector = self.add_weight((self.width,), "zeros", name="stay_vector")

    def tensors(self) -> Tensors:
        return {
            **super().tensors(),
            "move_kernel": tf.cast(self.move_kernel, self.compute_dtype),
            "move_bias": tf.identity(self.move_bias),
            "stay_vector": tf.cast(self.stay_vector, self.compute_dtype),
        }

    def initial_state(self, tensors: Tensors) -> tf.Tensor:
        """Return attention weights, `(batch, source time)`, that are all on the first position."""
        batch, _, length = tf.unstack(tf.shape(tensors["real"]))
        return tf.one_hot(tf.zeros([batch], tf.int32), length, dtype=self.variable_dtype)

    def step(
        self, tensors: Tensors, x: tf.Tensor, last: tf.Tensor, keep: Tensors
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Run one position, and return its outputs and attention weights, the next state.

        Args:
            tensors: The result of `read`.
            x: The queries, `(..., batch, width)`.
            last: The previous position's attention weights, `(..., batch, source time)`.
            keep: The dropout mask from `draw_keep`.
        """
        following, (weights, stayed) = _look(last, self._intentions(tensors, x), ())
        return self._outputs(tensors, x, weights, stayed, keep), following

    def attend(self, tensors: Tensors, x: tf.Tensor, keep: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """Run all positions of time-major `x`. Only the attention weights need a loop."""
        intentions = self._intentions(tensors, x)
        _, (weights, stayed) = replayed_scan(_look, self.initial_state(tensors), intentions, ())
        return self._outputs(tensors, x, weights, stayed, keep), tf.reduce_mean(weights, axis=-2)

    def _intentions(self, tensors: Tensors, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the attention logits and the moves' probabilities, which need no state."""
        odds = (
            at_least_float32(product("...d,dm->...m", x, tensors["move_kernel"]))
            + tensors["move_bias"]
        )
        return self.scores(tensors, x), normalised(odds)

    def _outputs(
        self, tensors: Tensors, x: tf.Tensor, weights: tf.Tensor, stayed: tf.Tensor, keep: Tensors
    ) -> tf.Tensor:
        y = self.mean_value(tensors, weights) + tf.cast(stayed, x.dtype) * tensors["stay_vector"]
        return self.wrap(tensors, x, y, keep)


def _look(last: tf.Tensor, intentions: Any, _: Any) -> tuple[tf.Tensor, Any]:
    """Compute one position's attention from the previous weights, as a step of a scan.

    The new state is the weights averaged over the heads. The outputs are each head's weights, and
    the overlap between the new state and the previous one.
    """
    scores, moves = intentions
    unpadded = [[0, 0]] * (last.shape.rank - 1)
    moved = [tf.pad(last, [*unpadded, [n, 0]])[..., : tf.shape(last)[-1]] for n in STRIDES]
    moved += [tf.cumsum(last, axis=-1, exclusive=True), 1.0]
    prior = sum(moves[..., i, None] * each for i, each in enumerate(moved))
    weights = normalised(scores + tf.math.log(prior + FLOOR)[..., None, :])
    following = tf.reduce_mean(weights, axis=-2)
    return following, (weights, tf.reduce_sum(following * last, axis=-1, keepdims=True))
