"""Optimal completion distillation (Sabour, Chan and Norouzi 2019)."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import END, PAD
from weam_tf.networks.network import Nest, Network, swap_batch_and_time
from weam_tf.networks.searching import SLACK, samples_of
from weam_tf.objectives.edit_distance import prefix_distances
from weam_tf.objectives.objective import Objective, Record
from weam_tf.objectives.options import CompletionOptions
from weam_tf.ops.masked_softmax import masked_softmax
from weam_tf.ops.numerics import row_max
from weam_tf.ops.products import product
from weam_tf.ops.random_bits import derive, next_key, uniform
from weam_tf.portable.margin_relaxed_softmax import within_margin
from weam_tf.settings.schedules import Ramp, Schedule
from weam_tf.settings.search import SearchOptions


@keras.saving.register_keras_serializable(package="weam_tf")
class OptimalCompletion(Objective):
    """Feeds the network its own samples, and teaches the words that best complete them.

    The best next words are those that keep the edit distance to the target smallest. A sentence
    that is not sampled is fed its target, so its best next words are the target's own. One of
    the best words is drawn as the target. With `feed_bundle`, a second pass reads the paper's
    bundle in place of each sampled word.

    Args:
        **kwargs: The fields of `CompletionOptions`, and the arguments of `Objective`.
    """

    def __init__(self, **kwargs: Any) -> None:
        options = {name: kwargs.pop(name) for name in CompletionOptions.names() if name in kwargs}
        super().__init__(**kwargs)
        self.options = CompletionOptions(**options)
        initializer = keras.initializers.Constant(self.options.feed_rate)
        self.rate = self.add_weight((), initializer, trainable=False, autocast=False, name="rate")

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        time, batch = tf.unstack(tf.shape(targets))
        padded_targets = tf.pad(targets, [[0, SLACK], [0, 0]])
        keys = derive(next_key(self.seed_generator), tf.range(batch))
        is_sampled = uniform(derive(keys, -1), [1])[:, 0] < tf.cast(self.rate, tf.float32)
        words = tf.where(
            is_sampled,
            self._samples(network, contexts[0], padded_targets, is_sampled, keys),
            padded_targets,
        )

        optimal = right_next_words(words, targets)
        labels = tf.where(words == PAD, PAD, _one_of(optimal, targets, derive(keys, -2)))
        logits = network.forced_logits(words, contexts[0], training=True)
        if self.options.feed_bundle:
            logits = self._fed_bundles(network, contexts[0], logits, words, is_sampled)
        record = self.record(logits, labels)
        # The model counts a loss only where there is a target, so the loss of a sample's positions
        # past the target's end is added to the end token's.
        loss_past_end = tf.reduce_sum(tf.where(padded_targets == PAD, record["loss"], 0), axis=0)
        record["loss"] += tf.where(padded_targets == END, loss_past_end, 0)
        return {name: values[:time] for name, values in record.items()}

    def _samples(
        self, network: Network, context: Nest, room: tf.Tensor, own: tf.Tensor, keys: tf.Tensor
    ) -> tf.Tensor:
        """Return time-major samples for the sentences where `own` is true.

        A sample has an end token only if it ended within its length limit.
        """
        lengths = tf.math.count_nonzero(room, axis=0, dtype=tf.int32)
        limits = tf.where(own & (lengths > 0), lengths + SLACK, 0)
        options = SearchOptions(
            sample=True, temperature=self.options.feed_temperature, margin=self.options.margin
        )
        samples = samples_of(network, context, limits, tf.shape(room)[0], keys, options)
        return swap_batch_and_time(samples[:, 0])

    def _fed_bundles(
        self, network: Network, context: Nest, logits: tf.Tensor, words: tf.Tensor, own: tf.Tensor
    ) -> tf.Tensor:
        """Return the logits of a second pass, which is fed each sampled word's whole bundle."""
        weights = masked_softmax(
            logits, within_margin(logits, row_max(logits), self.options.margin)
        )
        table = tf.cast(network.embeddings, network.compute_dtype)
        bundles = network.as_input(product("...v,vd->...d", tf.cast(weights, table.dtype), table))
        inputs = tf.where(own[:, None], bundles, network.embed(words))
        first_input = network.embed(tf.fill(tf.shape(words[:1]), END))
        return network.logits_along(
            tf.concat([first_input, inputs[:-1]], 0), context, training=True
        )

    def schedules(self) -> dict[str, Schedule]:
        options = self.options
        ramp = Ramp(0.0, options.feed_rate, options.feed_start, curve=options.feed_schedule)
        return {"feed_rate": (self.rate, ramp)}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **dataclasses.asdict(self.options)}


def right_next_words(words: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """Return which target words are optimal after each prefix of `words`.

    Both arguments are time-major ids. The entry `[i, k, sentence]` is true if writing `targets[k]`
    after `words[:i]` keeps the edit distance smallest.
    """
    distances = prefix_distances(words, targets)[:-1, :-1]
    distances = tf.where(targets == PAD, tf.int32.max, distances)
    return (distances == tf.reduce_min(distances, axis=1, keepdims=True)) & (targets != PAD)


def _one_of(right: tf.Tensor, targets: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """Draw one of the distinct optimal words at each position.

    The expected loss equals the loss against a uniform distribution over those words.
    """
    draws = uniform(derive(keys, tf.range(tf.shape(right)[0])[:, None, None], targets), [1])[..., 0]
    place = tf.argmax(tf.where(right, draws, 0), axis=1, output_type=tf.int32)
    chosen = tf.gather(swap_batch_and_time(targets), swap_batch_and_time(place), batch_dims=1)
    return swap_batch_and_time(chosen)
