"""The `Network` base class: the interface that objectives, search and export rely on."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from weam_tf.base.ids import END, PAD, UNKNOWN
from weam_tf.ops.layer_scan import layer_scan
from weam_tf.ops.numerics import IMPOSSIBLE, at_least_float32
from weam_tf.ops.private import is_compiling

# A tensor, or any nest of tuples, lists and dicts of them.
Nest = Any


class StepResult(NamedTuple):
    """The logits, next state and attention weights of one decoder step."""

    logits: tf.Tensor  # (..., batch, words), float32 under mixed precision
    state: Nest
    attention: tf.Tensor  # (..., batch, source time)


class Network(keras.Layer):
    """Base class of networks, which predict the next token from a source and the earlier inputs.

    A subclass sets `embeddings`, and defines `encode` and either `run`, or `step` with
    `initial_state`. The base class derives `run` from `step`, or `step` from `run`. `NetworkModel`
    joins the network to a training method.

    Register the subclass with `keras.saving.register_keras_serializable`, so that its models can be
    loaded. If its first two arguments are the vocabulary sizes, `weam_tf.train` accepts the class
    as its `network`.

    Decoder inputs are vectors rather than ids, so that a weighted mean of embeddings can be fed.
    Every tensor of a context or a state has the batch axis first, so that search can reorder it.

    Attributes:
        embeddings: The variable of target embeddings, `(words, width)`. It may be a property.
        input_scale: The factor that turns an embedding, or a mean of embeddings, into an input.
        source_vocabulary_size: If set, `TextModel` checks its tokenizer against this size.
        attends: Set this to True if `step` returns attention weights.
        own_loss_weight: A variable that weights `own_loss`. A method's `kl_warm_up` drives it.
    """

    embeddings: Any
    input_scale = 1.0
    source_vocabulary_size: int | None = None
    attends = False
    own_loss_weight: Any = None
    # The size of the `noise` that `encode` takes, if it takes any.
    latent_size = 0
    # The number of ids, after the tokenizer's, that stand for unknown source words. See
    # `data.spare_ids`.
    spare_ids = 0
    # Whether `step` keeps to the rules of `ops.replay`, for a faster backward pass.
    replayable = False
    # Whether `step` takes axes before the batch's, so that a sentence's beams share one context.
    broadcasts = False
    # In a network that can work from right to left, a variable of shape (1,) that is 1 if it does.
    backwards: Any = None
    # In a network that was pretrained elsewhere, its `model`, `revision` and `licence`.
    origin: Any = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if type(self).step is Network.step and type(self).run is Network.run:
            raise TypeError(f"{type(self).__name__} must define step or run.")
        if (
            type(self).initial_state is Network.initial_state
            and type(self).step is not Network.step
        ):
            raise TypeError(f"{type(self).__name__} defines step, so it needs initial_state too.")

    def encode(self, source: tf.Tensor, training: bool = False) -> Nest:
        """Encode a batch of sources, and return the context that the decoder reads.

        Args:
            source: Source ids, `(batch, time)`, padded with zeros.
            training: Whether to behave as in training, for example by applying dropout.
        """
        raise NotImplementedError(f"{type(self).__name__} must define encode.")

    def initial_state(self, context: Nest, length: tf.Tensor) -> Nest:
        """Return the decoder's state before the first of at most `length` steps.

        The shapes of the state must not change from step to step.
        """
        batch = tf.shape(tf.nest.flatten(context)[0])[0]
        inputs = tf.zeros((batch, length, self.embeddings.shape[1]), self.compute_dtype)
        return inputs, tf.zeros([batch], tf.int32)

    def step(
        self, inputs: tf.Tensor, state: Nest, context: Nest, training: bool = False
    ) -> tuple[tf.Tensor, Nest, tf.Tensor | None]:
        """Decode one position. The default calls `run` again on all the inputs so far.

        Args:
            inputs: Input vectors, `(batch, width)`.
            state: The state from `initial_state`, or from the previous step.
            context: The result of `encode`.
            training: Whether to behave as in training.

        Returns:
            The outputs for `project`, the next state, and either attention weights,
                `(batch, source time)`, or None.
        """
        earlier, position = state
        here = tf.range(tf.shape(earlier)[1]) == position[:, None]
        so_far = tf.where(here[..., None], inputs[:, None], earlier)
        # XLA's shapes are fixed, so there the positions to come are run too.
        needed = so_far if is_compiling() else so_far[:, : tf.reduce_max(position) + 1]
        outputs = tf.gather(self.run(needed, context, training), position, batch_dims=1)
        return outputs, (so_far, position + 1), None

    def run(self, inputs: tf.Tensor, context: Nest, training: bool = False) -> tf.Tensor:
        """Decode all positions, whose inputs are known. The default loops over `step`.

        Args:
            inputs: Input vectors, `(batch, time, width)`.
            context: The result of `encode`.
            training: Whether to behave as in training.

        Returns:
            The outputs for `project`, `(batch, time, features)`. No output may depend on a later
                input.
        """

        def advance(state: Nest, x: tf.Tensor, context: Nest) -> tuple[Nest, tf.Tensor]:
            outputs, state, _ = self.step(x, state, context, training)
            return tf.nest.pack_sequence_as(first, tf.nest.flatten(state)), outputs

        first = self.initial_state(context, tf.shape(inputs)[1])
        if tf.executing_eagerly():
            self.step(inputs[:, 0], first, context)  # sublayers cannot be built inside the loop
        _, outputs = layer_scan(
            advance, first, swap_batch_and_time(inputs), context, self.variables
        )
        return swap_batch_and_time(outputs)

    def project(self, outputs: tf.Tensor, context: Nest) -> tf.Tensor:
        """Turn `outputs`, `(..., batch, features)`, into logits. The default changes nothing.

        An output layer that is applied here runs only at the positions whose logits are needed.
        """
        return outputs

    def own_loss(self, context: Nest) -> tf.Tensor | None:
        """Return None, or a loss per sentence, such as a KL term, to add to the objective's."""
        return None

    def draw(self, targets: tf.Tensor) -> dict[str, Nest]:
        """Draw the random numbers of a replayable step in advance, for time-major targets.

        The result holds further keyword arguments of `step`, with a value for each position.
        """
        return {}

    def select(self, context: Nest, sentences: tf.Tensor) -> Nest:
        """Return the context of the sentences at the given indices of the batch."""
        return tf.nest.map_structure(lambda x: tf.gather(x, sentences), context)

    # The methods below are for models, objectives and search. They build on the methods above.

    def make_weights(self) -> None:
        """Create all weights by calling the network once, as a loop cannot create them."""
        self(tf.fill((1, 1), UNKNOWN), tf.fill((1, 1), END))

    def for_training(self, source: tf.Tensor, target: tf.Tensor) -> tuple["Network", tf.Tensor]:
        """Return the network and the target ids that an objective should use for a batch.

        An override may return a view of the network with a smaller vocabulary, and the targets
        renumbered to match.
        """
        return self, target

    def vocabulary_ids(self, ids: tf.Tensor) -> tf.Tensor:
        """Map ids that `for_training` has renumbered back to the tokenizer's ids."""
        return ids

    def table_size(self, positions: int) -> int:
        """Return how many numbers a step holds per hypothesis, for a source of `positions` ids.

        Search sizes its batches by this count. It may be 0 unless those numbers far outnumber the
        source's.
        """
        return 0

    def tiled(self, context: Nest, times: int) -> Nest:
        """Return the context of the whole batch repeated `times` times."""
        batch = tf.shape(tf.nest.flatten(self.initial_state(context, 1))[0])[0]
        return self.select(context, tf.tile(tf.range(batch), [times]))

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        """Return the decoder's input vectors for target `ids`."""
        return self.as_input(tf.gather(self.embeddings, ids))

    def as_input(self, vectors: tf.Tensor) -> tf.Tensor:
        """Scale and cast embeddings, or means of embeddings, to make input vectors."""
        return tf.cast(vectors * self.input_scale, self.compute_dtype)

    def logits(self, outputs: tf.Tensor, context: Nest) -> tf.Tensor:
        """Return the logits of `outputs` in at least 32 bits, with padding ruled out."""
        logits, words = self.project(outputs, context), self.embeddings.shape[0]
        if logits.shape[-1] != words:
            raise ValueError(
                f"{type(self).__name__} gave {logits.shape[-1]} logits for {words} words. Return "
                f"logits from run and step, or define project."
            )
        return word_logits(logits)

    def project_onto(self, words: tf.Tensor, outputs: tf.Tensor, context: Nest) -> tf.Tensor:
        """Return the logits of the ids in `words` only. An override can skip the others' work."""
        return tf.gather(self.logits(outputs, context), words, axis=-1)

    def project_each(self, words: tf.Tensor, outputs: tf.Tensor, context: Nest) -> tf.Tensor:
        """Return each output's logits for its own row of ids in `words`, `(batch, k)`."""
        return tf.gather(self.logits(outputs, context), words, batch_dims=1)

    def logits_along(self, inputs: tf.Tensor, context: Nest, training: bool = False) -> tf.Tensor:
        """Return the logits, `(time, batch, words)`, for time-major input vectors."""
        outputs = self.run(swap_batch_and_time(inputs), context, training)
        return self.logits(swap_batch_and_time(outputs), context)

    def forced_logits(self, targets: tf.Tensor, context: Nest, training: bool = False) -> tf.Tensor:
        """Return teacher-forced logits, `(time, batch, words)`, for time-major target ids."""
        return self.logits_along(self.forced_inputs(targets), context, training)

    def forced_inputs(self, targets: tf.Tensor) -> tf.Tensor:
        """Embed time-major targets one position later, with the end token as the first input."""
        return self.embed(tf.pad(targets[:-1], [[1, 0], [0, 0]], constant_values=END))

    def call(self, source: tf.Tensor, target: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Return teacher-forced logits, `(batch, time, words)`, for source and target ids."""
        context = self.encode(source, training)
        targets = swap_batch_and_time(tf.cast(target, tf.int32))
        return swap_batch_and_time(self.forced_logits(targets, context, training))

    def build(self, source_shape: Any) -> None:
        """Do nothing. Sublayers build themselves at the first call, in `make_weights`."""


def word_logits(logits: tf.Tensor) -> tf.Tensor:
    """Return the logits in at least 32 bits, with the padding id ruled out."""
    return tf.where(tf.range(logits.shape[-1]) != PAD, at_least_float32(logits), IMPOSSIBLE)


def swap_batch_and_time(x: tf.Tensor) -> tf.Tensor:
    """Swap the first two axes, to convert between batch-major and time-major order."""
    return tf.transpose(x, [1, 0, *range(2, x.shape.rank)])
