"""Embedding dropout and word dropout."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.lstm.options import StepOptions
from weam_tf.ops.random_bits import next_key, uniform


class InputDropout(keras.Layer):
    """Drops single features of embedded words, and whole words.

    Args:
        features: The dropout rate of single features.
        words: The dropout rate of whole words.
    """

    def __init__(self, features: float, words: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.features = features
        self.words = words
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def draw_keep(self, inputs: tf.Tensor, width: int, training: bool) -> Tensors:
        """Draw a mask of `width` features for each position of `inputs`; `{}` outside training."""
        if not training:
            return {}
        positions = tf.unstack(tf.shape(inputs))[:-1]
        features = uniform(next_key(self.seed_generator), [*positions, width]) >= self.features
        words = uniform(next_key(self.seed_generator), [*positions, 1]) >= self.words
        return {"keep": features & words}

    def apply(self, inputs: tf.Tensor, keep: Tensors) -> tf.Tensor:
        """Apply a mask from `draw_keep`.

        The result is rescaled for dropped features only, so a kept word has its usual magnitude
        however many other words are dropped.
        """
        if not keep:
            return inputs
        return inputs * (tf.cast(keep["keep"], inputs.dtype) / (1 - self.features))

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.apply(inputs, self.draw_keep(inputs, inputs.shape[-1], training))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


def input_dropout_for(options: StepOptions, policy: keras.DTypePolicy) -> InputDropout | None:
    """Return the `InputDropout` that the options ask for, or None if both rates are 0."""
    rates = options.embedding_dropout, options.word_dropout
    return InputDropout(*rates, dtype=policy, name="input_dropout") if any(rates) else None
