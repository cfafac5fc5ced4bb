"""An adapter that gives a `DecoderStep` the `Network` interface."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import SPARE_IDS
from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.lstm.decoder_step import DecoderStep
from weam_tf.networks.network import Nest, Network, swap_batch_and_time
from weam_tf.ops.numerics import at_least_float32
from weam_tf.ops.products import rows


class StepNetwork(Network):
    """A `DecoderStep` as a network without an encoder.

    In place of source ids, `encode` takes a tuple of the decoder's initial hidden state followed by
    the arguments of `DecoderStep.read`.
    """

    replayable = True
    broadcasts = True

    def __init__(self, decoder: DecoderStep, **kwargs: Any) -> None:
        super().__init__(dtype=decoder.dtype_policy, **kwargs)
        self.decoder = decoder
        self.input_scale = decoder.embedding.scale
        self.attends = bool(decoder.heads)
        self.spare_ids = SPARE_IDS if decoder.pointer else 0
        self.built = True

    @property
    def embeddings(self) -> keras.Variable:
        return self.decoder.embedding.table

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return self.decoder.embed(ids)

    def encode(self, source: Any, training: bool = False) -> Tensors:
        start, *to_read = source
        return {**self.decoder.read(*to_read), "start": start}

    def select(self, context: Tensors, sentences: tf.Tensor) -> Tensors:
        return self.decoder.select(context, sentences)

    def tiled(self, context: Tensors, times: int) -> Tensors:
        def tile(x: tf.Tensor) -> tf.Tensor:
            return tf.tile(x, [times] + [1] * (len(x.shape) - 1))

        return self.decoder.by_sentence(context, tile)

    def initial_state(self, context: Tensors, length: tf.Tensor) -> Nest:
        return self.decoder.initial_state(context["start"], context)

    def draw(self, targets: tf.Tensor) -> dict[str, Nest]:
        return {"keep": self.decoder.draw_keep(targets[..., None], training=True)}

    def step(
        self,
        inputs: tf.Tensor,
        state: Nest,
        context: Tensors,
        training: bool = False,
        keep: Sequence[Tensors] = (),
    ) -> tuple[tf.Tensor, Nest, tf.Tensor]:
        keep = keep or self.decoder.draw_keep(inputs, training)
        return self.decoder.advance(inputs, state, context, keep)

    def run(self, inputs: tf.Tensor, context: Tensors, training: bool = False) -> tf.Tensor:
        outputs = self.decoder.run(swap_batch_and_time(inputs), context["start"], context, training)
        return swap_batch_and_time(outputs)

    def project(self, outputs: tf.Tensor, context: Tensors) -> tf.Tensor:
        return self.decoder.project(outputs, context)

    def project_onto(self, words: tf.Tensor, outputs: tf.Tensor, context: Tensors) -> tf.Tensor:
        if self.decoder.pointer:
            return super().project_onto(words, outputs, context)
        by_word = context.keys() & {"embeddings", "kernel", "bias"}
        few = {name: tf.gather(context[name], words) for name in sorted(by_word)}
        return self.project(outputs, context | few)

    def project_each(self, words: tf.Tensor, outputs: tf.Tensor, context: Tensors) -> tf.Tensor:
        if self.decoder.pointer:
            return super().project_each(words, outputs, context)
        tied = self.decoder.tie_embeddings
        vectors = at_least_float32(rows(words, context["embeddings" if tied else "kernel"]))
        logits = tf.reduce_sum(vectors * at_least_float32(outputs)[:, None], axis=-1)
        return logits if tied else logits + at_least_float32(rows(words, context["bias"]))
