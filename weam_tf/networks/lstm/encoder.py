"""The LSTM network's encoder."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.networks.lstm.lstm_block import LSTMBlock
from weam_tf.networks.network import swap_batch_and_time


@keras.saving.register_keras_serializable(package="weam_tf")
class Encoder(keras.Layer):
    """A stack of `LSTMBlock`s (Eq 1).

    Args:
        width, direction, dropout, wrapped, lstm_gain: As in `LSTMBlock`.
        layers: Number of blocks.

    Call arguments:
        inputs: `(batch, time, features)`.
        mask: `(batch, time)`. It is passed on to the memory.

    Returns:
        The memory, `(batch, time, width)`, and the top block's final hidden state,
        `(batch, width)`: forward at the last real token, backward at the first.

    >>> memory, final = Encoder(8, layers=2)(tf.ones((2, 5, 8)))
    >>> memory.shape, final.shape
    (TensorShape([2, 5, 8]), TensorShape([2, 8]))
    """

    def __init__(
        self,
        width: int = 256,
        layers: int = 3,
        direction: str = "bidirectional",
        dropout: float = 0.0,
        wrapped: bool = True,
        lstm_gain: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if layers < 1:
            raise ValueError(f"layers must be at least 1, not {layers}.")
        self.width = width
        shared = {"dropout": dropout, "wrapped": wrapped, "dtype": self.dtype_policy}
        self.blocks = [
            LSTMBlock(width, direction, lstm_gain, name=f"lstm_{i}", **shared)
            for i in range(layers)
        ]

    def build(self, input_shape: Any) -> None:
        for block in self.blocks:
            block.build(input_shape)
            input_shape = block.compute_output_shape(input_shape)

    def call(
        self, inputs: tf.Tensor, mask: tf.Tensor = None, training: bool = False
    ) -> tuple[tf.Tensor, tf.Tensor]:
        x = swap_batch_and_time(inputs)
        mask = None if mask is None else swap_batch_and_time(mask)
        for block in self.blocks:
            x, final = block.run(x, mask, training)
        return swap_batch_and_time(x), final

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor = None) -> Any:
        return previous_mask, None

    def compute_output_shape(self, input_shape: Any) -> Any:
        return (*input_shape[:2], self.width), (input_shape[0], self.width)

    def get_config(self) -> dict[str, Any]:
        block = self.blocks[0].get_config()
        names = ("width", "direction", "dropout", "wrapped", "lstm_gain")
        own = {name: block[name] for name in names}
        return {**super().get_config(), **own, "layers": len(self.blocks)}
