"""Minimum risk training (Shen et al. 2016), weighted as by Edunov et al. (2018)."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, PAD
from weam_tf.data import Tokenizer
from weam_tf.networks.network import Nest, Network
from weam_tf.networks.searching import SLACK, samples_of
from weam_tf.objectives import costs
from weam_tf.objectives.objective import Objective, Record
from weam_tf.objectives.options import RiskOptions
from weam_tf.objectives.own_cost import OwnCost
from weam_tf.objectives.spelling import Spelling
from weam_tf.ops.cross_entropy import cross_entropy
from weam_tf.ops.numerics import IMPOSSIBLE, scalar_weight
from weam_tf.ops.random_bits import derive, next_key
from weam_tf.settings.schedules import Ramp, Schedule
from weam_tf.settings.search import SearchOptions


@keras.saving.register_keras_serializable(package="weam_tf")
class MinimumRisk(Objective):
    """Minimises the expected cost of the network's own samples, mixed with cross-entropy.

    The risk is the mean cost of a sentence's distinct samples, weighted by the softmax of their
    mean log-probabilities. Its gradient is small, so it needs nearly all of the loss's weight. A
    sample may be a quarter longer than the batch's targets, and one that is cut off there costs as
    much as the sentence's worst. A cost function sees a copied unknown word as `<unk1>` and so on.

    Args:
        tokenizer: The target's tokenizer. With it, costs compare words or characters. Without it,
            they compare ids.
        spellings: The tokenizer's `spellings()`, which a saved config holds in its place.
        own_cost: What a saved config holds in place of a function that was given as `cost`.
        **kwargs: The fields of `RiskOptions`, and the arguments of `Objective`.
    """

    def __init__(
        self,
        tokenizer: Tokenizer | None = None,
        spellings: Sequence[str] | None = None,
        own_cost: OwnCost | None = None,
        **kwargs: Any,
    ) -> None:
        options = {name: kwargs.pop(name) for name in RiskOptions.names() if name in kwargs}
        super().__init__(**kwargs)
        if callable(options.get("cost")):
            if tokenizer is None:
                raise InputError("A cost of two strings needs the target's tokenizer=.")
            own_cost = OwnCost(options.pop("cost"), tokenizer)
        self.options = RiskOptions(**options)
        self.own_cost = own_cost
        self.supports_jit = own_cost is None
        spellings = spellings if tokenizer is None else tokenizer.spellings()
        # The lambda hides the list from Keras, which would search every string for layers.
        self._spellings = lambda: spellings
        if spellings is None and self.options.cost == "chrf":
            raise InputError("The cost chrf counts characters, so it needs a tokenizer=.")
        self.begins_at = self.options.risk_start
        if self.begins_at:
            self.begun = scalar_weight(self, "begun", 1.0)

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        time, batch = tf.unstack(tf.shape(targets))
        extra_length = SLACK + time // 4
        references = tf.transpose(tf.pad(targets, [[0, extra_length], [0, 0]]))
        samples = self._samples(network, contexts[0], references)

        rows = tf.reshape(samples, (-1, time + extra_length))
        words, context = tf.transpose(rows), network.tiled(contexts[0], self.options.samples)
        losses = cross_entropy(network.forced_logits(words, context, training=True), words)
        lengths = tf.math.count_nonzero(words, axis=0, dtype=losses.dtype)
        mean_scores = -tf.reduce_sum(losses, axis=0) / tf.maximum(lengths, 1)
        scores = tf.where(~_repeats(samples), tf.reshape(mean_scores, (-1, batch)), IMPOSSIBLE)
        cost = self._costs(
            *map(network.vocabulary_ids, (rows, tf.tile(references, [self.options.samples, 1])))
        )
        cost = tf.cast(tf.reshape(cost, (-1, batch)), scores.dtype)
        # A sample that was cut off might never have ended, so it gets its sentence's worst cost.
        cost = tf.where(tf.reduce_any(samples == END, axis=-1), cost, tf.reduce_max(cost, 0))
        risk = tf.reduce_sum(tf.nn.softmax(scores, axis=0) * cost, axis=0)

        record = self.record(network.forced_logits(targets, contexts[0], training=True), targets)
        # Every target token carries its sentence's risk, because the model divides the loss by the
        # number of tokens.
        risk = tf.broadcast_to(risk, tf.shape(targets))
        share = self.options.risk_share
        loss = share * risk + (1 - share) * record["loss"]
        return {**record, "loss": loss, "risk": tf.stop_gradient(risk)}

    def _samples(self, network: Network, context: Nest, references: tf.Tensor) -> tf.Tensor:
        """Draw samples for each sentence, `(samples, batch, time)`."""
        batch, max_length = tf.unstack(tf.shape(references))
        options = SearchOptions(
            sample=True,
            n_best=self.options.samples,
            temperature=self.options.feed_temperature,
            margin=self.options.margin,
        )
        keys = derive(next_key(self.seed_generator), tf.range(batch))
        limits = tf.where(references[:, 0] == PAD, 0, max_length)
        return tf.transpose(
            samples_of(network, context, limits, max_length, keys, options), [1, 0, 2]
        )

    def _costs(self, *sides: tf.Tensor) -> tf.Tensor:
        """Return the cost of each row, given the ids of the outputs and of the references."""
        if self.own_cost is not None:
            return self.own_cost(*sides)
        symbols = [tf.where(ids == END, PAD, ids) for ids in sides]
        if (spellings := self._spellings()) is not None:
            spelling = Spelling(spellings)
            spell = spelling.characters if self.options.cost == "chrf" else spelling.words
            symbols = list(map(spell, symbols))
        return costs.BY_NAME[self.options.cost](*symbols)

    def prepare(self, network: Network) -> None:
        """Check that the cost's tokenizer has as many ids as the network's target vocabulary."""
        size, spellings = network.embeddings.shape[0] - network.spare_ids, self._spellings()
        if spellings is not None and len(spellings) != size:
            raise InputError(
                f"The cost's tokenizer has {len(spellings):,} ids, but the model writes {size:,}. "
                f"Give it the target's."
            )

    def schedules(self) -> dict[str, Schedule]:
        switch = Ramp(0.0, 1.0, begin=self.begins_at, until=self.begins_at)
        return {"risk_begun": (self.begun, switch)} if self.begins_at else {}

    def logged(self) -> dict[str, str]:
        return {"risk": "risk"}

    def get_config(self) -> dict[str, Any]:
        kept = {"spellings": self._spellings(), "own_cost": self.own_cost}
        return {**super().get_config(), **dataclasses.asdict(self.options), **kept}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        if isinstance(config["own_cost"], dict):
            config = {**config, "own_cost": OwnCost.from_config(config["own_cost"])}
        return super().from_config(config)


def _repeats(samples: tf.Tensor) -> tf.Tensor:
    """Return whether each sample repeats an earlier one of its sentence, `(samples, batch)`."""
    order = tf.range(tf.shape(samples)[0])
    same = tf.reduce_all(samples[:, None] == samples, axis=-1)
    return tf.reduce_any(same & (order < order[:, None])[..., None], axis=1)
