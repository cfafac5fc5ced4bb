"""An einsum that uses a plain matrix product where it can, which is faster under XLA."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.ops.custom import custom_gradient
from weam_tf.ops.private import behind_barrier, is_compiling


def contract(equation: str, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Return `tf.einsum(equation, a, b)`, computed as one matrix product where possible.

    Given more than two axes, XLA copies the operands into another order before it multiplies.
    """
    a_axes, b_axes, result_axes = equation.replace("->", ",").split(",")
    # The last axis of `a` is contracted with a matrix, as in a dense layer.
    if len(b_axes) == 2 and a_axes[-1] in b_axes:
        free = b_axes.replace(a_axes[-1], "")
        if result_axes == a_axes[:-1] + free:
            result = (_matmul_transpose_b if b_axes[0] == free else tf.matmul)(_matrix(a), b)
            if len(a_axes) == 2:
                return result
            result = tf.reshape(result, tf.concat([tf.shape(a)[:-1], tf.shape(result)[1:]], 0))
            return tf.ensure_shape(result, [*a.shape[:-1], b.shape[b_axes.index(free)]])
    # All leading axes are contracted, as in the gradient of a dense layer's weights.
    if a_axes[:-1] == b_axes[:-1] and sorted(result_axes) == sorted(a_axes[-1] + b_axes[-1]):
        left, right = (a, b) if result_axes[0] == a_axes[-1] else (b, a)
        return _matmul_transpose_a(_matrix(left), _matrix(right))
    return tf.einsum(equation, a, b)


def _matmul_transpose_b(x: tf.Tensor, table: tf.Tensor) -> tf.Tensor:
    """Return `x @ transpose(table)`."""

    @custom_gradient
    def multiplied(x: tf.Tensor, table: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        y = tf.matmul(x, table, transpose_b=True)
        return y, lambda dy: (tf.matmul(dy, table), _matmul_transpose_a(dy, x))

    return multiplied(x, table) if is_compiling() else tf.matmul(x, table, transpose_b=True)


def _matmul_transpose_a(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Return `transpose(left) @ right`.

    On a CPU, XLA takes twice as long for a tall result as for its transpose.
    """
    if is_compiling() and (left.shape[1] or 0) > 4 * (right.shape[1] or 0):
        return tf.transpose(behind_barrier(tf.matmul(right, left, transpose_a=True)))
    return tf.matmul(left, right, transpose_a=True)


def _matrix(x: tf.Tensor) -> tf.Tensor:
    return x if x.shape.rank == 2 else tf.reshape(x, (-1, x.shape[-1] or tf.shape(x)[-1]))
