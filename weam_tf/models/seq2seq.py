import dataclasses
from typing import Any, Self

import keras
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD, SPARE_IDS
from weam_tf.base.memory import check_fits
from weam_tf.layers.decoder import Decoder
from weam_tf.models.method import MethodLike, own_copy
from weam_tf.models.network_model import NetworkModel
from weam_tf.models.precision import suited_precision
from weam_tf.networks.lstm.decoder_step import DecoderStep
from weam_tf.networks.lstm.lstm_network import LSTMNetwork
from weam_tf.networks.lstm.options import NetworkOptions, StepOptions
from weam_tf.objectives.named_methods import DEFAULT_METHOD
from weam_tf.portable.vae_sampler import VAESampler
from weam_tf.settings.options import taking


@keras.saving.register_keras_serializable(package="weam_tf")
class Seq2Seq(NetworkModel):
    """The paper's encoder-decoder, as a functional Keras model. The defaults are the paper's.

    It is a `NetworkModel` of our LSTM network, with the same inputs and outputs.

    Args:
        source_vocabulary_size, target_vocabulary_size: Numbers of ids.
        method: As in `NetworkModel`.
        width: Size of embeddings and hidden states.
        layers: Depth of the encoder, and of the decoder.
        dropout: Share of each block's sublayer outputs dropped in training.
        heads: Attention heads; 0 for no attention.
        direction: Of the encoder: `"bidirectional"`, `"forward"` or `"reversed"`.
        start: The decoder's first state: the `"vae"` seed, the encoder's `"last"` state, or a
            tanh `"bridge"` from it.
        copy: Mix a pointer over the source into the logits, which can also write words that the
            vocabulary lacks. It needs `share_embeddings`, and batches made with `copy=True`.
        tracking: Attention knows where it last looked, and learns how it moves on.
        feed_forward: A feed-forward block tops the decoder.
        embedding_dropout, word_dropout: Shares of embedded words' features, and of whole words,
            dropped on both sides in training.
        wrapped: Whether blocks have a residual connection and normalisation.
        tie_embeddings: Take logits with the target embeddings.
        share_embeddings: Use the target embeddings for the source too; both sides then need the
            same tokenizer.
        dtype: A Keras policy, or `"auto"` for the one that `weam train` would choose here.

    >>> model = Seq2Seq(20, 30, method="m-weam", width=8, layers=1)
    >>> model({"source": tf.constant([[5, 6]]), "target": tf.constant([[7, 8, 1]])})["loss"].shape
    TensorShape([1, 3])
    """

    @taking(NetworkOptions)
    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        method: MethodLike = DEFAULT_METHOD,
        *,
        dtype: Any = None,
        name: str = "seq2seq",
        trainable: bool = True,
        **options: Any,
    ) -> None:
        shape = NetworkOptions(**options)
        if min(source_vocabulary_size, target_vocabulary_size) <= FIRST_WORD:
            raise InputError(f"A vocabulary needs more ids than the {FIRST_WORD} reserved ones.")
        if shape.share_embeddings and source_vocabulary_size != target_vocabulary_size:
            raise InputError("Shared embeddings need one vocabulary for both sides.")
        if shape.copy and not shape.share_embeddings:
            raise InputError("Copying needs one vocabulary for both sides: share_embeddings=True.")
        check_fits(shape.weights(source_vocabulary_size, target_vocabulary_size), 1, "to build")
        if dtype == "auto":
            dtype = suited_precision(tf.distribute.get_strategy().num_replicas_in_sync, shape.width)
        method = own_copy(method, policy := keras.dtype_policies.get(dtype))
        step = DecoderStep(
            target_vocabulary_size + SPARE_IDS * shape.copy, shape.width, shape.layers, shape.heads,
            shape.dropout, shape.wrapped, shape.tie_embeddings, dtype=policy, name="decoder",
            **{name: getattr(shape, name) for name in StepOptions.names()},
        )  # fmt: skip
        decoder = Decoder(
            step, method.feed, method.token_loss, None, method.agreement, method.objective,
            name="decoder",
        )  # fmt: skip
        network = LSTMNetwork(source_vocabulary_size, step, shape)

        def outputs_of(source: Any, target: Any) -> dict[str, Any]:
            """The network's layers are nodes of the graph, for `summary` and `get_layer`."""
            vectors = network.embedding(source)
            start, memory, kl = network.read(source, vectors)
            more = {"source": source} if shape.copy else {}
            if decoder.objective.encodings > 1:
                more["second_start"], more["second_memory"], _ = network.read(source, vectors)
            return {**decoder(target, start, memory, **more), "kl": kl}

        self._assemble(outputs_of, network, decoder.objective, method, name, trainable)
        self._options = shape

    @property
    def decoder(self) -> Decoder:
        return self.get_layer("decoder")

    @property
    def sampler(self) -> VAESampler | None:
        layer = self.get_layer("start")
        return layer if isinstance(layer, VAESampler) else None

    def _like(self, *_: Any, **arguments: Any) -> Self:
        return type(self)(**{**self._network_config(), **arguments})

    def _network_config(self) -> dict[str, Any]:
        return {
            "source_vocabulary_size": self.network.source_vocabulary_size,
            "target_vocabulary_size": self.network.embeddings.shape[0] - self.network.spare_ids,
            **dataclasses.asdict(self._options),
        }
