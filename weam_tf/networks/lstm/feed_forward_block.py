"""The optional feed-forward block on top of the LSTM decoder."""

from typing import Any

import tensorflow as tf

from weam_tf.networks.lstm.block import Block, Tensors
from weam_tf.ops.products import product

EXPANSION = 2  # the hidden layer's size, relative to the block's width


class FeedForwardBlock(Block):
    """`LayerNorm(x + Dropout(Dense(relu(Dense(x)))))`.

    Without this block, the logits are nearly linear in what the top attention has read.
    """

    def build(self, input_shape: Any) -> None:
        self.build_wrapping(input_shape[-1])
        inner = EXPANSION * self.width
        self.inner_kernel = self.add_weight((self.width, inner), name="inner_kernel")
        self.inner_bias = self.add_weight((inner,), "zeros", name="inner_bias")
        self.outer_kernel = self.add_weight((inner, self.width), name="outer_kernel")

    def tensors(self) -> Tensors:
        names = ("inner_kernel", "inner_bias", "outer_kernel")
        own = {name: tf.cast(getattr(self, name), self.compute_dtype) for name in names}
        return {**super().tensors(), **own}

    def transform(self, tensors: Tensors, x: tf.Tensor, keep: Tensors) -> tf.Tensor:
        """Apply the block to `x`, with the weights from `tensors()` and the dropout mask `keep`."""
        inner = product("...d,di->...i", x, tensors["inner_kernel"]) + tensors["inner_bias"]
        y = product("...i,id->...d", tf.nn.relu(inner), tensors["outer_kernel"])
        return self.wrap(tensors, x, y, keep)
