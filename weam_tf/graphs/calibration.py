"""The temperature at which a model's probabilities best fit held-out text.

The margin loss stops once the target leads by the margin, which leaves probabilities nearly flat.
Greedy search does not mind; beam search and sampling do.
"""

import numpy as np
import tensorflow as tf

from weam_tf.ops.cross_entropy import cross_entropy

LOG_TEMPERATURES = np.linspace(np.log(1 / 16), np.log(4), 19)


def losses_by_temperature(logits: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """Each sentence's loss at each trial temperature, `(batch, temperatures)`."""
    losses = tf.map_fn(
        lambda temperature: tf.reduce_sum(cross_entropy(logits / temperature, ids), axis=1),
        tf.constant(np.exp(LOG_TEMPERATURES), tf.float32),
        parallel_iterations=1,
    )
    return tf.transpose(losses)


def best_temperature(losses: np.ndarray) -> float:
    """The low point of a parabola through the best trial and its two neighbours."""
    best = int(losses.argmin())
    if best in (0, len(losses) - 1):
        return float(np.exp(LOG_TEMPERATURES[best]))
    near = slice(best - 1, best + 2)
    curvature, slope, _ = np.polyfit(LOG_TEMPERATURES[near], losses[near], 2)
    return float(np.exp(-slope / (2 * curvature)))
