"""`Seq2Seq`, the LSTM encoder-decoder of the M-WEAM paper."""

from typing import Any, Self

import keras
import tensorflow as tf

from weam_tf.models.decoder import Decoder
from weam_tf.models.method import Method, MethodLike, own_copy
from weam_tf.models.network_model import NetworkModel
from weam_tf.models.precision import suited_precision
from weam_tf.networks.lstm.network import LSTMNetwork
from weam_tf.networks.lstm.options import NetworkOptions
from weam_tf.objectives.named_methods import DEFAULT_METHOD
from weam_tf.objectives.objective import Objective
from weam_tf.settings.options import taking


@keras.saving.register_keras_serializable(package="weam_tf")
class Seq2Seq(NetworkModel):
    """The paper's encoder-decoder, as a functional Keras model. The defaults are the paper's.

    It is a `NetworkModel` of our LSTM network, with the same inputs and outputs.

    Args:
        source_vocabulary_size, target_vocabulary_size: The number of ids on each side.
        method: As in `NetworkModel`.
        width: Size of embeddings and hidden states.
        layers: Depth of the encoder, and of the decoder.
        dropout: Share of each block's sublayer outputs dropped in training.
        heads: Attention heads; 0 for no attention.
        direction: The encoder's direction: `"bidirectional"`, `"forward"` or `"reversed"`.
        start: The decoder's first state: the `"vae"` seed, the encoder's `"last"` state, or a
            tanh `"bridge"` from it.
        copy: Mix a pointer over the source into the logits, which can also write words that the
            vocabulary lacks. It needs `share_embeddings`, and batches made with `copy=True`.
        tracking: Whether attention is given its previous position, and learns how to move from it.
        coverage: Whether the decoder is told how much of the source it has read.
        lstm_gain: Multiplies each LSTM's outputs before they join the residual path.
        embedding_gain: Multiplies the embeddings' initial values. Training outweighs small
            initial values sooner.
        feed_forward: Whether the decoder ends with a feed-forward block.
        embedding_dropout, word_dropout: Shares of embedded words' features, and of whole words,
            dropped on both sides in training.
        wrapped: Whether blocks have a residual connection and normalisation.
        tie_embeddings: Use the target embeddings as the output layer's weights.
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
        if dtype == "auto":
            replicas = tf.distribute.get_strategy().num_replicas_in_sync
            dtype = suited_precision(replicas, NetworkOptions(**options).width)
        # The method's layers draw their seeds first; see `LSTMNetwork.make_weights`.
        method = own_copy(method, policy := keras.dtype_policies.get(dtype))
        sizes = source_vocabulary_size, target_vocabulary_size
        self._assemble(LSTMNetwork(*sizes, dtype=policy, **options), method, name, trainable)

    @staticmethod
    def _nodes(network: Any, objective: Objective, method: Method, source: Any, target: Any) -> Any:
        """Make each layer a node of its own, for `summary`, `get_layer` and Keras's files."""
        decoder = Decoder(network.decoder, objective=objective, name="decoder")
        decoder.feed = method.feed  # Keras saves the feed's weights under this attribute
        vectors = network.embedding(source)
        start, memory, kl = network.read(source, vectors)
        extra = {"source": source} if network.spare_ids else {}
        if objective.encodings > 1:
            extra["second_start"], extra["second_memory"], _ = network.read(source, vectors)
        return {**decoder(target, start, memory, **extra), "kl": kl}

    @property
    def decoder(self) -> Decoder:
        """The model's `Decoder` layer."""
        return self.get_layer("decoder")

    def _like(self, *_: Any, **arguments: Any) -> Self:
        return type(self)(**{**self._network_config(), **arguments})

    def _network_config(self) -> dict[str, Any]:
        return self.network.arguments()
