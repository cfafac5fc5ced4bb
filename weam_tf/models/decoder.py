"""`Decoder`, the layer that trains a `DecoderStep` inside any Keras model."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.decoder_step import DecoderStep
from weam_tf.networks.lstm.step_network import StepNetwork
from weam_tf.objectives.choice import objective_for
from weam_tf.objectives.feeds.feed import Feed
from weam_tf.objectives.objective import Objective, Record
from weam_tf.objectives.token_loss import TokenLoss


@keras.saving.register_keras_serializable(package="weam_tf")
class Decoder(keras.Layer):
    """Runs a `DecoderStep` along the targets, and scores each position.

    In training, `feed` chooses each next input and `token_loss` is the loss. Otherwise the targets
    are fed and the loss is plain cross-entropy, which is comparable across methods.

    Args:
        step: The `DecoderStep`.
        feed: A `Feed`, or None to feed the targets.
        token_loss: A `TokenLoss`; by default cross-entropy with label smoothing 0.1.
        seed: Seed of the feed's randomness.
        agreement: If given, training makes two passes. The first is fed the targets, and the
            second what `feed` makes of the first's predictions. The loss is the mean of the two
            passes' losses, plus `agreement` times the symmetric KL divergence between their
            predictions.
        objective: An `Objective` to train by, in place of the four arguments above.

    Call arguments:
        targets: Ids, `(batch, time)`, each row closed by the end token and padded with zeros.
        start: The first hidden state, `(batch, features)`.
        memory: The encoder's output, `(batch, source time, features)`.
        memory_mask: `(batch, source time)`; taken from the memory's Keras mask if it has one.
        second_start, second_memory: An optional second encoding of the source, for the second
            pass. The two passes then have different dropout in the encoder too.
        source: For a step that copies: the source's ids in the target's vocabulary.

    Returns:
        A dict of `(batch, time)` tensors, all zero at padding. Only `loss` has a gradient.
        `loss`; `log_probability` of the target; `prediction`, the likeliest id; `correct`, whether
        the target is likeliest; `bundle_size`; `masked`, whether the bundle left the target out;
        and `dropped_mass`, as in `Bundle`.

    >>> decoder = Decoder(DecoderStep(vocabulary_size=10, width=8, layers=1))
    >>> decoder(tf.constant([[4, 5, 1, 0]]), tf.zeros((1, 8)), tf.ones((1, 5, 8)))["loss"].shape
    TensorShape([1, 4])
    """

    def __init__(
        self,
        step: DecoderStep,
        feed: Feed | None = None,
        token_loss: TokenLoss | None = None,
        seed: int | None = None,
        agreement: float | None = None,
        objective: Objective | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": step.dtype_policy, **kwargs})
        self.step = step
        self.feed = feed
        self.seed = seed
        self.agreement = agreement
        self._has_own_objective = objective is not None
        self.objective = objective_for(
            feed, token_loss, agreement, objective, seed=seed, dtype=self.dtype_policy
        )
        self.token_loss = self.objective.token_loss
        network = StepNetwork(step)
        # The lambda hides the network from Keras, which would otherwise save the step under the
        # network's path in place of the step's own.
        self._network = lambda: network

    def build(
        self, targets_shape: Any, start_shape: Any = (None,), memory_shape: Any = (None,)
    ) -> None:
        self.step.expect(memory_shape[-1], start_shape[-1])
        self.objective.prepare(self._network())

    def call(
        self,
        targets: tf.Tensor,
        start: tf.Tensor,
        memory: tf.Tensor,
        memory_mask: tf.Tensor = None,
        training: bool = False,
        second_start: tf.Tensor = None,
        second_memory: tf.Tensor = None,
        source: tf.Tensor = None,
    ) -> Record:
        network = self._network()
        contexts = [network.encode((start, memory, memory_mask, source))]
        if training and (extra_encodings := self.objective.encodings - 1):
            start = start if second_start is None else second_start
            memory = memory if second_memory is None else second_memory
            contexts += [network.encode((start, memory, memory_mask, source))] * extra_encodings
        return self.objective.outputs(network, targets, contexts, training)

    def logits(
        self,
        targets: tf.Tensor,
        start: tf.Tensor,
        memory: tf.Tensor,
        memory_mask: tf.Tensor = None,
        source: tf.Tensor = None,
    ) -> tf.Tensor:
        """Return teacher-forced logits, `(batch, time, words)`, for the arguments of `call`."""
        return self._network().call((start, memory, memory_mask, source), targets)

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> None:
        return None

    def compute_output_spec(self, targets: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return self.objective.output_specs(targets)

    def get_config(self) -> dict[str, Any]:
        parts = {"step": self.step, "feed": self.feed, "token_loss": self.token_loss}
        if self._has_own_objective:
            parts = {"step": self.step, "objective": self.objective}
        saved = {name: keras.saving.serialize_keras_object(part) for name, part in parts.items()}
        return {**super().get_config(), **saved, "seed": self.seed, "agreement": self.agreement}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Decoder":
        names = config.keys() & {"step", "feed", "token_loss", "objective"}
        parts = {
            name: keras.saving.deserialize_keras_object(config[name]) for name in sorted(names)
        }
        return cls(**{**config, **parts})
