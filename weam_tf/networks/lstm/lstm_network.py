from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.lstm.decoder_step import DecoderStep
from weam_tf.networks.lstm.encoder import Encoder
from weam_tf.networks.lstm.input_dropout import input_dropout_for
from weam_tf.networks.lstm.options import NetworkOptions
from weam_tf.networks.lstm.step_network import StepNetwork
from weam_tf.networks.lstm.token_embedding import TokenEmbedding
from weam_tf.portable.vae_sampler import VAESampler


class LSTMNetwork(StepNetwork):
    """The paper's network: embeddings, an encoder and a seed before a `DecoderStep`."""

    def __init__(
        self, source_vocabulary_size: int, decoder: DecoderStep, options: NetworkOptions
    ) -> None:
        super().__init__(decoder, name="network")
        width, policy = options.width, self.dtype_policy
        self.source_vocabulary_size = source_vocabulary_size
        self.encoder = Encoder(
            width, options.layers, options.direction, options.dropout, options.wrapped,
            dtype=policy, name="encoder",
        )  # fmt: skip
        self.embedding = (
            decoder.embedding
            if options.share_embeddings
            else TokenEmbedding(source_vocabulary_size, width, dtype=policy, name="embedding")
        )
        self.starter = _start_layer(options.start, width, policy)
        self.input_dropout = input_dropout_for(options, policy)
        self.latent_size = width if options.start == "vae" else 0

    @property
    def own_loss_weight(self) -> keras.Variable | None:
        return self.starter.kl_weight if self.latent_size else None

    def read(self, source: Any, vectors: Any, noise: Any = None, **mode: bool) -> tuple[Any, ...]:
        """The first state, the memory and the KL of embedded source ids, real or symbolic."""
        real = keras.ops.not_equal(source, PAD)
        if self.input_dropout:
            vectors = self.input_dropout(vectors, **mode)
        memory, final = self.encoder(vectors, mask=real, **mode)
        if self.latent_size:
            start, kl = self.starter(final, mask=keras.ops.any(real, axis=1), noise=noise, **mode)
            return start, memory, kl
        return self.starter(final), memory, keras.ops.zeros_like(source[:, 0], self.variable_dtype)

    def encode(self, source: tf.Tensor, training: bool = False, noise: tf.Tensor = None) -> Tensors:
        start, memory, kl = self.read(source, self.embedding(source), noise, training=training)
        return {**super().encode((start, memory, tf.not_equal(source, PAD), source)), "kl": kl}

    def own_loss(self, context: Tensors) -> tf.Tensor:
        return context["kl"]


def _start_layer(start: str, width: int, policy: keras.DTypePolicy) -> keras.Layer:
    if start == "vae":
        return VAESampler(width, return_kl=True, dtype=policy, name="start")
    if start == "bridge":
        return keras.layers.Dense(width, "tanh", dtype=policy, name="start")
    return keras.layers.Identity(dtype=policy, name="start")
