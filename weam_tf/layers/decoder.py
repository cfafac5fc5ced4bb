from typing import Any

import keras
import tensorflow as tf

from weam_tf.ids import END, PAD
from weam_tf.layers.block import Tensors, swap_batch_and_time
from weam_tf.layers.cross_entropy import count, cross_entropy, pick
from weam_tf.layers.decoder_step import DecoderStep
from weam_tf.layers.divergence import symmetric_divergence
from weam_tf.layers.feed import Bundle, Feed, Prediction
from weam_tf.layers.numerics import row_max
from weam_tf.layers.replay import replayed_scan
from weam_tf.layers.scan import scan
from weam_tf.layers.token_loss import TokenLoss
from weam_tf.random_bits import integers, next_key, uniform

FLOAT_OUTPUTS = ("loss", "log_probability", "correct", "bundle_size", "masked", "dropped_mass")


@keras.saving.register_keras_serializable(package="weam_tf")
class Decoder(keras.Layer):
    """Runs a `DecoderStep` along the targets, and scores each position.

    In training, `feed` chooses each next input and `token_loss` is the loss. Otherwise the targets
    are fed and the loss is plain cross-entropy, so that it compares across methods.

    Args:
        step: The `DecoderStep`.
        feed: A `Feed`, or None to feed the targets.
        token_loss: A `TokenLoss`; by default cross-entropy with label smoothing 0.1.
        seed: Seed of the feed's randomness.
        agreement: If given, training makes two passes. The first is fed the targets, and the
            second what `feed` makes of the first's predictions. The loss is the mean of theirs,
            plus `agreement` times the symmetric KL divergence between their predictions.

    Call arguments:
        targets: Ids, `(batch, time)`, each row closed by the end token and padded with zeros.
        start: The first hidden state, `(batch, width)`.
        memory: `(batch, source time, width)`.
        memory_mask: `(batch, source time)`; taken from the memory's Keras mask if it has one.
        second_start, second_memory: For the second pass, if it is to have its own: encode the
            source again, and it sees other dropout there too.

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
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": step.dtype_policy, **kwargs})
        if agreement is not None and (feed is None or not agreement >= 0):
            raise ValueError(f"agreement needs a feed, and must be at least 0; it is {agreement}.")
        self.step = step
        self.feed = feed
        self.token_loss = token_loss or TokenLoss()
        self.seed = seed
        self.agreement = agreement
        self.seed_generator = keras.random.SeedGenerator(seed)

    def build(self, targets_shape: Any) -> None:
        # A feed that makes its weights on first use cannot do so inside the loop.
        if self.feed is not None and not self.feed.built:
            table = tf.zeros(self.step.embedding.table.shape, self.compute_dtype)
            logits = tf.zeros((1, table.shape[0]), self.variable_dtype)
            ids = tf.fill([1], END)
            self.feed(Prediction(logits, ids, table, tf.zeros((1, 2)), tf.range(2), ids))

    def call(
        self,
        targets: tf.Tensor,
        start: tf.Tensor,
        memory: tf.Tensor,
        memory_mask: tf.Tensor = None,
        training: bool = False,
        second_start: tf.Tensor = None,
        second_memory: tf.Tensor = None,
    ) -> Tensors:
        targets = swap_batch_and_time(tf.cast(targets, tf.int32))
        context = self.step.read(memory, memory_mask)
        if training and self.agreement is not None:
            logits = self._forced_logits(targets, start, context, training)
            if second_memory is not None:
                context = self.step.read(second_memory, memory_mask)
            start = start if second_start is None else second_start
            outputs = self._run_again(logits, targets, start, context)
        elif training and self.feed is not None:
            outputs = self._run_self_fed(targets, start, context)
        else:
            logits = self._forced_logits(targets, start, context, training)
            outputs = self._score(logits, targets, None, training)
        return {
            name: swap_batch_and_time(tf.where(targets != PAD, values, 0))
            for name, values in outputs.items()
        }

    def logits(
        self, targets: tf.Tensor, start: tf.Tensor, memory: tf.Tensor, memory_mask: tf.Tensor = None
    ) -> tf.Tensor:
        """Teacher-forced logits, `(batch, time, words)`."""
        context = self.step.read(memory, memory_mask)
        targets = swap_batch_and_time(tf.cast(targets, tf.int32))
        return swap_batch_and_time(self._forced_logits(targets, start, context, training=False))

    def _forced_logits(
        self, targets: tf.Tensor, start: tf.Tensor, context: Tensors, training: bool
    ) -> tf.Tensor:
        previous = tf.pad(targets[:-1], [[1, 0], [0, 0]], constant_values=END)
        return self.step.run(self.step.embed(previous), start, context, training)

    def _run_self_fed(self, targets: tf.Tensor, start: tf.Tensor, context: Tensors) -> Tensors:
        feed = self.feed
        assert feed is not None
        time, batch = tf.unstack(tf.shape(targets))
        inputs = {
            "targets": targets,
            "following": _following(targets),
            "keep": self.step.draw_keep(targets[..., None], training=True),
            "coins": uniform(next_key(self.seed_generator), (time, batch, 2)),
            "seed": integers(next_key(self.seed_generator), (time, 2)),
        }

        def advance(carry: Any, now: Tensors, context: Tensors) -> tuple[Any, Tensors]:
            logits, state, _ = self.step(*carry, context, now["keep"])
            known = {name: now[name] for name in ("targets", "coins", "seed", "following")}
            bundle = feed(Prediction(logits, embeddings=context["embeddings"], **known))
            vector = tf.cast(bundle.vector * self.step.embedding.scale, self.compute_dtype)
            return (vector, state), self._score(logits, now["targets"], bundle, training=True)

        first = (self.step.embed(tf.fill([batch], END)), self.step.initial_state(start))
        loop = replayed_scan if feed.replayable else scan
        return loop(advance, first, inputs, context)[1]

    def _run_again(
        self, first: tf.Tensor, targets: tf.Tensor, start: tf.Tensor, context: Tensors
    ) -> Tensors:
        """Every input is known from the `first` logits, so the feed takes them as one batch."""
        assert self.feed is not None
        time, batch = tf.unstack(tf.shape(targets))
        prediction = Prediction(
            tf.reshape(first, (-1, first.shape[-1])),
            tf.reshape(targets, [-1]),
            context["embeddings"],
            uniform(next_key(self.seed_generator), (time * batch, 2)),
            integers(next_key(self.seed_generator), [2]),
            tf.reshape(_following(targets), [-1]),
        )
        bundle = Bundle(
            *(
                None if x is None else tf.reshape(x, (time, batch, *x.shape[1:]))
                for x in self.feed(prediction)
            )
        )
        fed = tf.cast(bundle.vector[:-1] * self.step.embedding.scale, self.compute_dtype)
        inputs = tf.concat([self.step.embed(tf.fill([1, batch], END)), fed], axis=0)
        second = self.step.run(inputs, start, context, training=True)

        outputs = self._score(first, targets, bundle, training=True)
        mean = (outputs["loss"] + self.token_loss(second, targets)) / 2
        return {**outputs, "loss": mean + self.agreement * symmetric_divergence(first, second)}

    def _score(
        self, logits: tf.Tensor, targets: tf.Tensor, bundle: Bundle | None, training: bool
    ) -> Tensors:
        kept = None if bundle is None else bundle.kept
        loss = self.token_loss(logits, targets, kept) if training else None
        log_probability = -cross_entropy(logits, targets)
        zeros = tf.zeros_like(targets, logits.dtype)
        figures = {
            "log_probability": log_probability,
            "prediction": tf.argmax(logits, axis=-1, output_type=tf.int32),
            "correct": tf.cast(pick(logits, targets) >= row_max(logits)[..., 0], logits.dtype),
            "bundle_size": zeros + (1 if bundle is None else logits.shape[-1] - 1),
            "masked": zeros,
            "dropped_mass": zeros,
        }
        if kept is not None:
            figures["bundle_size"] = count(kept, logits.dtype)
            figures["masked"] = tf.cast(~pick(kept, targets), logits.dtype)
        if bundle is not None and bundle.dropped_mass is not None:
            figures["dropped_mass"] = tf.cast(bundle.dropped_mass, logits.dtype)
        figures = tf.nest.map_structure(tf.stop_gradient, figures)
        return {"loss": -log_probability if loss is None else loss, **figures}

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> None:
        return None

    def compute_output_spec(self, targets: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        dtypes = {**dict.fromkeys(FLOAT_OUTPUTS, self.variable_dtype), "prediction": "int32"}
        return {name: keras.KerasTensor(targets.shape, dtype) for name, dtype in dtypes.items()}

    def get_config(self) -> dict[str, Any]:
        parts = {"step": self.step, "feed": self.feed, "token_loss": self.token_loss}
        serialize = keras.saving.serialize_keras_object
        own = {name: serialize(part) for name, part in parts.items()}
        return {**super().get_config(), **own, "seed": self.seed, "agreement": self.agreement}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Decoder":
        deserialize = keras.saving.deserialize_keras_object
        parts = {name: deserialize(config[name]) for name in ("step", "feed", "token_loss")}
        return cls(**{**config, **parts})


def _following(targets: tf.Tensor) -> tf.Tensor:
    return tf.pad(targets[1:], [[0, 1], [0, 0]], constant_values=PAD)
