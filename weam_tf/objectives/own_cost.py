"""Lets a user's Python function serve as the cost of minimum risk training."""

from collections.abc import Callable
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import SPARE_IDS, UNKNOWN
from weam_tf.data import Tokenizer

CostOfTexts = Callable[[str, str], float]


@keras.saving.register_keras_serializable(package="weam_tf")
class OwnCost:
    """Applies a user's cost function of two strings to rows of ids.

    Loading runs no stored code, so the function is not saved, and the model loads without it.

    Args:
        function: Returns the cost of an output, given the output and its reference.
        tokenizer: The target's tokenizer, which turns the ids into text.
    """

    def __init__(self, function: CostOfTexts | None, tokenizer: Tokenizer | None) -> None:
        self._function, self._tokenizer = function, tokenizer

    def __call__(self, outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
        if self._function is None:
            raise InputError(
                "The model's cost was a Python function, which is not saved. To train on, give it "
                "again: model.copy(method=Method.named('minimum-risk', cost=..., tokenizer=...))."
            )
        texts = [self._texts(outputs), self._texts(references)]
        return tf.reshape(tf.numpy_function(self._costs, texts, tf.float32), [-1])

    def _texts(self, ids: tf.Tensor) -> tf.Tensor:
        assert self._tokenizer is not None
        spare = [f"<unk{number + 1}>" for number in range(SPARE_IDS)]
        known = self._tokenizer.tokens_of(tf.range(self._tokenizer.vocabulary_size))
        tokens = tf.concat([known, spare], axis=0)
        return self._tokenizer.join(tf.gather(tokens, tf.ragged.boolean_mask(ids, ids >= UNKNOWN)))

    def _costs(self, outputs: np.ndarray, references: np.ndarray) -> np.ndarray:
        assert self._function is not None
        costs = np.zeros(len(outputs), np.float32)
        for row, (output, reference) in enumerate(zip(outputs, references, strict=True)):
            if reference:  # the rows that only fill up a batch have no reference
                costs[row] = cost = self._function(output.decode(), reference.decode())
                if not np.isfinite(costs[row]):
                    raise InputError(f"The cost of {output.decode()!r} is {cost}, not a number.")
        return costs

    def get_config(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(None, None)
