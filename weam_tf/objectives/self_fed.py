"""The objective that feeds the network its own predictions, one position at a time."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import END
from weam_tf.networks.network import Nest, Network
from weam_tf.objectives import sparse_bundle
from weam_tf.objectives.feeds.feed import Feed, Prediction
from weam_tf.objectives.objective import Objective, Record, following
from weam_tf.ops.layer_scan import layer_scan
from weam_tf.ops.random_bits import integers, next_key
from weam_tf.ops.replay import replayed_scan
from weam_tf.ops.scan import scan


@keras.saving.register_keras_serializable(package="weam_tf")
class SelfFed(Objective):
    """Runs the decoder in a loop, in which the feed makes each input from the last prediction."""

    feed: Feed

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        time, batch = tf.unstack(tf.shape(targets))
        known = {
            "targets": targets,
            "following": following(targets),
            "coins": self.feed.draw_coins(next_key(self.seed_generator), time, batch),
            "seed": integers(next_key(self.seed_generator), (time, 2)),
        }

        def advance(carry: Any, now: Any, constants: Any) -> tuple[Any, Record]:
            (inputs, state), (known, random_draws), (context, table) = carry, now, constants
            outputs, state, _ = network.step(inputs, state, context, True, **random_draws)
            prediction = Prediction(None, embeddings=table, **known)
            if sparse_bundle.suits(self.feed, self.token_loss):
                vector, record = sparse_bundle.feed_and_score(
                    self.feed, self.token_loss, prediction, network, outputs, context
                )
            else:
                logits = network.logits(outputs, context)
                bundle = self.feed(prediction._replace(logits=logits))
                vector, record = bundle.vector, self.record(logits, prediction.targets, bundle)
            return (network.as_input(vector), state), record

        initial_carry = (
            network.embed(tf.fill([batch], END)),
            network.initial_state(contexts[0], time),
        )
        table = tf.cast(network.embeddings, network.compute_dtype)
        arguments = (advance, initial_carry, (known, network.draw(targets)), (contexts[0], table))
        if not network.replayable:
            return layer_scan(*arguments, [*network.variables, *self.feed.variables])[1]
        return (replayed_scan if self.feed.replayable else scan)(*arguments)[1]
