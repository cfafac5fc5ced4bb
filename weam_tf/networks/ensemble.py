"""Ensembles of networks, in one direction or in both."""

import json
import math
from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from weam_tf.networks.network import Nest, Network


@keras.saving.register_keras_serializable(package="weam_tf")
class Ensemble(Network):
    """A network that averages the probabilities of several networks.

    The ensemble's input vector is the concatenation of its members' input vectors.

    Args:
        members: Networks that share their vocabularies and their direction.
        temperatures: For each member, the number that divides its logits before the softmax.
    """

    def __init__(
        self, members: Sequence[Network], temperatures: Sequence[float], **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.members, self.temperatures = list(members), tuple(temperatures)
        self.source_vocabulary_size = self.members[0].source_vocabulary_size
        self.spare_ids = self.members[0].spare_ids
        self.attends = all(member.attends for member in self.members)
        self.broadcasts = all(member.broadcasts for member in self.members)

    @property
    def embeddings(self) -> tf.Tensor:
        return tf.concat([member.embeddings * member.input_scale for member in self.members], 1)

    @property
    def backwards(self) -> Any:  # type: ignore[override]
        return self.members[0].backwards

    @property
    def origin(self) -> Any:  # type: ignore[override]
        return next((member.origin for member in self.members if member.origin), None)

    def make_weights(self) -> None:
        for member in self.members:
            member.make_weights()
        super().make_weights()

    def table_size(self, positions: int) -> int:
        return sum(member.table_size(positions) for member in self.members)

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.concat([member.embed(ids) for member in self.members], axis=-1)

    def encode(self, source: tf.Tensor, training: bool = False) -> list[Nest]:
        return [member.encode(source, training) for member in self.members]

    def select(self, context: list[Nest], sentences: tf.Tensor) -> list[Nest]:
        return [m.select(own, sentences) for m, own in zip(self.members, context, strict=True)]

    def tiled(self, context: list[Nest], times: int) -> list[Nest]:
        return [m.tiled(own, times) for m, own in zip(self.members, context, strict=True)]

    def initial_state(self, context: list[Nest], length: tf.Tensor) -> list[Nest]:
        return [m.initial_state(own, length) for m, own in zip(self.members, context, strict=True)]

    def step(
        self, inputs: tf.Tensor, state: list[Nest], context: list[Nest], training: bool = False
    ) -> tuple[tf.Tensor, list[Nest], tf.Tensor | None]:
        parts = zip(self.members, self._shares(inputs), state, context, strict=True)
        results = [member.step(x, before, own, training) for member, x, before, own in parts]
        outputs, following, attention = zip(*results, strict=True)
        logits = [
            m.logits(x, own) for m, x, own in zip(self.members, outputs, context, strict=True)
        ]
        mean = tf.add_n(attention) / len(attention) if self.attends else None
        return self._mean(logits), list(following), mean

    def logits_along(
        self, inputs: tf.Tensor, context: list[Nest], training: bool = False
    ) -> tf.Tensor:
        parts = zip(self.members, self._shares(inputs), context, strict=True)
        return self._mean([member.logits_along(x, own, training) for member, x, own in parts])

    def _shares(self, inputs: tf.Tensor) -> list[tf.Tensor]:
        """Split the ensemble's input vectors into those of each member."""
        return tf.split(inputs, [member.embeddings.shape[1] for member in self.members], axis=-1)

    def _mean(self, logits: Sequence[tf.Tensor]) -> tf.Tensor:
        """Return the log of the members' mean probabilities."""
        pairs = zip(logits, self.temperatures, strict=True)
        each = tf.stack([tf.nn.log_softmax(z / temperature) for z, temperature in pairs])
        return tf.reduce_logsumexp(each, axis=0) - math.log(len(logits))

    def get_config(self) -> dict[str, Any]:
        members = list(map(keras.saving.serialize_keras_object, self.members))
        return {**super().get_config(), "members": members, "temperatures": list(self.temperatures)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Rebuild the ensemble, giving every member the ensemble's dtype policy."""

        def in_our_precision(member: Any) -> Network:
            if isinstance(member, str):  # format 2 kept each member's whole model, as JSON
                model = keras.saving.deserialize_keras_object(json.loads(member))
                member = keras.saving.serialize_keras_object(model.network)
            own = {**member["config"], "dtype": config["dtype"]}
            return keras.saving.deserialize_keras_object({**member, "config": own})

        return cls(**{**config, "members": list(map(in_our_precision, config["members"]))})


@keras.saving.register_keras_serializable(package="weam_tf")
class Pool(Ensemble):
    """A left-to-right ensemble that also holds a right-to-left one.

    Steps in opposite directions cannot be averaged, so as a `Network` the pool acts as its
    left-to-right ensemble. `decoding.pooling` joins the searches of the two directions.

    Args:
        *args: The members and temperatures of the left-to-right ensemble.
        backward: The right-to-left ensemble.
    """

    def __init__(self, *args: Any, backward: Ensemble, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.backward = backward

    def make_weights(self) -> None:
        self.backward.make_weights()
        super().make_weights()

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "backward": self.backward.get_config()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        backward = Ensemble.from_config({**config["backward"], "dtype": config["dtype"]})
        return super().from_config({**config, "backward": backward})
