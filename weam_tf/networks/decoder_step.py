from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.gradients.numerics import precise
from weam_tf.gradients.products import product
from weam_tf.networks.attention_block import AttentionBlock, mask_or_all
from weam_tf.networks.block import Tensors
from weam_tf.networks.lstm_block import LSTMBlock, State
from weam_tf.networks.network import StepResult, word_logits
from weam_tf.networks.token_embedding import TokenEmbedding

# The product, over the layers, of the LSTM blocks' gains before training.
FIRST_RESIDUAL_GAIN = 0.3


@keras.saving.register_keras_serializable(package="weam_tf")
class DecoderStep(keras.Layer):
    """One position of the decoder (Eq 3 and 4), for training, search, scoring and export.

    Each layer is an `LSTMBlock` and then an `AttentionBlock`. Padding is never predicted.

    Args:
        vocabulary_size: Number of target ids.
        width, dropout, wrapped: As in `LSTMBlock`.
        layers: Number of layers.
        heads: Attention heads; 0 for no attention.
        tie_embeddings: Take logits with the embedding table, not with a dense layer and a bias.
        memory_width, start_width: The sizes of the memory and of the first state. One that is not
            `width` is projected to it. By default they are those of the first that are given.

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
        super().__init__(**{**kwargs, "autocast": False})
        if layers < 1:
            raise ValueError(f"layers must be at least 1, not {layers}.")
        self.heads = heads
        self.tie_embeddings = tie_embeddings
        self.embedding = TokenEmbedding(
            vocabulary_size, width, dtype=self.dtype_policy, name="embedding"
        )
        shared = {"dropout": dropout, "wrapped": wrapped, "dtype": self.dtype_policy}
        self.lstms = [LSTMBlock(width, name=f"lstm_{i}", **shared) for i in range(layers)]
        self.attentions = [
            AttentionBlock(width, heads, name=f"attention_{i}", **shared)
            for i in range(layers)
            if heads
        ]
        # Built at once, because `read` needs the weights before the first call.
        shape = (None, None, width)
        for lstm in self.lstms:
            lstm.build(shape)
        for attention in self.attentions:
            attention.build(shape, shape)
        if wrapped and heads:
            # At full gain the previous word drowns what attention reads, and learning stalls
            # until the gain has shrunk. Larger keys make up for part of the smaller queries.
            gain = FIRST_RESIDUAL_GAIN ** (1 / layers)
            for lstm, attention in zip(self.lstms, self.attentions, strict=True):
                lstm.gain.assign(gain * lstm.gain)
                attention.key_kernel.assign(gain**-0.5 * attention.key_kernel)
        if not tie_embeddings:
            table = (vocabulary_size, width)
            self.output_kernel = self.add_weight(table, "glorot_uniform", name="output_kernel")
            self.output_bias = self.add_weight(table[:1], "zeros", name="output_bias")
        self.memory_bridge = self.start_bridge = None
        self.expect(memory_width, start_width)
        self.built = True

    def expect(self, memory_width: int | None = None, start_width: int | None = None) -> None:
        """Make the projections that inputs of these sizes need."""
        if self.memory_bridge is None and self.heads:
            self.memory_bridge = self._bridge(memory_width, "memory_bridge")
        if self.start_bridge is None:
            self.start_bridge = self._bridge(start_width, "start_bridge")

    def _bridge(self, size: int | None, name: str) -> keras.Layer | None:
        width = self.embedding.width
        if size in (None, width):
            return None
        bridge = keras.layers.Dense(width, use_bias=False, dtype=self.dtype_policy, name=name)
        bridge.build((None, size))
        return bridge

    def read(self, memory: tf.Tensor, mask: tf.Tensor = None) -> Tensors:
        """What every position needs: the weights, and the keys and values of `memory`."""
        self.expect(memory_width=memory.shape[-1])
        memory = _through(self.memory_bridge, tf.cast(memory, self.compute_dtype))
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
        return context

    def select(self, context: Tensors, sentences: tf.Tensor) -> Tensors:
        """The context of some of the batch's sentences, given in order."""

        everyone = tf.equal(tf.size(sentences), tf.shape(context["real"])[0])

        def gather(x: tf.Tensor) -> tf.Tensor:
            return tf.cond(everyone, lambda: x, lambda: tf.gather(x, sentences))

        def narrow(tensors: Tensors) -> Tensors:
            names = [name for name in ("keys", "values", "real") if name in tensors]
            return {**tensors, **{name: gather(tensors[name]) for name in names}}

        return {**narrow(context), "attentions": list(map(narrow, context["attentions"]))}

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        """The input vectors that stand for `ids`."""
        return self.embedding.look_up(ids)

    def initial_state(self, seed: tf.Tensor) -> list[State]:
        """Every layer's hidden state starts as `seed`, `(..., batch, width)`."""
        self.expect(start_width=seed.shape[-1])
        seed = _through(self.start_bridge, seed)
        return [lstm.initial_state(seed) for lstm in self.lstms]

    def draw_keep(self, inputs: tf.Tensor, training: bool) -> list[Tensors]:
        return [block.draw_keep(inputs, training) for block in (*self.lstms, *self.attentions)]

    def call(
        self,
        inputs: tf.Tensor,
        state: Sequence[State],
        context: Tensors,
        keep: Sequence[Tensors] = (),
    ) -> StepResult:
        keep = keep or self.draw_keep(inputs, training=False)
        outputs, following, attention = self.advance(inputs, state, context, keep)
        return StepResult(word_logits(self.project(outputs, context)), following, attention)

    def advance(
        self, inputs: tf.Tensor, state: Sequence[State], context: Tensors, keep: Sequence[Tensors]
    ) -> tuple[tf.Tensor, list[State], tf.Tensor]:
        """The top block's outputs, the next state, and the top attention's weights or zeros."""
        x, following = tf.cast(inputs, self.compute_dtype), []
        attention = precise(0 * x[..., :1]) * tf.cast(context["real"], precise(x).dtype)
        for i, lstm in enumerate(self.lstms):
            x, layer_state = lstm.step(context["lstms"][i], x, state[i], keep[i])
            following.append(layer_state)
            if self.heads:
                tensors, attention_keep = context["attentions"][i], keep[len(self.lstms) + i]
                x, attention = self.attentions[i].attend(tensors, x, attention_keep)
        return x, following, attention

    def run(
        self, inputs: tf.Tensor, seed: tf.Tensor, context: Tensors, training: bool
    ) -> tf.Tensor:
        """The outputs of stepping through time-major `inputs` that are all known beforehand.

        The same blocks run a layer at a time, which leaves one product in each loop.
        """
        self.expect(start_width=seed.shape[-1])
        x, seed = inputs, _through(self.start_bridge, seed)
        for i, lstm in enumerate(self.lstms):
            x, _ = lstm.run(x, None, training, seed)
            if self.heads:
                block = self.attentions[i]
                x, _ = block.attend(context["attentions"][i], x, block.draw_keep(x, training))
        return x

    def project(self, x: tf.Tensor, context: Tensors) -> tf.Tensor:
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
        }


def _through(bridge: keras.Layer | None, x: tf.Tensor) -> tf.Tensor:
    return x if bridge is None else bridge(x)


def _input_width(bridge: keras.Layer | None) -> int | None:
    return None if bridge is None else bridge.kernel.shape[0]
