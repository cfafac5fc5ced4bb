from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.ops.custom import custom_gradient
from weam_tf.ops.private import behind_barrier, is_compiling


def contract(equation: str, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """`tf.einsum`, as one plain matrix product where it is one.

    Given more than two axes, XLA copies the operands into another order before it multiplies.
    """
    a_axes, b_axes, result_axes = equation.replace("->", ",").split(",")
    if len(b_axes) == 2 and a_axes[-1] in b_axes:
        free = b_axes.replace(a_axes[-1], "")
        if result_axes == a_axes[:-1] + free:
            result = (_with_rows if b_axes[0] == free else tf.matmul)(_matrix(a), b)
            if len(a_axes) == 2:
                return result
            result = tf.reshape(result, tf.concat([tf.shape(a)[:-1], tf.shape(result)[1:]], 0))
            return tf.ensure_shape(result, [*a.shape[:-1], b.shape[b_axes.index(free)]])
    if a_axes[:-1] == b_axes[:-1] and sorted(result_axes) == sorted(a_axes[-1] + b_axes[-1]):
        left, right = (a, b) if result_axes[0] == a_axes[-1] else (b, a)
        return _over_rows(_matrix(left), _matrix(right))
    return tf.einsum(equation, a, b)


def _with_rows(x: tf.Tensor, table: tf.Tensor) -> tf.Tensor:
    """`x table'`."""

    @custom_gradient
    def multiplied(x: tf.Tensor, table: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        y = tf.matmul(x, table, transpose_b=True)
        return y, lambda dy: (tf.matmul(dy, table), _over_rows(dy, x))

    return multiplied(x, table) if is_compiling() else tf.matmul(x, table, transpose_b=True)


def _over_rows(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """`left' right`. On a CPU, XLA takes twice as long for a tall result as for its transpose."""
    if is_compiling() and (left.shape[1] or 0) > 4 * (right.shape[1] or 0):
        return tf.transpose(behind_barrier(tf.matmul(right, left, transpose_a=True)))
    return tf.matmul(left, right, transpose_a=True)


def _matrix(x: tf.Tensor) -> tf.Tensor:
    return x if x.shape.rank == 2 else tf.reshape(x, (-1, x.shape[-1] or tf.shape(x)[-1]))
