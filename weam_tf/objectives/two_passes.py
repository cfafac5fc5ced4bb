"""The objective that makes a teacher-forced pass and then a self-fed pass."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import END
from weam_tf.networks.network import Nest, Network
from weam_tf.objectives.feeds.feed import Bundle, Feed, Prediction
from weam_tf.objectives.objective import Objective, Record, following
from weam_tf.ops.divergence import symmetric_divergence
from weam_tf.ops.random_bits import integers, next_key


@keras.saving.register_keras_serializable(package="weam_tf")
class TwoPasses(Objective):
    """Feeds the targets in a first pass, and the feed's version of its predictions in a second.

    All inputs of each pass are known beforehand, so neither pass needs `Network.step`.

    Args:
        feed: Makes the second pass's inputs from the first pass's predictions.
        agreement: The weight of the symmetric KL divergence between the two passes' predictions,
            which is added to the mean of their losses.
    """

    feed: Feed
    encodings = 2

    def __init__(self, feed: Feed | None, agreement: float, **kwargs: Any) -> None:
        if feed is None:
            raise ValueError("agreement needs a feed, because it compares two passes.")
        if not agreement >= 0:
            raise ValueError(f"agreement must be at least 0, not {agreement}.")
        super().__init__(feed, **kwargs)
        self.agreement = agreement

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        first_logits = network.forced_logits(targets, contexts[0], training=True)
        bundle = self._bundles(network, first_logits, targets)
        first_input = network.embed(tf.fill(tf.shape(targets[:1]), END))
        inputs = tf.concat([first_input, network.as_input(bundle.vector[:-1])], axis=0)
        second_logits = network.logits_along(inputs, contexts[1], training=True)

        record = self.record(first_logits, targets, bundle)
        mean_loss = (record["loss"] + self.token_loss(second_logits, targets)) / 2
        return {
            **record,
            "loss": mean_loss + self.agreement * symmetric_divergence(first_logits, second_logits),
        }

    def _bundles(self, network: Network, logits: tf.Tensor, targets: tf.Tensor) -> Bundle:
        """Call the feed on all positions as one batch, and return time-major bundles."""
        time, batch = tf.unstack(tf.shape(targets))
        prediction = Prediction(
            tf.reshape(logits, (-1, logits.shape[-1])),
            tf.reshape(targets, [-1]),
            tf.cast(network.embeddings, network.compute_dtype),
            tf.reshape(self.feed.draw_coins(next_key(self.seed_generator), time, batch), (-1, 2)),
            integers(next_key(self.seed_generator), [2]),
            tf.reshape(following(targets), [-1]),
        )
        return Bundle(
            *(
                None if x is None else tf.reshape(x, (time, batch, *x.shape[1:]))
                for x in self.feed(prediction)
            )
        )

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "agreement": self.agreement}
