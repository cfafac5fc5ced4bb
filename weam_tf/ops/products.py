"""The costly operations of a loop's step, as functions whose implementation can be replaced.

By default `product`, `rows` and `remember` are an einsum, a gather and a call. Inside
`replay.replayed_scan` their results are recorded, and the gradients of their weights are computed
once, after the loop.
"""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from keras import ops, tree

from weam_tf.ops.contract import contract

Tensor = Any


class Products:
    """The default implementation of this module's functions, which computes each result at once."""

    def product(self, equation: str, x: Tensor, weight: Tensor) -> Tensor:
        """Return `einsum(equation, x, weight)`, for an equation without `...`."""
        # keras.ops.einsum would turn this into a batched product, whose gradient is slow.
        return (contract if tf.is_tensor(x) else ops.einsum)(equation, x, weight)

    def rows(self, ids: Tensor, table: Tensor) -> Tensor:
        """Return `table[ids]`."""
        return tf.gather(table, ids) if tf.is_tensor(table) else ops.take(table, ids, axis=0)

    def remember(self, compute: Callable[[], Tensor]) -> Tensor:
        """Return `compute()`, without a gradient."""
        # A replay does not call `compute`, so the products within it must not be recorded.
        with handled_by(Products()):
            return tree.map_structure(ops.stop_gradient, compute())


_active = contextvars.ContextVar("products", default=Products())  # noqa: B039 (it has no state)


@contextlib.contextmanager
def handled_by(products: Products) -> Iterator[None]:
    """Make `products` implement `product`, `rows` and `remember` within this context."""
    token = _active.set(products)
    try:
        yield
    finally:
        _active.reset(token)


def product(equation: str, x: Tensor, weight: Tensor) -> Tensor:
    """Return `einsum(equation, x, weight)`.

    In `equation`, `...` stands for the leading axes of `x`. Capital letters are reserved.
    """
    x_axes = equation.split(",")[0].removeprefix("...")
    # The leading axes get letters, because the gradient of a broadcast weight would be built once
    # for each leading index.
    leading = "ABCDEF"[: len(x.shape) - len(x_axes)]
    return _active.get().product(equation.replace("...", leading), x, weight)


def rows(ids: Tensor, table: Tensor) -> Tensor:
    """Return `table[ids]`."""
    return _active.get().rows(ids, table)


def remember(compute: Callable[[], Tensor]) -> Tensor:
    """Return `compute()`, a tensor or a nest, without a gradient. A replayed step reuses it."""
    return _active.get().remember(compute)
