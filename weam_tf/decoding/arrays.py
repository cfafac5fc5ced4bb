"""The operations that `decoding` asks for, in NumPy. Each does what it does in `ops.arrays`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weam_tf.decoding.records import Array

# Up to so many of the best, one pass for each is quicker than sorting a row of more than so many.
FEW_BEST, SHORT_ROW = 16, 32

int32, float32, constant, cast = np.int32, np.float32, np.asarray, np.asarray
shape, size, reshape, transpose = np.shape, np.size, np.reshape, np.transpose
broadcast_to, concat, maximum, minimum = np.broadcast_to, np.concatenate, np.maximum, np.minimum
argsort, exp, log, places_of = np.argsort, np.exp, np.log, np.flatnonzero


def _reduction(operation: np.ufunc) -> Callable[..., Array]:
    return lambda x, axis=None, keepdims=False: operation.reduce(x, axis, keepdims=keepdims)


reduce_any, reduce_all = _reduction(np.logical_or), _reduction(np.logical_and)
reduce_max, reduce_min = _reduction(np.maximum), _reduction(np.minimum)
reduce_sum = _reduction(np.add)


def zeros(shape: Sequence[int], dtype: Any = np.float32) -> Array:
    return np.zeros(shape, dtype)


def range(size: int) -> Array:
    return np.arange(size, dtype=np.int32)


def where(mask: Array, x: Array, y: Array) -> Array:
    """Two of Python's numbers give 32 bits, and not NumPy's 64."""
    return np.where(mask, np.float32(x) if type(x) is float else x, y)


def pad(x: Array, widths: Sequence[Sequence[int]]) -> Array:
    """At the ends only, which `np.pad` takes ten times as long for."""
    padded = np.zeros([n + after for n, (_, after) in zip(x.shape, widths, strict=True)], x.dtype)
    padded[tuple(map(slice, x.shape))] = x
    return padded


def gather(x: Array, places: Array, axis: int | None = None, batch_dims: int = 0) -> Array:
    """With `batch_dims`, the axis is the one after them."""
    if not batch_dims:
        return x.take(places, axis or 0)
    leading = np.indices(x.shape[:batch_dims], sparse=True)
    spread = (..., *[None] * (places.ndim - batch_dims))
    return x[(*(each[spread] for each in leading), places)]


def gather_rows(x: Array, places: Array) -> Array:
    return x.reshape(x.shape[0] * x.shape[1], *x.shape[2:]).take(places, 0)


def put(vector: Array, places: Array, value: float) -> Array:
    vector = vector.copy()
    vector[places] = value
    return vector


def swap_first_axes(x: Array) -> Array:
    return x.swapaxes(0, 1)


def count(mask: Array) -> Array:
    return mask.sum(-1, np.int32)


def argmax(x: Array, axis: int, output_type: Any) -> Array:
    return x.argmax(axis).astype(output_type)


def cumsum(x: Array, axis: int, exclusive: bool) -> Array:
    return x.cumsum(axis) - x * exclusive


def softmax(x: Array) -> Array:
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def top_k(x: Array, k: int) -> tuple[Array, Array]:
    """Ties keep their order."""
    if k > 1 and (k > FEW_BEST or x.shape[-1] <= SHORT_ROW):
        places = np.argsort(-x, kind="stable")[..., :k]
        return gather(x, places, batch_dims=x.ndim - 1), places.astype(np.int32)
    rows = x.reshape(-1, x.shape[-1])
    each, places = np.arange(len(rows)), np.empty((k, len(rows)), np.int32)
    left = rows.copy() if k > 1 else rows
    for rank, best in enumerate(places, start=1):
        best[:] = left.argmax(-1)
        if rank < k:
            left[each, best] = -np.inf
    leading = (*x.shape[:-1], k)
    return rows[each, places].T.reshape(leading), places.T.reshape(leading)


def best_words(x: Array, k: int) -> tuple[Array, Array]:
    return top_k(x, min(k, x.shape[-1]))


def derive(*parts: Array) -> Array:
    key = np.full(1, 0x9E3779B9, np.uint32)  # an array, since a scalar warns when it overflows
    for part in parts:
        key = _mix(key + _mix(np.atleast_1d(part).astype(np.uint32)))
    return key


gathered = gather


def uniform(key: Array, shape: Sequence[int]) -> Array:
    (size,) = shape
    bits = _mix(_mix(np.arange(size, dtype=np.uint32)) ^ key[..., None])
    return ((bits >> 9).astype(np.float32) + 0.5) / 2**23


def _mix(x: Array) -> Array:
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        x = (x ^ (x >> shift)) * np.uint32(factor)
    return x ^ (x >> 16)


def cond(holds: bool, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    return then() if holds else otherwise()


def map_structure(function: Callable[..., Array], *nests: Any) -> Any:
    """Over tuples, named or not."""
    if not isinstance(first := nests[0], tuple):
        return function(*nests)
    parts = [map_structure(function, *each) for each in zip(*nests, strict=True)]
    return tuple.__new__(type(first), parts)


def while_batch_shrinks(going: Callable[..., Any], body: Callable[..., Any], values: Any) -> Any:
    while going(*values):
        values = body(*values)
    return values


def shaped_like(following: Any, before: Any) -> Any:
    return following
