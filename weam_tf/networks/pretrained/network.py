"""A pretrained encoder-decoder Transformer, T5 or BART, as a `Network`."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from weam_tf.base.ids import END, PAD
from weam_tf.networks.network import Nest, Network, swap_batch_and_time
from weam_tf.networks.pretrained.architectures import SIDES, weights_of
from weam_tf.networks.pretrained.blocks import Blocks, Memory, whole
from weam_tf.networks.pretrained.options import NetworkOptions
from weam_tf.networks.pretrained.shape import Shape
from weam_tf.networks.pretrained.shortlist import Shortlist, shortlisted
from weam_tf.ops import random_bits
from weam_tf.ops.numerics import IMPOSSIBLE, at_least_float32
from weam_tf.ops.private import is_compiling
from weam_tf.ops.products import product

# The length in tokens that `table_size` assumes at most, when search sizes its batches. Longer
# texts make a batch smaller.
USUAL_LENGTH = 32


class Context(NamedTuple):
    """The encoded sources, and the decoder's weights, which a replayed step needs here too.

    The first three fields have a batch axis.
    """

    memories: list[Memory]  # the source's keys and values for each decoder layer
    bias: tf.Tensor  # (batch, 1, time), which rules the padding out
    words: tf.Tensor  # (batch, source time), 1 at the source's own tokens
    weights: dict[str, tf.Tensor]


class TrainingContext(Context):
    """A context for training, where states are kept for the backward pass and so cannot grow."""


class Half(keras.Layer):
    """The variables of the encoder, or of the decoder."""

    def __init__(self, shape: Shape, side: str, **kwargs: Any) -> None:
        super().__init__(name=side, **kwargs)
        self._matrices = set()
        for name, weight in weights_of(shape, side).items():
            self.add_weight(weight.shape, "zeros", name=name, autocast=False)
            self._matrices |= {name} if weight.transposed else set()
        self.built = True

    def read(self) -> dict[str, tf.Tensor]:
        """Return the weights as tensors, by name. Only the kernels are in the compute dtype."""
        return {
            x.name: tf.cast(
                tf.convert_to_tensor(x), self.compute_dtype if x.name in self._matrices else x.dtype
            )
            for x in self.weights
        }


@keras.saving.register_keras_serializable(package="weam_tf")
class Pretrained(Network):
    """An encoder-decoder Transformer with the shape of a checkpoint.

    Its weights are zero until `loading.fill` copies them from the checkpoint.

    Args:
        source_vocabulary_size: Ignored, because both sides use the target vocabulary.
        target_vocabulary_size: Number of ids.
        shape: The fields of a `Shape`.
        source_opening: The ids that pretraining put before a source.
        target_opening: The ids that pretraining put before a target.
        origin: The checkpoint's name, revision and licence.
        **kwargs: The fields of `NetworkOptions`, and the arguments of a Keras layer.
    """

    attends = replayable = broadcasts = True

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        shape: Mapping[str, Any],
        source_opening: Sequence[int],
        target_opening: Sequence[int],
        origin: Mapping[str, Any],
        **kwargs: Any,
    ) -> None:
        own = {name: kwargs.pop(name) for name in NetworkOptions.names() if name in kwargs}
        super().__init__(**kwargs)
        self.options, self.shape = NetworkOptions(**own), Shape(**shape)
        self.source_vocabulary_size, self.input_scale = (
            target_vocabulary_size,
            self.shape.input_scale,
        )
        self.source_opening, self.target_opening = tuple(source_opening), tuple(target_opening)
        self.origin = dict(origin)

        def by_word(name: str, *more: int, trainable: bool = True) -> keras.Variable:
            size = (target_vocabulary_size, *more)
            return self.add_weight(size, "zeros", name=name, trainable=trainable, autocast=False)

        self.embeddings = by_word("embeddings", self.shape.width)
        self.output_table: Any = (
            None if self.shape.tied else by_word("output_table", self.shape.width)
        )
        self.output_bias = by_word("output_bias", trainable=False)
        # Each word's relative frequency in the training targets, from 0 to 1. See `shortlist`.
        self.usage = by_word("usage", trainable=False)
        self.encoder, self.decoder = (Half(self.shape, x, dtype=self.dtype_policy) for x in SIDES)
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def make_weights(self) -> None:
        """Do nothing, because the constructor creates all the weights."""

    def for_training(self, source: tf.Tensor, target: tf.Tensor) -> tuple[Network, tf.Tensor]:
        if self.options.softmax_words >= self.embeddings.shape[0]:
            return self, target
        words, places = shortlisted(self.usage, source, target, self.options.softmax_words)
        return Shortlist(self, words), places

    def encode(self, source: tf.Tensor, training: bool = False, words: tf.Tensor = None) -> Context:
        """Encode the source. If `words` is given, the logits will cover only those ids."""
        source = tf.cast(source, tf.int32)
        ids = self._framed(source)
        places = tf.range(tf.shape(ids)[1])
        padding = tf.cast(ids == PAD, self.variable_dtype)[:, None] * IMPOSSIBLE

        blocks = self._blocks(self.encoder.read(), training)
        x = blocks.with_positions(self._vectors(tf.transpose(ids)), places[:, None])
        bias = blocks.bias(places - places[:, None], both_ways=True) + padding
        encoded, _ = blocks.run_layers(x, self.shape.encoder_layers, whole, bias)

        weights = self.decoder.read()
        blocks = self._blocks(weights, False)
        memories = [blocks.memory(encoded, layer) for layer in range(self.shape.decoder_layers)]
        table = self.embeddings if self.shape.tied else self.output_table
        table, output_bias = (
            tf.convert_to_tensor(x) if words is None else tf.gather(x, words)
            for x in (table, self.output_bias)
        )
        weights = {
            **{name: x for name, x in weights.items() if "_memory" not in name},
            "opening": self._vectors(tf.constant(self.target_opening)),
            "table": tf.cast(table, self.compute_dtype),
            "output_bias": output_bias,
        }
        real = tf.cast(source != PAD, self.variable_dtype)
        return (TrainingContext if training else Context)(memories, padding, real, weights)

    def select(self, context: Context, sentences: tf.Tensor) -> Context:
        memories, bias, words = super().select(tuple(context)[:-1], sentences)
        return type(context)(memories, bias, words, context.weights)

    def run(self, inputs: tf.Tensor, context: Context, training: bool = False) -> tf.Tensor:
        opening, x = context.weights["opening"], swap_batch_and_time(at_least_float32(inputs))
        x = tf.concat([tf.tile(opening[:, None], [1, tf.shape(x)[1], 1]), x[1:]], axis=0)
        blocks, places = self._blocks(context.weights, training), tf.range(tf.shape(x)[0])
        bias = blocks.bias(places - places[:, None], both_ways=False)
        x, _ = self._decoded(
            blocks, blocks.with_positions(x, places[:, None]), whole, bias, context
        )
        return swap_batch_and_time(x[len(self.target_opening) - 1 :])

    def initial_state(self, context: Context, length: tf.Tensor) -> Nest:
        """Return each layer's cache of keys and values, and the number of positions cached.

        The caches already hold all of `target_opening` except its last id.
        """
        batch, early = tf.shape(context.words)[0], len(self.target_opening) - 1
        heads, width, grows = self.shape.heads, self.shape.head_width, self._grows(context)
        empty = tf.zeros((batch, heads, 0 if grows else length + early, width), self.compute_dtype)
        if grows:  # a loop lets only an axis of unknown size change
            empty = tf.compat.v1.placeholder_with_default(empty, [None, heads, None, width])
        state = [(empty, empty)] * self.shape.decoder_layers, tf.zeros([batch], tf.int32)
        for place in range(early):
            x = tf.tile(context.weights["opening"][place][None], [batch, 1])
            _, state, _ = self._advanced(self._blocks(context.weights, False), x, state, context)
        return state

    def draw(self, targets: tf.Tensor) -> dict[str, Nest]:
        key = random_bits.next_key(self.seed_generator)
        return {"key": random_bits.integers(key, [tf.shape(targets)[0]])}

    def step(
        self,
        inputs: tf.Tensor,
        state: Nest,
        context: Context,
        training: bool = False,
        key: tf.Tensor = None,
    ) -> tuple[tf.Tensor, Nest, tf.Tensor]:
        is_first = state[1][..., None] == len(self.target_opening) - 1
        x = tf.where(is_first, context.weights["opening"][-1], at_least_float32(inputs))
        blocks = self._blocks(context.weights, training, key)
        outputs, state, attention = self._advanced(blocks, x, state, context)
        first = len(self.source_opening)
        attention = tf.reduce_mean(attention, axis=-2)[..., first:-1] * context.words
        total = tf.reduce_sum(attention, axis=-1, keepdims=True)
        return outputs, state, tf.math.divide_no_nan(attention, total)

    def project(self, outputs: tf.Tensor, context: Context) -> tf.Tensor:
        outputs = tf.cast(outputs * self.shape.output_scale, self.compute_dtype)
        logits = product("...i,wi->...w", outputs, context.weights["table"])
        return at_least_float32(logits) + context.weights["output_bias"]

    def table_size(self, positions: int) -> int:
        inner = self.shape.heads * self.shape.head_width
        return 2 * self.shape.decoder_layers * inner * min(positions, USUAL_LENGTH)

    def _advanced(
        self, blocks: Blocks, x: tf.Tensor, state: Nest, context: Context
    ) -> tuple[tf.Tensor, Nest, tf.Tensor]:
        """Decode one position, and return its outputs, the next state and the attention."""
        (caches, counts), following, grows = state, [], self._grows(context)
        place = tf.maximum(tf.reduce_max(counts), 0)
        places = tf.range(place + 1 if grows else tf.shape(caches[0][0])[-2])

        def written(cache: tf.Tensor, new: tf.Tensor) -> tf.Tensor:
            new = new[..., None, :]
            if grows:
                return tf.concat([cache, new], axis=-2)
            return tf.where(places[:, None] == place, new, cache)

        def remember(layer: int, *new: tf.Tensor) -> Memory:
            following.append(tuple(map(written, caches[layer], new)))
            return following[-1]

        bias = blocks.bias(places - place, both_ways=False)
        x, attention = self._decoded(
            blocks, blocks.with_positions(x, place), remember, bias, context
        )
        return x, (following, counts + 1), attention

    def _decoded(
        self, blocks: Blocks, x: tf.Tensor, remember: Any, bias: tf.Tensor, context: Context
    ) -> tuple[tf.Tensor, tf.Tensor]:
        layers = self.shape.decoder_layers
        return blocks.run_layers(x, layers, remember, bias, context.memories, context.bias)

    @staticmethod
    def _grows(context: Context) -> bool:
        """Return whether the caches grow with each step, rather than start at full length.

        Search copies its state at every step, and most outputs end long before their limit.
        Training and XLA need fixed shapes.
        """
        return not isinstance(context, TrainingContext) and not is_compiling()

    def _framed(self, source: tf.Tensor) -> tf.Tensor:
        """Return each source with the opening ids before it and the end token after it."""
        batch, lengths = tf.shape(source)[0], tf.math.count_nonzero(source, 1, True, tf.int32)
        ids = tf.pad(source, [[0, 0], [0, 1]])
        ids = tf.where(tf.range(tf.shape(ids)[1]) == lengths, END, ids)
        opening = tf.constant([self.source_opening], tf.int32)
        return tf.concat([tf.tile(opening, [batch, 1]), ids], axis=1)

    def _vectors(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.embeddings, ids) * self.input_scale

    def _blocks(self, weights: Any, training: bool, key: tf.Tensor = None) -> Blocks:
        if training and self.options.dropout and key is None:
            key = random_bits.next_key(self.seed_generator)
        return Blocks(self.shape, weights, self.options.dropout, key if training else None)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            **dict.fromkeys(
                ("source_vocabulary_size", "target_vocabulary_size"), self.embeddings.shape[0]
            ),
            "shape": dataclasses.asdict(self.shape),
            "source_opening": list(self.source_opening),
            "target_opening": list(self.target_opening),
            "origin": dict(self.origin),
            **dataclasses.asdict(self.options),
        }
