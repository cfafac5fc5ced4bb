"""Computes a step's einsums as matrix products, for search and for the ONNX export."""

import numpy as np
import tensorflow as tf

from weam_tf.ops.products import Products


class PlainProducts(Products):
    """Computes an einsum as one broadcasting matrix product where possible.

    An einsum would become some twenty ONNX operations.
    """

    def product(self, equation: str, x: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        x_axes, weight_axes, y_axes = equation.replace("->", ",").split(",")
        shared_axes, extra_axes = weight_axes[:-2], len(x_axes) - len(weight_axes) + 1
        is_plain = x_axes[:-1] == y_axes[:-1] and {*weight_axes[-2:]} == {x_axes[-1], y_axes[-1]}
        if not is_plain or x_axes[extra_axes:-1] != shared_axes or (shared_axes and extra_axes > 1):
            return super().product(equation, x, weight)
        turned = weight_axes[-1] == x_axes[-1]
        if extra_axes == 0:
            return tf.squeeze(self.multiply(tf.expand_dims(x, -2), weight, turned), -2)
        if not shared_axes:
            return self.multiply(x, weight, turned)
        # The rows that share a sentence's attention keys are multiplied as one matrix.
        order = [*range(1, len(shared_axes) + 1), 0, len(shared_axes) + 1]
        y = self.multiply(tf.transpose(x, order), weight, turned)
        return tf.transpose(y, np.argsort(order))

    def multiply(self, x: tf.Tensor, weight: tf.Tensor, turned: bool) -> tf.Tensor:
        """Return `x @ weight`, with the last two axes of `weight` transposed if `turned`."""
        return tf.matmul(x, weight, transpose_b=turned)


class ShrinkingProducts(PlainProducts):
    """Products for a batch that shrinks, so that attention has a new shape at nearly every step.

    oneDNN would compile a kernel for each shape, and keep up to a gigabyte of kernels.
    """

    def product(self, equation: str, x: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        if len(weight.shape) > 2:
            return super().product(equation, x, weight)
        return Products().product(equation, x, weight)

    def multiply(self, x: tf.Tensor, weight: tf.Tensor, turned: bool) -> tf.Tensor:
        # With a beam's several rows, oneDNN's kernels repay their compilation. BatchMatMulV3 also
        # lacks float16 on a CPU.
        if x.shape[-2] != 1 or x.dtype == tf.float16:
            return super().multiply(x, weight, turned)
        # TensorFlow hands only the earlier versions of this operation to oneDNN.
        return tf.raw_ops.BatchMatMulV3(x=x, y=weight, Tout=x.dtype, adj_y=turned)
