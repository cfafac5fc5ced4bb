"""The monotonic transducer as a `Network`."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, FIRST_WORD, PAD, SPARE_IDS
from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.lstm.input_dropout import InputDropout
from weam_tf.networks.lstm.lstm_block import LSTMBlock
from weam_tf.networks.lstm.token_embedding import TokenEmbedding
from weam_tf.networks.network import Nest, Network, swap_batch_and_time
from weam_tf.networks.transducer import head
from weam_tf.networks.transducer.options import TransducerOptions
from weam_tf.ops.numerics import at_least_float32
from weam_tf.ops.products import product
from weam_tf.ops.replay import replayed_scan

# The marks before and after a source reuse the embeddings of two ids that occur in no text.
START_MARK = PAD
END_MARK = END
TAG_SCALE = 0.5  # multiplies the sum of the tags' embeddings
# Factors on the logits of the head's leave, skip and copy gates.
GATE_SCALES = (1.0, 1.0, 3.0)
# The gates' biases, with which an untrained head writes about one symbol from each position.
GATE_BIASES = (1.0, -1.0, 0.0)


@keras.saving.register_keras_serializable(package="weam_tf")
class Transducer(Network):
    """A monotonic transducer: an LSTM encoder and an LSTM decoder that steer a read head.

    The decoder reads only the symbols written so far and not the head's position, which allows all
    alignments to be summed; see the module `head`. A decoder input is a distribution over the
    symbols, because the head must know which symbol was written.

    Args:
        source_vocabulary_size: Number of source ids.
        target_vocabulary_size: Number of target ids.
        tags: The source ids that are tags. The sum of their embeddings is added to every input.
        origin: The name, revision and licence of the pretrained model that it started from.
        **options: The fields of `TransducerOptions`.
    """

    attends = True
    source_vocabulary_size: int

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        tags: Sequence[int] = (),
        *,
        origin: Mapping[str, Any] | None = None,
        dtype: Any = None,
        name: str = "network",
        trainable: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(dtype=dtype, name=name, trainable=trainable)
        self.options = shape = TransducerOptions(**options)
        if shape.copy and source_vocabulary_size != target_vocabulary_size:
            raise InputError("Copying needs one vocabulary for both sides.")
        self.source_vocabulary_size, self.tags = source_vocabulary_size, tuple(tags)
        self.origin = origin and dict(origin)
        self.spare_ids = SPARE_IDS * shape.copy
        self.symbols = target_vocabulary_size + self.spare_ids
        # Symbols are few, so narrow embeddings lose nothing, and they halve a first layer's inputs.
        width, narrow, own = shape.width, -(-shape.width // 2), {"dtype": self.dtype_policy}

        def lstms(name: str, direction: str, outputs: int, layers: int) -> list[LSTMBlock]:
            kept = {"dropout": shape.dropout, **own}
            blocks = [
                LSTMBlock(outputs, direction, wrapped=i > 0, name=f"{name}_{i}", **kept)
                for i in range(layers)
            ]
            for block in blocks:
                block.build((None, None, outputs if block.wrapped else narrow))
            return blocks

        self._add_embeddings(narrow)
        self.source_dropout = InputDropout(shape.dropout, 0, name="source_dropout", **own)
        self.target_dropout = InputDropout(
            shape.dropout, shape.word_dropout, name="target_dropout", **own
        )
        self.encoder = lstms("encoder", "bidirectional", 2 * width, shape.layers)
        (self.decoder,) = lstms("decoder", "forward", width, 1)
        self.from_source = keras.layers.Dense(width, name="from_source", **own)
        self.from_target = keras.layers.Dense(width, use_bias=False, name="from_target", **own)
        self._add_output_weights(width)
        self.gates = self.add_weight((width, len(GATE_SCALES)), name="gates", autocast=False)
        # A variable, so that one compiled step trains the members of both directions.
        self.backwards = self.add_weight(
            (1,), "zeros", name="backwards", trainable=False, autocast=False
        )

    def _add_embeddings(self, width: int) -> None:
        sources, own = self.source_vocabulary_size + self.spare_ids, {"dtype": self.dtype_policy}
        self.source_embedding = TokenEmbedding(sources, width, name="source_embedding", **own)
        self.target_embedding = TokenEmbedding(self.symbols, width, name="target_embedding", **own)

    def _add_output_weights(self, width: int) -> None:
        self.kernel = self.add_weight((width, self.symbols), name="kernel", autocast=False)
        self.bias = self.add_weight((self.symbols,), "zeros", name="bias", autocast=False)

    @property
    def embeddings(self) -> tf.Tensor:
        return tf.eye(self.symbols, dtype=self.variable_dtype)

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.one_hot(ids, self.symbols, dtype=self.compute_dtype)

    def table_size(self, positions: int) -> int:
        return positions * (positions + self.symbols)

    def encode(self, source: tf.Tensor, training: bool = False) -> Tensors:
        length = tf.math.count_nonzero(source, axis=1, keepdims=True, dtype=tf.int32)
        ids = tf.pad(tf.cast(source, tf.int32), [[0, 0], [1, 1]], constant_values=START_MARK)
        places = tf.range(tf.shape(ids)[1])
        ids = tf.where(places == length + 1, END_MARK, ids)
        is_tag = tf.reduce_any(ids[..., None] == tf.constant([-1, *self.tags]), axis=-1)
        vectors, context = self._embed_source(ids, is_tag, training)
        vectors = self.source_dropout(vectors, training=training) + context["tags"][:, None]
        is_read = (places <= length + 1) & ~is_tag
        x, real = map(swap_batch_and_time, (vectors, is_read))
        for block in self.encoder:
            x, _ = block.run(x, real, training)
        memory = self.from_source(tf.concat([swap_batch_and_time(x), vectors], axis=-1))
        context |= {"ids": ids, "is_tag": is_tag, "is_read": is_read, "memory": memory}
        if self.options.copy:
            context["copyable"] = tf.where(ids >= FIRST_WORD, ids, -1)
        return context

    def _embed_source(
        self, ids: tf.Tensor, is_tag: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, Tensors]:
        """Return the vectors of the ids, and a context that holds one vector for a row's `tags`."""
        vectors = self.source_embedding.look_up(ids)
        tags = TAG_SCALE * tf.reduce_sum(tf.where(is_tag[..., None], vectors, 0), axis=1)
        return vectors, {"tags": tags}

    def initial_state(self, context: Tensors, length: tf.Tensor) -> Nest:
        """Return a table that puts the head on the start mark, and the decoder LSTM's state.

        The head starts on that mark whatever the first input is.
        """
        at_start = tf.range(tf.shape(context["ids"])[1])[:, None] == 0
        zeros = at_least_float32(tf.zeros_like(context["memory"][..., :1]))
        table = tf.where(at_start, tf.ones([self.symbols], zeros.dtype), zeros)
        return table, self.decoder.initial_state(tf.zeros_like(context["memory"][:, 0]))

    def step(
        self, inputs: tf.Tensor, state: Nest, context: Tensors, training: bool = False
    ) -> tuple[tf.Tensor, Nest, tf.Tensor]:
        (table, before), decoder = state, self.decoder
        x = self._decoder_inputs(inputs, context, training)
        x, following = decoder.step(decoder.tensors(), x, before, decoder.draw_keep(x, training))
        position = head.position_after(table, inputs)
        table = self._table(position, self._summary(x, context), {**context, **self._weights()})
        return head.symbol_logits(table), (table, following), _attention(table, context)

    def run(self, inputs: tf.Tensor, context: Tensors, training: bool = False) -> tf.Tensor:
        """Return the logits at all positions.

        The loop carries only the head's position, so that no table is kept for the backward pass.
        """
        inputs = swap_batch_and_time(inputs)
        x, _ = self.decoder.run(self._decoder_inputs(inputs, context, training), None, training)

        def advance(position: tf.Tensor, now: Any, constants: Tensors) -> tuple[Any, tf.Tensor]:
            summary, written = now
            table = self._table(position, summary, constants)
            return head.position_after(table, written), head.symbol_logits(table)

        known = self._summary(x, context), tf.pad(inputs[1:], [[0, 1], [0, 0], [0, 0]])
        first = self.initial_state(context, 1)[0][..., 0]
        _, logits = replayed_scan(advance, first, known, {**context, **self._weights()})
        return swap_batch_and_time(logits)

    def _decoder_inputs(self, written: tf.Tensor, context: Tensors, training: bool) -> tf.Tensor:
        vectors = self._embed_written(tf.cast(written, self.compute_dtype), context)
        return self.target_dropout(vectors, training=training) + context["tags"]

    def _embed_written(self, written: tf.Tensor, context: Tensors) -> tf.Tensor:
        table = self.target_embedding.look_up(tf.range(self.symbols))
        return product("...s,sd->...d", written, table)

    def _summary(self, outputs: tf.Tensor, context: Tensors) -> tf.Tensor:
        """Project the decoder's outputs and the tags to the vector that is added to the memory."""
        tags = context["tags"] + tf.zeros_like(outputs[..., :1])
        return self.from_target(tf.concat([outputs, tags], axis=-1))

    def _weights(self) -> Tensors:
        names = ("kernel", "bias", "gates")
        return {name: tf.cast(getattr(self, name).value, self.compute_dtype) for name in names}

    def _table(self, position: tf.Tensor, summary: tf.Tensor, given: Tensors) -> tf.Tensor:
        """Return the next symbol's table. `given` holds the context and the output weights."""
        logits = at_least_float32(self._project(tf.tanh(given["memory"] + summary[:, None]), given))
        symbols, gates = tf.split(logits, [self.symbols, len(GATE_SCALES)], axis=-1)
        leave, skip, copy = tf.unstack(gates * GATE_SCALES + GATE_BIASES, axis=-1)
        choices = head.Choices(leave, skip, copy, symbols + at_least_float32(given["bias"]))
        choices = head.allowed(choices, given["ids"] == END_MARK, given["is_tag"])
        # The gradient would grow without bound at a position whose probability is exactly zero.
        position = tf.where(given["is_read"], position + head.TINY, 0)
        return head.next_table(position, choices, given.get("copyable"))

    def _project(self, joint: tf.Tensor, given: Tensors) -> tf.Tensor:
        """Return the logits of the symbols and then of the gates, at each source position."""
        return product("bpd,ds->bps", joint, tf.concat([given["kernel"], given["gates"]], axis=1))

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "source_vocabulary_size": self.source_vocabulary_size,
            "target_vocabulary_size": self.symbols - self.spare_ids,
            "tags": list(self.tags),
            **({"origin": dict(self.origin)} if self.origin else {}),
            **dataclasses.asdict(self.options),
        }


def _attention(table: tf.Tensor, context: Tensors) -> tf.Tensor:
    """Return the distribution over where the head writes, as attention over the source.

    The probabilities of the start and end marks go to the text's first and last tokens.
    """
    writes, ids = tf.reduce_sum(table, axis=-1), context["ids"]
    is_text = ((ids > END_MARK) & ~context["is_tag"])[:, 1:-1]
    text = tf.cast(is_text, writes.dtype)
    first, last = (
        text * tf.cast(tf.cumsum(text, 1, reverse=x) == 1, text.dtype) for x in (False, True)
    )
    at_end = tf.reduce_sum(tf.where(ids == END_MARK, writes, 0), axis=1, keepdims=True)
    return text * writes[:, 1:-1] + first * writes[:, :1] + last * at_end
