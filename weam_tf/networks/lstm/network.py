"""The M-WEAM paper's LSTM encoder-decoder as a `Network`."""

import dataclasses
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import PAD, SPARE_IDS
from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.lstm.decoder_step import DecoderStep
from weam_tf.networks.lstm.encoder import Encoder
from weam_tf.networks.lstm.input_dropout import input_dropout_for
from weam_tf.networks.lstm.options import NetworkOptions, StepOptions
from weam_tf.networks.lstm.step_network import StepNetwork
from weam_tf.networks.lstm.token_embedding import TokenEmbedding
from weam_tf.portable.vae_sampler import VAESampler


@keras.saving.register_keras_serializable(package="weam_tf")
class LSTMNetwork(StepNetwork):
    """The paper's network: source embeddings, an encoder, a start layer and a `DecoderStep`.

    The start layer turns the encoder's final state into the decoder's initial state.

    Args:
        source_vocabulary_size: Number of source ids.
        target_vocabulary_size: Number of target ids.
        **options: The fields of `NetworkOptions`, as in `Seq2Seq`.
    """

    source_vocabulary_size: int

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        *,
        dtype: Any = None,
        name: str = "network",
        trainable: bool = True,
        **options: Any,
    ) -> None:
        shape = NetworkOptions(**options)
        shape.check_vocabularies(source_vocabulary_size, target_vocabulary_size)
        step = DecoderStep(
            target_vocabulary_size + SPARE_IDS * shape.copy, shape.width, shape.layers, shape.heads,
            shape.dropout, shape.wrapped, shape.tie_embeddings, dtype=dtype, name="decoder",
            **{name: getattr(shape, name) for name in StepOptions.names()},
        )  # fmt: skip
        super().__init__(step, name=name, trainable=trainable)
        self.options = shape
        self.source_vocabulary_size = source_vocabulary_size
        self.latent_size = shape.width if shape.start == "vae" else 0

    def make_weights(self) -> None:
        """Create the layers of the source side, unless they exist.

        Layers draw their random seeds as they are created, and these layers are created after the
        objective. A stored ensemble relies on that order for the members that it has yet to train.
        """
        if hasattr(self, "encoder"):
            return
        options, width, policy = self.options, self.options.width, self.dtype_policy
        self.encoder = Encoder(
            width, options.layers, options.direction, options.dropout, options.wrapped,
            options.lstm_gain, dtype=policy, name="encoder",
        )  # fmt: skip
        table = self.source_vocabulary_size, width, options.embedding_gain
        self.embedding = (
            self.decoder.embedding
            if options.share_embeddings
            else TokenEmbedding(*table, dtype=policy, name="embedding")
        )
        self.starter = _start_layer(options.start, width, policy)
        self.input_dropout = input_dropout_for(options, policy)

    @property
    def own_loss_weight(self) -> keras.Variable | None:
        return self.starter.kl_weight if self.latent_size else None

    def read(self, source: Any, vectors: Any, noise: Any = None, **mode: bool) -> tuple[Any, ...]:
        """Encode an embedded source. The tensors may be concrete or symbolic.

        Args:
            source: Source ids, `(batch, time)`.
            vectors: Their embeddings, `(batch, time, width)`.
            noise: Optional standard normal values for the VAE to sample with.
            **mode: An optional `training` flag, which is passed to the layers.

        Returns:
            The decoder's initial hidden state, the memory, and each sentence's KL divergence, which
                is zero without a VAE.
        """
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

    def arguments(self) -> dict[str, Any]:
        """Return the vocabulary sizes and the options that the network was built with."""
        return {
            "source_vocabulary_size": self.source_vocabulary_size,
            "target_vocabulary_size": self.embeddings.shape[0] - self.spare_ids,
            **dataclasses.asdict(self.options),
        }

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self.arguments()}


def _start_layer(start: str, width: int, policy: keras.DTypePolicy) -> keras.Layer:
    """Return the layer that maps the encoder's final state to the decoder's initial state."""
    if start == "vae":
        return VAESampler(width, return_kl=True, dtype=policy, name="start")
    if start == "bridge":
        return keras.layers.Dense(width, "tanh", dtype=policy, name="start")
    return keras.layers.Identity(dtype=policy, name="start")
