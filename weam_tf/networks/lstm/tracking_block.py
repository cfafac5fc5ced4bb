from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.attention_block import AttentionBlock, normalised
from weam_tf.networks.lstm.block import Tensors
from weam_tf.ops.numerics import precise
from weam_tf.ops.products import product
from weam_tf.ops.replay import replayed_scan

STRIDES = (0, 1, 2, 3)
# For each stride, then for a jump to any later position, then for one to any position at all.
FIRST_LOG_ODDS = (0.0, 0.5, -1.0, -2.0, -3.0, -3.0)
FLOOR = 1e-6


class TrackingBlock(AttentionBlock):
    """Attention that knows where it last looked.

    Each query says how likely each move is: to stay, to step on, or to jump. The last weights,
    moved so, are a prior that multiplies the new ones. A small corpus thus need not teach the model
    to count, and a corpus with free word order teaches it to jump.
    """

    def build(self, inputs_shape: Any, memory_shape: Any) -> None:
        super().build(inputs_shape, memory_shape)
        moves, odds = len(FIRST_LOG_ODDS), keras.initializers.Constant(list(FIRST_LOG_ODDS))
        self.move_kernel = self.add_weight((self.width, moves), "zeros", name="move_kernel")
        self.move_bias = self.add_weight((moves,), odds, name="move_bias", autocast=False)
        # Added as far as attention stayed put, which tells a second look from a doubled letter.
        self.stay_vector = self.add_weight((self.width,), "zeros", name="stay_vector")

    def tensors(self) -> Tensors:
        return {
            **super().tensors(),
            "move_kernel": tf.cast(self.move_kernel, self.compute_dtype),
            "move_bias": tf.identity(self.move_bias),
            "stay_vector": tf.cast(self.stay_vector, self.compute_dtype),
        }

    def initial_state(self, tensors: Tensors) -> tf.Tensor:
        """It starts out looking at the first position."""
        batch, _, length = tf.unstack(tf.shape(tensors["real"]))
        return tf.one_hot(tf.zeros([batch], tf.int32), length, dtype=self.variable_dtype)

    def step(
        self, tensors: Tensors, x: tf.Tensor, last: tf.Tensor, keep: Tensors
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """One position: its outputs, and its weights, which are the next state."""
        following, (weights, stayed) = _look(last, self._intentions(tensors, x), ())
        return self._outputs(tensors, x, weights, stayed, keep), following

    def attend(self, tensors: Tensors, x: tf.Tensor, keep: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """All positions of time-major `x`. Only the weights need a loop."""
        intentions = self._intentions(tensors, x)
        _, (weights, stayed) = replayed_scan(_look, self.initial_state(tensors), intentions, ())
        return self._outputs(tensors, x, weights, stayed, keep), tf.reduce_mean(weights, axis=-2)

    def _intentions(self, tensors: Tensors, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        odds = precise(product("...d,dm->...m", x, tensors["move_kernel"])) + tensors["move_bias"]
        return self.scores(tensors, x), normalised(odds)

    def _outputs(
        self, tensors: Tensors, x: tf.Tensor, weights: tf.Tensor, stayed: tf.Tensor, keep: Tensors
    ) -> tf.Tensor:
        y = self.mean_value(tensors, weights) + tf.cast(stayed, x.dtype) * tensors["stay_vector"]
        return self.wrap(tensors, x, y, keep)


def _look(last: tf.Tensor, intentions: Any, _: Any) -> tuple[tf.Tensor, Any]:
    scores, moves = intentions
    unpadded = [[0, 0]] * (last.shape.rank - 1)
    moved = [tf.pad(last, [*unpadded, [n, 0]])[..., : tf.shape(last)[-1]] for n in STRIDES]
    moved += [tf.cumsum(last, axis=-1, exclusive=True), 1.0]
    prior = sum(moves[..., i, None] * each for i, each in enumerate(moved))
    weights = normalised(scores + tf.math.log(prior + FLOOR)[..., None, :])
    following = tf.reduce_mean(weights, axis=-2)
    return following, (weights, tf.reduce_sum(following * last, axis=-1, keepdims=True))
