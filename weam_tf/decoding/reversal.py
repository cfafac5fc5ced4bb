"""Converts between left-to-right order and the order of a network that works right to left."""

from weam_tf.base.ids import END
from weam_tf.decoding.records import Array, Arrays, Hypotheses


def reversed_if_backward(xp: Arrays, backwards: Array, ids: Array, values: Array = None) -> Array:
    """Reverse the words of each row if `backwards`. The end token and the padding stay last.

    Args:
        backwards: Whether to reverse, or None for a network that never works from right to left.
        ids: Padded ids, with time as the last axis.
        values: What to reverse in place of `ids`. Its leading axes are those of `ids`.
    """
    values = ids if values is None else values
    if backwards is None:
        return values
    lengths = xp.count(ids > END)[..., None]
    places, axis = xp.range(xp.shape(ids)[-1]), len(ids.shape) - 1
    order = xp.where(backwards & (places < lengths), lengths - 1 - places, places)
    return xp.gather(values, order, axis=axis, batch_dims=axis)


def left_to_right(xp: Arrays, backwards: Array, source: Array, found: Hypotheses) -> Hypotheses:
    """Return the hypotheses with their ids, and both attention axes, in left-to-right order."""
    if backwards is not None and 0 not in list(found.attention.shape):
        by_source = xp.transpose(
            reversed_if_backward(xp, backwards, found.ids, found.attention), [0, 3, 1, 2]
        )
        attention = xp.transpose(
            reversed_if_backward(xp, backwards, source, by_source), [0, 2, 3, 1]
        )
        found = found._replace(attention=attention)
    return found._replace(ids=reversed_if_backward(xp, backwards, found.ids))
