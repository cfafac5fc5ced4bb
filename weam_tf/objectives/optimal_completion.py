"""Optimal completion (Sabour, Chan and Norouzi 2019)."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.ids import END, PAD
from weam_tf.networks.network import Nest, Network, swap_batch_and_time
from weam_tf.networks.searching import samples_of
from weam_tf.objectives.objective import Objective, Record
from weam_tf.objectives.options import CompletionOptions
from weam_tf.random_bits import derive, next_key, uniform
from weam_tf.schedules import Ramp, Schedule
from weam_tf.search.options import SearchOptions

# A sample may be this much longer than its target, so that it learns to end after an insertion.
SLACK = 2


@keras.saving.register_keras_serializable(package="weam_tf")
class OptimalCompletion(Objective):
    """The network runs on its own samples, and is taught the words that best mend them.

    A sentence that is not sampled runs on its target, where those words are the target's own.
    """

    def __init__(self, **kwargs: Any) -> None:
        own = {name: kwargs.pop(name) for name in CompletionOptions.names() if name in kwargs}
        super().__init__(**kwargs)
        self.options = CompletionOptions(**own)
        first = keras.initializers.Constant(self.options.feed_rate)
        self.rate = self.add_weight((), first, trainable=False, autocast=False, name="rate")

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        time, batch = tf.unstack(tf.shape(targets))
        room = tf.pad(targets, [[0, SLACK], [0, 0]])
        keys = derive(next_key(self.seed_generator), tf.range(batch))
        own = uniform(derive(keys, -1), [1])[:, 0] < tf.cast(self.rate, tf.float32)
        words = tf.where(own, self._samples(network, contexts[0], room, own, keys), room)

        right = right_next_words(words, targets)
        wanted = tf.where(words == PAD, PAD, _one_of(right, targets, derive(keys, -2)))
        record = self.record(network.forced_logits(words, contexts[0], training=True), wanted)
        # The model counts a loss only where there is a target.
        beyond = tf.reduce_sum(tf.where(room == PAD, record["loss"], 0), axis=0)
        record["loss"] += tf.where(room == END, beyond, 0)
        return {name: values[:time] for name, values in record.items()}

    def _samples(
        self, network: Network, context: Nest, room: tf.Tensor, own: tf.Tensor, keys: tf.Tensor
    ) -> tf.Tensor:
        """Time-major, and closed with the end token where they reached it."""
        lengths = tf.math.count_nonzero(room, axis=0, dtype=tf.int32)
        limits = tf.where(own & (lengths > 0), lengths + SLACK, 0)
        options = SearchOptions(
            sample=True, temperature=self.options.feed_temperature, margin=self.options.margin
        )
        found = samples_of(network, context, limits, tf.shape(room)[0], keys, options)
        ends = (tf.range(tf.shape(room)[0]) == found.lengths) & found.finished
        return swap_batch_and_time(tf.where(ends & (limits[:, None] > 0), END, found.ids[:, 0]))

    def schedules(self) -> dict[str, Schedule]:
        options = self.options
        ramp = Ramp(0.0, options.feed_rate, options.feed_start, curve=options.feed_schedule)
        return {"feed_rate": (self.rate, ramp)}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **dataclasses.asdict(self.options)}


def right_next_words(words: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """`[i, k, sentence]`: whether target `k` keeps the edit distance least after `words[:i]`."""
    places = tf.range(tf.shape(targets)[0])[:, None]
    far = tf.shape(words)[0] + tf.size(places)

    def next_row(row: tf.Tensor, word: tf.Tensor) -> tf.Tensor:
        replaced = (row + tf.cast(targets != word, tf.int32))[:-1]
        costs = tf.minimum(row + 1, tf.pad(replaced, [[1, 0], [0, 0]], constant_values=far))
        skipped = (places - places[:, 0])[..., None]
        return tf.reduce_min(tf.where(skipped >= 0, costs + skipped, far), axis=1)

    first = places + tf.zeros_like(targets)
    distances = tf.concat([first[None], tf.scan(next_row, words, first)[:-1]], axis=0)
    distances = tf.where(targets == PAD, far, distances)
    return (distances == tf.reduce_min(distances, axis=1, keepdims=True)) & (targets != PAD)


def _one_of(right: tf.Tensor, targets: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """A draw from the distinct right words, whose expected loss is that of a uniform target."""
    draws = uniform(derive(keys, tf.range(tf.shape(right)[0])[:, None, None], targets), [1])[..., 0]
    place = tf.argmax(tf.where(right, draws, 0), axis=1, output_type=tf.int32)
    chosen = tf.gather(swap_batch_and_time(targets), swap_batch_and_time(place), batch_dims=1)
    return swap_batch_and_time(chosen)
