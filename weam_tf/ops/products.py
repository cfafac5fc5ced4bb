"""The costly operations of a loop step, in a form that a loop can take over.

On their own they are an einsum, a gather and a call. Inside `replay.replayed_scan` their results
are recorded, and the gradients of their weights are taken once, after the loop.
"""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from keras import ops

from weam_tf.ops.contract import contract

Tensor = Any


class Products:
    """Computes each operation where it stands."""

    def product(self, equation: str, x: Tensor, weight: Tensor) -> Tensor:
        # keras.ops.einsum would turn this into a batched product, whose gradient is slow.
        return (contract if tf.is_tensor(x) else ops.einsum)(equation, x, weight)

    def rows(self, ids: Tensor, table: Tensor) -> Tensor:
        return tf.gather(table, ids) if tf.is_tensor(table) else ops.take(table, ids, axis=0)

    def remember(self, compute: Callable[[], Tensor]) -> Tensor:
        return ops.stop_gradient(compute())


_active = contextvars.ContextVar("products", default=Products())  # noqa: B039 (it has no state)


@contextlib.contextmanager
def handled_by(products: Products) -> Iterator[None]:
    token = _active.set(products)
    try:
        yield
    finally:
        _active.reset(token)


def product(equation: str, x: Tensor, weight: Tensor) -> Tensor:
    """`einsum(equation, x, weight)`. `...` stands for leading axes of `x`; avoid capitals."""
    x_axes = equation.split(",")[0].removeprefix("...")
    # Spelt out, because the gradient of a broadcast weight is built once per leading index.
    leading = "ABCDEF"[: len(x.shape) - len(x_axes)]
    return _active.get().product(equation.replace("...", leading), x, weight)


def rows(ids: Tensor, table: Tensor) -> Tensor:
    """`table[ids]`."""
    return _active.get().rows(ids, table)


def remember(compute: Callable[[], Tensor]) -> Tensor:
    """`compute()`, without a gradient. The backward pass reuses the value."""
    return _active.get().remember(compute)
