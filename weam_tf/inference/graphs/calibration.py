"""The temperature at which a model's probabilities best fit held-out text.

The margin loss stops once the target leads by the margin, which leaves probabilities nearly flat.
That does not affect greedy search, but it does affect beam search and sampling.
"""

import numpy as np
import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.ops.cross_entropy import pick

# The trial temperatures, evenly spaced in their logarithms.
LOG_TEMPERATURES = np.linspace(np.log(1 / 16), np.log(4), 19)
# The temperature doubles every this many trials.
STEPS_TO_DOUBLE = 3


def losses_by_temperature(logits: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """Return each sentence's loss at each trial temperature, `(batch, temperatures)`.

    Args:
        logits: Uncalibrated logits, `(batch, time, words)`.
        ids: The padded targets, `(batch, time)`.
    """
    shifted = logits - tf.reduce_max(logits, axis=-1, keepdims=True)
    temperatures = np.exp(LOG_TEMPERATURES)
    totals: dict[int, tf.Tensor] = {}
    # Halving the temperature squares the weights, which is far cheaper than taking them anew.
    for hottest in range(len(temperatures) - STEPS_TO_DOUBLE, len(temperatures)):
        with tf.control_dependencies(list(totals.values())):  # one table at a time
            weights = tf.exp(shifted * (1 / temperatures[hottest]))
        for trial in range(hottest, -1, -STEPS_TO_DOUBLE):
            totals[trial] = tf.reduce_sum(weights, axis=-1)
            with tf.control_dependencies([totals[trial]]):
                weights = tf.square(weights)
    losses = tf.math.log(tf.stack([totals[trial] for trial in sorted(totals)], axis=-1))
    losses -= pick(shifted, ids)[..., None] / temperatures.astype("float32")
    return tf.reduce_sum(tf.where(ids[..., None] == PAD, 0.0, losses), axis=1)


def best_temperature(losses: np.ndarray) -> float:
    """Return the temperature at the minimum of a parabola through the best trial's neighbourhood.

    The parabola fits the best trial and its two neighbours. A best trial at either end of the range
    is returned as it is.
    """
    best = int(losses.argmin())
    if best in (0, len(losses) - 1):
        return float(np.exp(LOG_TEMPERATURES[best]))
    near = slice(best - 1, best + 2)
    curvature, slope, _ = np.polyfit(LOG_TEMPERATURES[near], losses[near], 2)
    return float(np.exp(-slope / (2 * curvature)))
