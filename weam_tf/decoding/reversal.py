"""Between left to right and the order of a network, which is the reverse if `backwards`."""

from weam_tf.base.ids import END
from weam_tf.decoding.records import Array, Arrays, Hypotheses


def turned(xp: Arrays, backwards: Array, ids: Array, values: Array = None) -> Array:
    """Padded `ids`, or `values` that lead with their axes, in the network's order or back again.

    An end token and the padding stay last. `backwards` is None for a network that never is.
    """
    values = ids if values is None else values
    if backwards is None:
        return values
    lengths = xp.count(ids > END)[..., None]
    places, axis = xp.range(xp.shape(ids)[-1]), len(ids.shape) - 1
    order = xp.where(backwards & (places < lengths), lengths - 1 - places, places)
    return xp.gather(values, order, axis=axis, batch_dims=axis)


def left_to_right(xp: Arrays, backwards: Array, source: Array, found: Hypotheses) -> Hypotheses:
    if backwards is not None and 0 not in list(found.attention.shape):
        by_source = xp.transpose(turned(xp, backwards, found.ids, found.attention), [0, 3, 1, 2])
        attention = xp.transpose(turned(xp, backwards, source, by_source), [0, 2, 3, 1])
        found = found._replace(attention=attention)
    return found._replace(ids=turned(xp, backwards, found.ids))
