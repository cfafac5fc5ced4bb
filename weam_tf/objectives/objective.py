"""The base class of objectives, and the record of per-token outputs that they all return."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from weam_tf.base.ids import END, PAD
from weam_tf.networks.network import Nest, Network, swap_batch_and_time
from weam_tf.objectives.feeds.feed import Bundle, Feed, Prediction
from weam_tf.objectives.token_loss import TokenLoss
from weam_tf.ops.cross_entropy import count, cross_entropy, pick
from weam_tf.ops.numerics import row_max
from weam_tf.settings.schedules import Schedule

# The loss and the other per-token outputs, by name.
Record = dict[str, tf.Tensor]
FLOAT_OUTPUTS = ("loss", "log_probability", "correct", "bundle_size", "masked", "dropped_mass")


class Objective(keras.Layer):
    """Computes the loss of a network on a batch. Subclass it and write `train`.

    Outside training every objective is teacher-forced, plain cross-entropy, which is comparable
    across methods. The model handles sample weights, the division by the number of tokens without
    padding, loss scaling and replicas. Register the subclass with
    `keras.saving.register_keras_serializable`.

    Args:
        feed: A `Feed`, for an objective that feeds the network its own predictions.
        token_loss: A `TokenLoss`; by default cross-entropy with label smoothing 0.1.
        seed: Seed of `seed_generator`.

    Attributes:
        encodings: How many contexts `train` is given. Each has its own dropout.
        seed_generator: The source of all random numbers. A checkpoint keeps its state.
    """

    encodings = 1
    # The fraction of training that is teacher-forced before this objective takes over.
    begins_at = 0.0
    # If `begins_at` is set, a variable that is 0 before that point and 1 from then on.
    begun: Any = None
    _waits = False

    def __init__(
        self,
        feed: Feed | None = None,
        token_loss: TokenLoss | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.feed = feed
        self.token_loss = token_loss or TokenLoss()
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.built = True

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        """Return the result of `record` for one batch, with the `loss` to minimise.

        Args:
            network: The network to train.
            targets: Time-major ids, `(time, batch)`.
            contexts: The results of `network.encode`, `encodings` of them.
        """
        raise NotImplementedError(f"{type(self).__name__} must define train.")

    def record(self, logits: tf.Tensor, targets: tf.Tensor, bundle: Bundle | None = None) -> Record:
        """Return the token loss and the figures for the logs, each shaped like `targets`.

        Args:
            logits: The predictions, `(..., words)`.
            targets: The ids that the logits should predict.
            bundle: What the feed made of the logits, if there is a feed.
        """
        loss = self.token_loss(logits, targets, None if bundle is None else bundle.kept)
        figures = figures_of(logits, targets, bundle)
        return {"loss": loss, **tf.nest.map_structure(tf.stop_gradient, figures)}

    def schedules(self) -> dict[str, Schedule]:
        """Return the variables that the `WarmUp` callback drives, by their names in the logs."""
        return {} if self.feed is None else dict(self.feed.schedules())

    def logged(self) -> dict[str, str]:
        """Return a map from names in the training logs to the record entries that they average."""
        if self.feed is None:
            return {}
        names = {"bundle_size": "bundle_size", "masked_targets": "masked"}
        return {**names, "dropped_mass": "dropped_mass"} if self.feed.approximates else names

    # Models call the methods below.

    def prepare(self, network: Network) -> None:
        """Build the feed by calling it once, because it cannot create weights inside a loop."""
        if self.feed is not None and not self.feed.built:
            table = tf.zeros(network.embeddings.shape, network.compute_dtype)
            logits = tf.zeros((1, table.shape[0]), network.variable_dtype)
            ids = tf.fill([1], END)
            self.feed(Prediction(logits, ids, table, tf.zeros((1, 2)), tf.range(2), ids))

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """Make `outputs` use teacher forcing in this context, as it must before `begins_at`."""
        self._waits = True
        try:
            yield
        finally:
            self._waits = False

    def outputs(
        self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest], training: bool
    ) -> Record:
        """Return the model's per-token outputs, each `(batch, time)` and zero at padding.

        Args:
            network, contexts: As in `train`.
            targets: Batch-major ids, `(batch, time)`.
            training: If False, the loss is teacher-forced, plain cross-entropy.
        """
        targets = swap_batch_and_time(tf.cast(targets, tf.int32))
        if training and self._waits:
            record = self.record(network.forced_logits(targets, contexts[0], True), targets)
        elif training:
            record = self.train(network, targets, contexts)
        else:
            figures = figures_of(network.forced_logits(targets, contexts[0]), targets, None)
            record = tf.nest.map_structure(tf.stop_gradient, figures)
            record["loss"] = -figures["log_probability"]
        zeros = tf.zeros_like(record["loss"])
        return {
            name: swap_batch_and_time(tf.where(targets != PAD, record.get(name, zeros), 0))
            for name in self._output_types()
        }

    def output_specs(self, targets: keras.KerasTensor) -> dict[str, keras.KerasTensor]:
        """Return the symbolic result of `outputs` for symbolic `targets`."""
        types = self._output_types()
        return {name: keras.KerasTensor(targets.shape, dtype) for name, dtype in types.items()}

    def _output_types(self) -> dict[str, str]:
        floats = [*FLOAT_OUTPUTS, *self.logged().values()]
        return {**dict.fromkeys(floats, str(self.variable_dtype)), "prediction": "int32"}

    def get_config(self) -> dict[str, Any]:
        parts = {"feed": self.feed, "token_loss": self.token_loss}
        saved = {name: keras.saving.serialize_keras_object(part) for name, part in parts.items()}
        return {**super().get_config(), **saved, "seed": self.seed}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        deserialize = keras.saving.deserialize_keras_object
        parts = {name: deserialize(config[name]) for name in ("feed", "token_loss")}
        return cls(**{**config, **parts})


def following(targets: tf.Tensor) -> tf.Tensor:
    """Return the next target at each position of time-major `targets`, and padding at the last."""
    return tf.pad(targets[1:], [[0, 1], [0, 0]], constant_values=PAD)


def figures_of(logits: tf.Tensor, targets: tf.Tensor, bundle: Bundle | None) -> Record:
    """Return the entries of a record other than the loss."""
    zeros = tf.zeros_like(targets, logits.dtype)
    figures = {
        "log_probability": -cross_entropy(logits, targets),
        "prediction": tf.argmax(logits, axis=-1, output_type=tf.int32),
        "correct": tf.cast(pick(logits, targets) >= row_max(logits)[..., 0], logits.dtype),
        "bundle_size": zeros + (1 if bundle is None else logits.shape[-1] - 1),
    }
    if bundle is not None and bundle.kept is not None:
        figures["bundle_size"] = count(bundle.kept, logits.dtype)
        figures["masked"] = tf.cast(~pick(bundle.kept, targets), logits.dtype)
    if bundle is not None and bundle.dropped_mass is not None:
        figures["dropped_mass"] = tf.cast(bundle.dropped_mass, logits.dtype)
    return figures
