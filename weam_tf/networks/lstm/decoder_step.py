"""The LSTM network's decoder, which runs one position at a time or over a whole sequence."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.attention_block import AttentionBlock, mask_or_all
from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.lstm.coverage import Coverage
from weam_tf.networks.lstm.feed_forward_block import FeedForwardBlock
from weam_tf.networks.lstm.input_dropout import input_dropout_for
from weam_tf.networks.lstm.lstm_block import LSTMBlock
from weam_tf.networks.lstm.options import StepOptions
from weam_tf.networks.lstm.pointer import Pointer
from weam_tf.networks.lstm.token_embedding import TokenEmbedding
from weam_tf.networks.lstm.tracking_block import TrackingBlock
from weam_tf.networks.network import StepResult, word_logits
from weam_tf.ops.numerics import at_least_float32
from weam_tf.ops.products import product
from weam_tf.settings.options import taking

# The product, over the layers, of the LSTM blocks' gains before training.
FIRST_RESIDUAL_GAIN = 0.3
# The keys of the context's tensors that have the batch axis first. The other tensors are weights.
BATCHED_KEYS = ("start", "keys", "values", "real", "words", "same")


@keras.saving.register_keras_serializable(package="weam_tf")
class DecoderStep(keras.Layer):
    """One position of the decoder (Eq 3 and 4), for training, search, scoring and export.

    Each layer is an `LSTMBlock` and then an `AttentionBlock`. Padding is never predicted.

    Args:
        vocabulary_size: Number of target ids.
        width, dropout, wrapped: As in `LSTMBlock`.
        layers: Number of layers.
        heads: Attention heads; 0 for no attention.
        tie_embeddings: Compute logits with the embedding table, not with a dense layer and a bias.
        memory_width, start_width: The sizes of the memory and of the initial state. A size other
            than `width` is projected to `width`. By default they are inferred on first use.
        tracking, coverage, lstm_gain, embedding_gain, feed_forward, embedding_dropout,
            word_dropout: As in `Seq2Seq`.
        copy: Mix a pointer over the source into the logits. The last 32 ids are then spare ids
            for unknown source words, which only the pointer can write.

    Call arguments:
        inputs: `(..., batch, width)`, such as `embed(ids)`. Leading axes, say one for beams,
            share the memory.
        state: From `initial_state`, or from the step before.
        context: From `read`. It is the same at every position.
        keep: Dropout masks for this position.

    >>> step = DecoderStep(vocabulary_size=10, width=8, layers=2)
    >>> context = step.read(tf.ones((3, 5, 8)))
    >>> state = step.initial_state(tf.zeros((3, 8)))
    >>> result = step(step.embed(tf.ones(3, "int32")), state, context)
    >>> result.logits.shape, result.attention.shape
    (TensorShape([3, 10]), TensorShape([3, 5]))
    """

    @taking(StepOptions)
    def __init__(
        self,
        vocabulary_size: int,
        width: int = 256,
        layers: int = 3,
        heads: int = 1,
        dropout: float = 0.0,
        wrapped: bool = True,
        tie_embeddings: bool = True,
        memory_width: int | None = None,
        start_width: int | None = None,
        **kwargs: Any,
    ) -> None:
        options = StepOptions.picked_from(kwargs)
        options.check_attention(heads)
        kwargs = {name: x for name, x in kwargs.items() if name not in options.names()}
        super().__init__(**{**kwargs, "autocast": False})
        if layers < 1:
            raise ValueError(f"layers must be at least 1, not {layers}.")
        self.options = options
        self.heads = heads
        self.tie_embeddings = tie_embeddings
        self.embedding = TokenEmbedding(
            vocabulary_size,
            width,
            options.embedding_gain,
            dtype=self.dtype_policy,
            name="embedding",
        )
        shared = {"dropout": dropout, "wrapped": wrapped, "dtype": self.dtype_policy}
        self.lstms = [
            LSTMBlock(width, lstm_gain=options.lstm_gain, name=f"lstm_{i}", **shared)
            for i in range(layers)
        ]
        kind = TrackingBlock if options.tracking else AttentionBlock
        self.attentions = [
            kind(width, heads, name=f"attention_{i}", **shared) for i in range(layers) if heads
        ]
        # Built at once, because `read` needs the weights before the first call.
        shape = (None, None, width)
        for lstm in self.lstms:
            lstm.build(shape)
        for attention in self.attentions:
            attention.build(shape, shape)
        if wrapped and heads:
            # At full gain the previous word's embedding dominates the attention's output, and
            # learning stalls until the gain has shrunk. Larger keys partly make up for the smaller
            # queries.
            gain = FIRST_RESIDUAL_GAIN ** (1 / layers)
            for lstm, attention in zip(self.lstms, self.attentions, strict=True):
                lstm.gain.assign(gain * lstm.gain)
                attention.key_kernel.assign(gain**-0.5 * attention.key_kernel)
        if not tie_embeddings:
            table = (vocabulary_size, width)
            self.output_kernel = self.add_weight(table, "glorot_uniform", name="output_kernel")
            self.output_bias = self.add_weight(table[:1], "zeros", name="output_bias")
        self.coverage = self.feed_forward = self.pointer = None
        if options.coverage:
            self.coverage = Coverage(width, dtype=self.dtype_policy, name="coverage")
        if options.feed_forward:
            self.feed_forward = FeedForwardBlock(width, name="feed_forward", **shared)
            self.feed_forward.build(shape)
        if options.copy:
            self.pointer = Pointer(width, dtype=self.dtype_policy, name="pointer")
        self.input_dropout = input_dropout_for(options, self.dtype_policy)
        self.memory_bridge = self.start_bridge = None
        self.expect(memory_width, start_width)
        self.built = True

    def expect(self, memory_width: int | None = None, start_width: int | None = None) -> None:
        """Create the projections that a memory or an initial state of these sizes needs."""
        if self.memory_bridge is None and self.heads:
            self.memory_bridge = self._bridge(memory_width, "memory_bridge")
        if self.start_bridge is None:
            self.start_bridge = self._bridge(start_width, "start_bridge")

    def _bridge(self, size: int | None, name: str) -> keras.Layer | None:
        """Return a linear projection from `size` to the decoder's width, if one is needed."""
        width = self.embedding.width
        if size in (None, width):
            return None
        bridge = keras.layers.Dense(width, use_bias=False, dtype=self.dtype_policy, name=name)
        bridge.build((None, size))
        return bridge

    def read(self, memory: tf.Tensor, mask: tf.Tensor = None, source: tf.Tensor = None) -> Tensors:
        """Return the context that every position needs: weights, and attention keys and values.

        Args:
            memory: The encoder's output, `(batch, source time, features)`.
            mask: True at the real source positions, `(batch, source time)`. By default all are.
            source: The source as ids of the target vocabulary. Only copying needs it.
        """
        self.expect(memory_width=memory.shape[-1])
        memory = _apply_bridge(self.memory_bridge, tf.cast(memory, self.compute_dtype))
        mask = mask_or_all(mask, memory)
        context = {
            "embeddings": tf.cast(self.embedding.table, self.compute_dtype),
            "lstms": [lstm.tensors() for lstm in self.lstms],
            "attentions": [attention.read(memory, mask) for attention in self.attentions],
            "real": mask,
        }
        if not self.tie_embeddings:
            context["kernel"] = tf.cast(self.output_kernel, self.compute_dtype)
            context["bias"] = tf.cast(self.output_bias, self.compute_dtype)
        if self.coverage:
            context["coverage"] = self.coverage.tensors()
        if self.feed_forward:
            context["feed_forward"] = self.feed_forward.tensors()
        if self.pointer:
            if source is None:
                raise ValueError("A step that copies needs the source's ids.")
            context["pointer"] = self.pointer.read(source)
        return context

    def select(self, context: Tensors, sentences: tf.Tensor) -> Tensors:
        """Return the context of the given sentences. Selecting the whole batch copies nothing."""
        count = tf.size(sentences)
        in_order = tf.reduce_all(tf.equal(sentences, tf.range(count, dtype=sentences.dtype)))
        is_whole_batch = in_order & tf.equal(count, tf.shape(context["real"])[0])

        def gather(x: tf.Tensor) -> tf.Tensor:
            return tf.cond(is_whole_batch, lambda: x, lambda: tf.gather(x, sentences))

        return self.by_sentence(context, gather)

    def by_sentence(self, context: Tensors, change: Callable[[tf.Tensor], tf.Tensor]) -> Tensors:
        """Return the context with `change` applied to each tensor that has a batch axis."""

        def narrow(tensors: Tensors) -> Tensors:
            return {name: change(x) if name in BATCHED_KEYS else x for name, x in tensors.items()}

        pointer = {"pointer": narrow(context["pointer"])} if self.pointer else {}
        attentions = list(map(narrow, context["attentions"]))
        return {**narrow(context), "attentions": attentions, **pointer}

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        """Return the input vectors for target `ids`."""
        return self.embedding.look_up(ids)

    def initial_state(self, seed: tf.Tensor, context: Tensors | None = None) -> list[Any]:
        """Return the decoder's state before the first step.

        Args:
            seed: The initial hidden state of every layer, `(..., batch, width)`.
            context: The result of `read`. Only `tracking` and `coverage` need it.

        Returns:
            A list that begins with each LSTM's state. With `tracking`, each layer's previous
                attention weights follow. With `coverage`, the list ends with the running sum of the
                top layer's attention weights.
        """
        self.expect(start_width=seed.shape[-1])
        seed = _apply_bridge(self.start_bridge, seed)
        state = [lstm.initial_state(seed) for lstm in self.lstms]
        if not self.options.tracking and not self.coverage:
            return state
        if context is None:
            raise ValueError("With tracking or coverage, the first state needs the context.")
        if self.options.tracking:
            state += map(TrackingBlock.initial_state, self.attentions, context["attentions"])
        if self.coverage:
            state.append(tf.zeros_like(context["real"], self.variable_dtype))
        return state

    def draw_keep(self, inputs: tf.Tensor, training: bool) -> list[Tensors]:
        """Draw the dropout masks for every position of `inputs`.

        Their order is: the LSTMs, the attention blocks, the feed-forward block and the inputs.
        """
        keep = [block.draw_keep(inputs, training) for block in (*self.lstms, *self.attentions)]
        top, first = self.feed_forward, self.input_dropout
        keep.append(top.draw_keep(inputs, training) if top else {})
        return [*keep, first.draw_keep(inputs, self.embedding.width, training) if first else {}]

    def call(
        self,
        inputs: tf.Tensor,
        state: Sequence[Any],
        context: Tensors,
        keep: Sequence[Tensors] = (),
    ) -> StepResult:
        keep = keep or self.draw_keep(inputs, training=False)
        outputs, following, attention = self.advance(inputs, state, context, keep)
        return StepResult(word_logits(self.project(outputs, context)), following, attention)

    def advance(
        self, inputs: tf.Tensor, state: Sequence[Any], context: Tensors, keep: Sequence[Tensors]
    ) -> tuple[tf.Tensor, list[Any], tf.Tensor]:
        """Run one position without the output layer. The arguments are those of `call`.

        Returns:
            The outputs for `project`, the next state, and the top layer's attention weights, which
                are zeros in a decoder without attention.
        """
        x, following = tf.cast(inputs, self.compute_dtype), list(state)
        if self.input_dropout:
            x = self.input_dropout.apply(x, keep[-1])
        attention = at_least_float32(0 * x[..., :1]) * tf.cast(
            context["real"], at_least_float32(x).dtype
        )
        for i, lstm in enumerate(self.lstms):
            x, following[i] = lstm.step(context["lstms"][i], x, state[i], keep[i])
            if not self.heads:
                continue
            block, tensors, j = self.attentions[i], context["attentions"][i], len(self.lstms) + i
            if isinstance(block, TrackingBlock):
                x, attention = block.step(tensors, x, state[j], keep[j])
                following[j] = attention
            else:
                x, attention = block.attend(tensors, x, keep[j])
        if self.coverage:
            x = self.coverage.inform(context["coverage"], x, attention, state[-1], context["real"])
            following[-1] = state[-1] + attention
        return self._outputs(x, attention, context, keep[-2]), following, attention

    def run(
        self, inputs: tf.Tensor, seed: tf.Tensor, context: Tensors, training: bool
    ) -> tf.Tensor:
        """Return the outputs for time-major `inputs` that are all known beforehand.

        This is equivalent to calling `advance` from `initial_state(seed, context)`. The blocks run
        one layer at a time, which leaves only one matrix product in each loop.
        """
        self.expect(start_width=seed.shape[-1])
        x, seed, attention = inputs, _apply_bridge(self.start_bridge, seed), None
        if self.input_dropout:
            x = self.input_dropout.call(x, training)
        for i, lstm in enumerate(self.lstms):
            x, _ = lstm.run(x, None, training, seed)
            if self.heads:
                block, tensors = self.attentions[i], context["attentions"][i]
                x, attention = block.attend(tensors, x, block.draw_keep(x, training))
        if self.coverage:
            covered = tf.cumsum(attention, exclusive=True)
            x = self.coverage.inform(context["coverage"], x, attention, covered, context["real"])
        keep = self.feed_forward.draw_keep(x, training) if self.feed_forward else {}
        return self._outputs(x, attention, context, keep)

    def _outputs(
        self, x: tf.Tensor, attention: tf.Tensor, context: Tensors, keep: Tensors
    ) -> tf.Tensor:
        """Apply any feed-forward block, and append the attention weights for any pointer."""
        if self.feed_forward:
            x = self.feed_forward.transform(context["feed_forward"], x, keep)
        return tf.concat([at_least_float32(x), attention], axis=-1) if self.pointer else x

    def project(self, outputs: tf.Tensor, context: Tensors) -> tf.Tensor:
        """Turn the outputs of `advance` or `run` into logits, which include any copying."""
        if not self.pointer:
            return self._word_scores(outputs, context)
        width = self.embedding.width
        x = tf.ensure_shape(outputs[..., :width], [*outputs.shape[:-1], width])
        x, attention = tf.cast(x, self.compute_dtype), outputs[..., width:]
        return self.pointer.mix(context["pointer"], self._word_scores(x, context), x, attention)

    def _word_scores(self, x: tf.Tensor, context: Tensors) -> tf.Tensor:
        if self.tie_embeddings:
            return product("...d,vd->...v", x, context["embeddings"])
        return product("...d,vd->...v", x, context["kernel"]) + context["bias"]

    def get_config(self) -> dict[str, Any]:
        lstm = self.lstms[0]
        return {
            **super().get_config(),
            "vocabulary_size": self.embedding.vocabulary_size,
            "width": lstm.width,
            "layers": len(self.lstms),
            "heads": self.heads,
            "dropout": lstm.dropout,
            "wrapped": lstm.wrapped,
            "tie_embeddings": self.tie_embeddings,
            "memory_width": _input_width(self.memory_bridge),
            "start_width": _input_width(self.start_bridge),
            **dataclasses.asdict(self.options),
        }


def _apply_bridge(bridge: keras.Layer | None, x: tf.Tensor) -> tf.Tensor:
    return x if bridge is None else bridge(x)


def _input_width(bridge: keras.Layer | None) -> int | None:
    return None if bridge is None else bridge.kernel.shape[0]
