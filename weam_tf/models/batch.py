"""Converts the forms of data that Keras accepts into one `Batch`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, PAD


class Batch(NamedTuple):
    """Padded source and target ids, each `(batch, time)`, with a weight for each sentence."""

    source: tf.Tensor
    target: tf.Tensor
    weights: tf.Tensor  # (batch,)

    @classmethod
    def of(cls, data: Any, dtype: str) -> "Batch":
        """Check the data that Keras passes to a step, and return it as a `Batch`.

        Args:
            data: `x`, `(x, y)` or `(x, y, sample_weight)`. `x` is a dict with `"source"` and
                `"target"`, a pair of the two, or the source alone. A target that is given as `y`
                gets an end token if it has none.
            dtype: The dtype of the weights.
        """
        x, y, weights = keras.utils.unpack_x_y_sample_weight(data)
        if isinstance(x, list | tuple) and len(x) == 2:
            x = dict(zip(("source", "target"), x, strict=True))
        x = x if isinstance(x, Mapping) else {"source": x}
        target = x.get("target", y)
        if not all(_is_matrix(ids) for ids in (x.get("source"), target)):
            raise InputError(
                'Give source ids and target ids, each (batch, time): as {"source": ..., "target": '
                "...}, or as x and y. weam_tf.data.batches and padded_ids make them from texts. To "
                "write outputs for sources alone, use TextModel.generate."
            )
        target = tf.cast(target, tf.int32)
        if "target" not in x:
            target = _with_end_tokens(target)
        weights = _by_sentence(x.get("sample_weight", weights), target, dtype)
        batch = cls(tf.cast(x["source"], tf.int32), target, weights)
        if tf.distribute.get_strategy().num_replicas_in_sync == 1:
            return batch
        # A replica's share of a small batch can be empty, so pad it to one position.
        return cls(*map(_pad_if_empty, batch))

    @property
    def inputs(self) -> dict[str, tf.Tensor]:
        """The ids as the dict that a model is called with."""
        return {"source": self.source, "target": self.target}

    @property
    def real(self) -> tf.Tensor:
        """A `(batch, time)` mask that is 0 at padding and in sentences of weight 0, else 1."""
        return tf.cast((self.target != PAD) & (self.weights[:, None] != 0), self.weights.dtype)

    def total(self, values: tf.Tensor) -> tf.Tensor:
        """Return the weighted sum of `values`, which are `(batch,)` or `(batch, time)`."""
        weights = self.weights if values.shape.rank == 1 else self.weights[:, None]
        return tf.reduce_sum(tf.cast(values, weights.dtype) * weights)


def for_keras(x: Any, y: Any = None, sample_weight: Any = None) -> tuple[Any, Any, Any]:
    """Return the data of `fit` or `evaluate` in a form that Keras passes whole to the step."""
    x = {name: _dense(ids) for name, ids in x.items()} if isinstance(x, dict) else _dense(x)
    # Keras drops the weights unless there is a y.
    if y is None and sample_weight is not None and isinstance(x, dict | list | tuple):
        y = x.get("target") if isinstance(x, dict) else x[-1]
    return x, _dense(y), sample_weight


def _dense(ids: Any) -> Any:
    """Pad ragged ids, which `Tokenizer.encode` returns and XLA cannot pad."""
    return ids.to_tensor(PAD) if isinstance(ids, tf.RaggedTensor) else ids


def _is_matrix(ids: Any) -> bool:
    if ids is None or tf.nest.is_nested(ids) or isinstance(ids, tf.RaggedTensor):
        return False
    ids = tf.convert_to_tensor(ids)
    return ids.dtype != tf.string and ids.shape.rank == 2


def _with_end_tokens(target: tf.Tensor) -> tf.Tensor:
    """Append an end token to each sentence that lacks one, so that the model learns to stop."""
    lengths = tf.reduce_sum(tf.cast(target != PAD, tf.int32), axis=1, keepdims=True)
    lacks_end = (lengths > 0) & ~tf.reduce_any(target == END, axis=1, keepdims=True)
    target = tf.pad(target, [[0, 0], [0, 1]])
    return tf.where(lacks_end & (tf.range(tf.shape(target)[1]) == lengths), END, target)


def _by_sentence(weights: Any, target: tf.Tensor, dtype: str) -> tf.Tensor:
    if weights is None:
        return tf.ones(tf.shape(target)[:1], dtype)
    weights = tf.cast(weights, dtype)
    if weights.shape[1:] not in ([], [1]) or weights.shape.rank == 0:
        raise InputError(f"sample_weight is one number a sentence, not of shape {weights.shape}.")
    return tf.reshape(weights, [-1])


def _pad_if_empty(x: tf.Tensor) -> tf.Tensor:
    return tf.pad(x, [[0, tf.maximum(1 - size, 0)] for size in tf.unstack(tf.shape(x))])
