"""The array operations that `decoding` uses, in NumPy. Each matches its twin in `ops.arrays`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weam_tf.decoding.records import Array

# `top_k` makes one pass for each result, which is quicker than sorting, if k is at most FEW_BEST
# and the rows are longer than SHORT_ROW.
FEW_BEST = 16
SHORT_ROW = 32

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
    """Return an array of zeros, in float32 by default."""
    return np.zeros(shape, dtype)


def range(size: int) -> Array:
    """Return the int32 integers from 0 to `size - 1`."""
    return np.arange(size, dtype=np.int32)


def where(mask: Array, x: Array, y: Array) -> Array:
    """Choose `x` where `mask` holds and `y` elsewhere. Python floats give float32, not float64."""
    return np.where(mask, np.float32(x) if type(x) is float else x, y)


def pad(x: Array, widths: Sequence[Sequence[int]]) -> Array:
    """Append zeros along each axis, ten times as fast as `np.pad`. Leading widths are ignored."""
    padded = np.zeros([n + after for n, (_, after) in zip(x.shape, widths, strict=True)], x.dtype)
    padded[tuple(map(slice, x.shape))] = x
    return padded


def gather(x: Array, places: Array, axis: int | None = None, batch_dims: int = 0) -> Array:
    """Index as `tf.gather` does. With `batch_dims`, the indexed axis is the one after them."""
    if not batch_dims:
        return x.take(places, axis or 0)
    leading = np.indices(x.shape[:batch_dims], sparse=True)
    spread = (..., *[None] * (places.ndim - batch_dims))
    return x[(*(each[spread] for each in leading), places)]


def follow_parents(nest: Any, parents: Array) -> Any:
    """Give each hypothesis the entries of its parent slot. This overwrites the arrays in `nest`.

    Most hypotheses stay in their slots, and a Transformer's whole cache is slow to copy.
    """
    slots, sentences = np.nonzero(parents != np.arange(len(parents))[:, None])
    origins = parents[slots, sentences]

    def moved(x: Array) -> Array:
        x[slots, sentences] = x[origins, sentences]
        return x

    return map_structure(moved, nest) if slots.size else nest


def put(vector: Array, places: Array, value: float) -> Array:
    """Return a copy of `vector` with `value` at the indices `places`."""
    vector = vector.copy()
    vector[places] = value
    return vector


def ban(x: Array, mask: Array, value: float) -> Array:
    """Add `value` to the columns of `x` where the vector `mask` holds. This overwrites `x`."""
    x[..., np.flatnonzero(mask)] += value
    return x


def ban_in_rows(x: Array, rows: Array, columns: Array, value: float) -> Array:
    """Set `x` to `value` where the masks `rows` and `columns` both hold. This overwrites `x`."""
    x[rows] = where(columns, value, x[rows])
    return x


def swap_first_axes(x: Array) -> Array:
    """Exchange axes 0 and 1."""
    return x.swapaxes(0, 1)


def count(mask: Array) -> Array:
    """Count the true entries along the last axis."""
    return mask.sum(-1, np.int32)


def argmax(x: Array, axis: int, output_type: Any) -> Array:
    """Return the index of the largest entry along `axis`, as `output_type`."""
    return x.argmax(axis).astype(output_type)


def cumsum(x: Array, axis: int, exclusive: bool) -> Array:
    """Return the running sums along `axis`. An `exclusive` sum leaves out the current entry."""
    return x.cumsum(axis) - x * exclusive


def softmax(x: Array) -> Array:
    """Return the softmax over the last axis."""
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def top_k(x: Array, k: int) -> tuple[Array, Array]:
    """Return the `k` largest values on the last axis, and their indices. Ties keep their order."""
    if k > 1 and (k > FEW_BEST or x.shape[-1] <= SHORT_ROW):
        places = np.argsort(-x, kind="stable")[..., :k]
        return gather(x, places, batch_dims=x.ndim - 1), places.astype(np.int32)
    rows = x.reshape(-1, x.shape[-1])
    each, places = np.arange(len(rows)), np.empty((k, len(rows)), np.int32)
    values = np.empty(places.shape, x.dtype)
    # Each maximum is set to -inf in place and restored afterwards, since copying `x` is slow.
    for rank in np.arange(k):
        places[rank] = rows.argmax(-1)
        values[rank] = rows[each, places[rank]]
        rows[each, places[rank]] = -np.inf
    rows[each, places[::-1]] = values[::-1]
    leading = (*x.shape[:-1], k)
    return values.T.reshape(leading), places.T.reshape(leading)


def best_words(x: Array, k: int) -> tuple[Array, Array]:
    """Return `top_k`, with `k` capped at the size of the vocabulary."""
    return top_k(x, min(k, x.shape[-1]))


def derive(*parts: Array) -> Array:
    """Hash integers, or arrays of them that broadcast together, into 32-bit random keys."""
    key = np.full(1, 0x9E3779B9, np.uint32)  # an array, since a scalar warns when it overflows
    for part in parts:
        key = _mix(key + _mix(np.atleast_1d(part).astype(np.uint32)))
    return key


gathered = gather


def uniform(key: Array, shape: Sequence[int]) -> Array:
    """Return a vector of uniform draws in (0, 1) for each key. `shape` must have one axis."""
    (size,) = shape
    bits = _mix(_mix(np.arange(size, dtype=np.uint32)) ^ key[..., None])
    return ((bits >> 9).astype(np.float32) + 0.5) / 2**23


def _mix(x: Array) -> Array:
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        x = (x ^ (x >> shift)) * np.uint32(factor)
    return x ^ (x >> 16)


def cond(holds: bool, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """Call `then` if the condition holds, and `otherwise` if not."""
    return then() if holds else otherwise()


def map_structure(function: Callable[..., Array], *nests: Any) -> Any:
    """Apply `function` to the matching leaves of nested tuples or named tuples."""
    if not isinstance(first := nests[0], tuple):
        return function(*nests)
    parts = [map_structure(function, *each) for each in zip(*nests, strict=True)]
    return tuple.__new__(type(first), parts)


def while_batch_shrinks(going: Callable[..., Any], body: Callable[..., Any], values: Any) -> Any:
    """Replace `values` by `body(*values)` for as long as `going(*values)` holds."""
    while going(*values):
        values = body(*values)
    return values


def shaped_like(following: Any, before: Any) -> Any:
    """Return `following` unchanged, since only TensorFlow has static shapes to restore."""
    return following
