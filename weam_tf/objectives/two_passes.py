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
    """The first pass is fed the targets, and the second what the feed makes of its predictions.

    The loss is the mean of theirs, plus `agreement` times the symmetric KL divergence between
    their predictions. All inputs of each pass are known beforehand, so neither needs `step`.
    """

    feed: Feed
    encodings = 2

    def __init__(self, feed: Feed | None, agreement: float, **kwargs: Any) -> None:
        if feed is None or not agreement >= 0:
            raise ValueError(f"agreement needs a feed, and must be at least 0; it is {agreement}.")
        super().__init__(feed, **kwargs)
        self.agreement = agreement

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        first = network.forced_logits(targets, contexts[0], training=True)
        bundle = self._bundles(network, first, targets)
        opening = network.embed(tf.fill(tf.shape(targets[:1]), END))
        inputs = tf.concat([opening, network.as_input(bundle.vector[:-1])], axis=0)
        second = network.logits_along(inputs, contexts[1], training=True)

        record = self.record(first, targets, bundle)
        mean = (record["loss"] + self.token_loss(second, targets)) / 2
        return {**record, "loss": mean + self.agreement * symmetric_divergence(first, second)}

    def _bundles(self, network: Network, logits: tf.Tensor, targets: tf.Tensor) -> Bundle:
        """The feed takes all positions as one batch."""
        time, batch = tf.unstack(tf.shape(targets))
        prediction = Prediction(
            tf.reshape(logits, (-1, logits.shape[-1])),
            tf.reshape(targets, [-1]),
            tf.cast(network.embeddings, network.compute_dtype),
            tf.reshape(self.feed.tossed(next_key(self.seed_generator), time, batch), (-1, 2)),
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
