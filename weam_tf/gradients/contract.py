import tensorflow as tf


def contract(equation: str, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """`tf.einsum`, as one plain matrix product where it is one.

    Given more than two axes, XLA copies the operands into another order before it multiplies.
    """
    a_axes, b_axes, result_axes = equation.replace("->", ",").split(",")
    if len(b_axes) == 2 and a_axes[-1] in b_axes:
        free = b_axes.replace(a_axes[-1], "")
        if result_axes == a_axes[:-1] + free:
            result = tf.matmul(_matrix(a), b, transpose_b=b_axes[0] == free)
            if len(a_axes) == 2:
                return result
            result = tf.reshape(result, tf.concat([tf.shape(a)[:-1], tf.shape(result)[1:]], 0))
            return tf.ensure_shape(result, [*a.shape[:-1], b.shape[b_axes.index(free)]])
    if a_axes[:-1] == b_axes[:-1] and sorted(result_axes) == sorted(a_axes[-1] + b_axes[-1]):
        left, right = (a, b) if result_axes[0] == a_axes[-1] else (b, a)
        return tf.matmul(_matrix(left), _matrix(right), transpose_a=True)
    return tf.einsum(equation, a, b)


def _matrix(x: tf.Tensor) -> tf.Tensor:
    return x if x.shape.rank == 2 else tf.reshape(x, (-1, x.shape[-1] or tf.shape(x)[-1]))
