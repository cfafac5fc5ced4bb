import copy
import dataclasses
from typing import Any

import keras
import tensorflow as tf

from weam_tf.errors import InputError, check_choice
from weam_tf.ids import FIRST_WORD, PAD
from weam_tf.layers import Decoder, DecoderStep, Encoder, Feed, Ramp, VAESampler
from weam_tf.layers.feed import Schedule
from weam_tf.layers.token_embedding import TokenEmbedding
from weam_tf.method_names import DEFAULT_METHOD
from weam_tf.models.method import Method
from weam_tf.models.trainer import Trainer

FORMAT_VERSION = 1
STARTS = ("vae", "last", "bridge")


@keras.saving.register_keras_serializable(package="weam_tf")
class Seq2Seq(Trainer):
    """The paper's encoder-decoder, as a functional Keras model. The defaults are the paper's.

    Inputs are `{"source": ids, "target": ids}`, each `(batch, time)` and padded with zeros; a
    target ends with the end token. Outputs are those of `Decoder`, and `kl`, `(batch,)`. The
    objective belongs to the method, so `compile` takes no loss.

    Args:
        source_vocabulary_size, target_vocabulary_size: Numbers of ids.
        method: A method's name, a `Method`, or a `Feed` to train with cross-entropy. The model
            makes its own copy.
        width: Size of embeddings and hidden states.
        layers: Depth of the encoder, and of the decoder.
        dropout: Share of each block's sublayer outputs dropped in training.
        heads: Attention heads; 0 for no attention.
        direction: Of the encoder: `"bidirectional"`, `"forward"` or `"reversed"`.
        start: The decoder's first state: the `"vae"` seed, the encoder's `"last"` state, or a
            tanh `"bridge"` from it.
        wrapped: Whether blocks have a residual connection and normalisation.
        tie_embeddings: Take logits with the target embeddings.
        share_embeddings: Use the target embeddings for the source too; both sides then need the
            same tokenizer.

    >>> model = Seq2Seq(20, 30, method="m-weam", width=8, layers=1)
    >>> model({"source": tf.constant([[5, 6]]), "target": tf.constant([[7, 8, 1]])})["loss"].shape
    TensorShape([1, 3])
    """

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        method: str | Method | Feed = DEFAULT_METHOD,
        *,
        width: int = 256,
        layers: int = 3,
        dropout: float = 0.3,
        heads: int = 1,
        direction: str = "bidirectional",
        start: str = "vae",
        wrapped: bool = True,
        tie_embeddings: bool = True,
        share_embeddings: bool = False,
        dtype: Any = None,
        name: str = "seq2seq",
        trainable: bool = True,
    ) -> None:
        check_choice("start", start, STARTS)
        if min(source_vocabulary_size, target_vocabulary_size) <= FIRST_WORD:
            raise InputError(f"A vocabulary needs more ids than the {FIRST_WORD} reserved ones.")
        if share_embeddings and source_vocabulary_size != target_vocabulary_size:
            raise InputError("Shared embeddings need one vocabulary for both sides.")
        policy = keras.dtype_policies.get(dtype)
        method = _own_copy(method, policy)

        step = DecoderStep(
            target_vocabulary_size, width, layers, heads, dropout, wrapped, tie_embeddings,
            dtype=policy,
        )  # fmt: skip
        decoder = Decoder(
            step, method.feed, method.token_loss, agreement=method.agreement, name="decoder"
        )
        encoder = Encoder(width, layers, direction, dropout, wrapped, dtype=policy, name="encoder")
        embedding = step.embedding
        if not share_embeddings:
            embedding = TokenEmbedding(source_vocabulary_size, width, dtype=policy)
        embedding.name = "embedding"

        starter = _start_layer(start, width, policy)

        source = keras.Input((None,), dtype="int32", name="source")
        target = keras.Input((None,), dtype="int32", name="target")
        vectors = embedding(source)

        def encode() -> tuple[Any, ...]:
            memory, final = encoder(vectors)
            if start == "vae":
                real = keras.ops.any(keras.ops.not_equal(source, PAD), axis=1)
                return memory, *starter(final, mask=real)
            return memory, starter(final), keras.ops.zeros_like(source[:, 0], policy.variable_dtype)

        memory, seed, kl = encode()
        second = {}
        if method.agreement is not None:
            second["second_memory"], second["second_start"], _ = encode()
        super().__init__(
            inputs={"source": source, "target": target},
            outputs={**decoder(target, seed, memory, **second), "kl": kl},
            name=name,
            trainable=trainable,
        )
        self.dtype_policy = policy
        self.method = method
        self._arguments = (
            ("source_vocabulary_size", source_vocabulary_size),
            ("target_vocabulary_size", target_vocabulary_size),
            ("width", width),
            ("layers", layers),
            ("dropout", dropout),
            ("heads", heads),
            ("direction", direction),
            ("start", start),
            ("wrapped", wrapped),
            ("tie_embeddings", tie_embeddings),
            ("share_embeddings", share_embeddings),
        )

    @property
    def decoder(self) -> Decoder:
        return self.get_layer("decoder")

    @property
    def sampler(self) -> VAESampler | None:
        layer = self.get_layer("start")
        return layer if isinstance(layer, VAESampler) else None

    def encode(self, source: tf.Tensor, noise: tf.Tensor = None) -> tuple[tf.Tensor, ...]:
        """The decoder's first state, the memory and its mask. `noise` samples the VAE seed."""
        mask = tf.not_equal(source, PAD)
        memory, final = self.get_layer("encoder")(self.get_layer("embedding")(source), mask=mask)
        if self.sampler is None:
            return self.get_layer("start")(final), memory, mask
        return self.sampler(final, noise=noise)[0], memory, mask

    def logits(self, inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        """Teacher-forced logits, `(batch, time, words)`."""
        return self.decoder.logits(inputs["target"], *self.encode(inputs["source"]))

    def schedules(self) -> dict[str, Schedule]:
        """The variables that the `WarmUp` callback drives, by their names in the logs."""
        schedules = {} if self.method.feed is None else dict(self.method.feed.schedules())
        if self.sampler is not None and self.method.kl_warm_up:
            ramp = Ramp(0.0, 1.0, until=self.method.kl_warm_up)
            schedules["kl_weight"] = (self.sampler.kl_weight, ramp)
        return schedules

    def copy(self, **changes: Any) -> "Seq2Seq":
        """An uncompiled model with these weights, and another `method`, `dropout` or `dtype`."""
        arguments = {"method": self.method, "dtype": self.dtype_policy, "name": self.name}
        model = type(self)(**{**dict(self._arguments), **arguments, **changes})
        if "method" in changes:
            model.take_weights(self)
        else:
            model.set_weights(self.get_weights())
        return model

    def for_inference(self) -> "Seq2Seq":
        """The model in float32 and without an optimizer: itself if it is so, else a copy."""
        if self.compiled or self.dtype_policy.name != "float32":
            return self.copy(dtype="float32")
        return self

    def take_weights(self, other: "Seq2Seq") -> None:
        """Copy the network of a model of the same shape, whatever its method."""
        for name in ("embedding", "encoder", "start"):
            self.get_layer(name).set_weights(other.get_layer(name).get_weights())
        self.decoder.step.set_weights(other.decoder.step.get_weights())
        if self.sampler is not None:
            self.sampler.kl_weight.assign(1.0)

    def get_config(self) -> dict[str, Any]:
        return {
            **dict(self._arguments),
            "method": keras.saving.serialize_keras_object(self.method),
            "dtype": self.dtype_policy.name,
            "name": self.name,
            "trainable": self.trainable,
            "format_version": FORMAT_VERSION,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "Seq2Seq":
        config = dict(config)
        if config.pop("format_version") > FORMAT_VERSION:
            raise InputError("The model was saved in a newer format. Upgrade weam_tf to load it.")
        method = keras.saving.deserialize_keras_object(config.pop("method"), custom_objects)
        return cls(method=method, **config)


def _start_layer(start: str, width: int, policy: keras.DTypePolicy) -> keras.Layer:
    if start == "vae":
        return VAESampler(width, return_kl=True, dtype=policy, name="start")
    if start == "bridge":
        return keras.layers.Dense(width, "tanh", dtype=policy, name="start")
    return keras.layers.Identity(dtype=policy, name="start")


def _own_copy(method: str | Method | Feed, policy: keras.DTypePolicy) -> Method:
    """The method with a new feed, made in this model's precision and distribution scope."""
    if isinstance(method, str):
        method = Method.named(method)
    elif isinstance(method, Feed):
        method = Method(method)
    if method.feed is None:
        return method
    feed = type(method.feed).from_config({**method.feed.get_config(), "dtype": policy.name})
    return dataclasses.replace(method, feed=feed, token_loss=copy.copy(method.token_loss))
