"""The embedding layer of the LSTM network and the transducer."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import PAD


@keras.saving.register_keras_serializable(package="weam_tf")
class TokenEmbedding(keras.Layer):
    """An embedding table whose rows are scaled by `sqrt(width)` when they are used as inputs.

    The table starts with a standard deviation of `width ** -0.5`. That gives inputs of unit scale,
    and logits of unit scale where the table is also the output layer. Padding is masked.

    Args:
        vocabulary_size: Number of ids.
        width: Size of an embedding.
        gain: A factor on the table's initial values.
    """

    def __init__(self, vocabulary_size: int, width: int, gain: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = vocabulary_size
        self.width = width
        self.gain = gain
        self.scale = width**0.5
        initializer = keras.initializers.RandomNormal(stddev=gain / self.scale)
        self.table = self.add_weight(
            (vocabulary_size, width), initializer, name="table", autocast=False
        )
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return self.look_up(ids)

    def look_up(self, ids: tf.Tensor) -> tf.Tensor:
        """Return the scaled embeddings of `ids`, without a Keras mask."""
        # After a gather from the variable itself, TensorFlow would copy the table at every read.
        table = tf.convert_to_tensor(self.table.value)
        return tf.cast(tf.gather(table, ids) * self.scale, self.compute_dtype)

    def compute_mask(self, ids: tf.Tensor, previous_mask: tf.Tensor = None) -> tf.Tensor:
        return keras.ops.not_equal(ids, PAD)

    def compute_output_shape(self, input_shape: Any) -> Any:
        return (*input_shape, self.width)

    def get_config(self) -> dict[str, Any]:
        own = {"vocabulary_size": self.vocabulary_size, "width": self.width, "gain": self.gain}
        return {**super().get_config(), **own}
