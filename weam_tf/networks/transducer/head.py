"""The transducer's read head, which marginalises over monotonic alignments.

The head stands on one source position, and either moves on or writes a symbol. It knows whether it
has just arrived or has already written there. Without that knowledge the network would have to
count letters, and from few pairs it would learn to skip some and to write others twice.

The head's position is never chosen. It is kept as a distribution, so that all alignments are summed
exactly (Graves 2012; Wu and Cotterell 2019). A `table`, `(batch, positions, symbols)`, holds the
joint probability of the next symbol and of the position that it is written from, given the earlier
symbols.
"""

from typing import NamedTuple

import tensorflow as tf

from weam_tf.base.ids import END, PAD
from weam_tf.ops.numerics import IMPOSSIBLE

# A floor on the probability of a symbol or a position. A gradient can reach 1 / TINY ** 2.
TINY = 1e-15


class Choices(NamedTuple):
    """The logits of the head's decisions at each source position.

    The first three are binary decisions, `(batch, positions)`.
    """

    leave: tf.Tensor  # move on after writing here
    skip: tf.Tensor  # move on without writing here
    copy: tf.Tensor  # on arriving, first write the source symbol under the head
    symbols: tf.Tensor  # which symbol to write, (batch, positions, symbols)


def allowed(choices: Choices, is_end: tf.Tensor, is_tag: tf.Tensor) -> Choices:
    """Return the choices with the illegal ones ruled out.

    The head can write the end token only from the end mark, and cannot leave that mark. It always
    skips a tag, and never writes padding.

    Args:
        choices: The unconstrained logits.
        is_end: True at the end mark, `(batch, positions)`.
        is_tag: True at tags, `(batch, positions)`.
    """
    never, symbols = (
        tf.constant(IMPOSSIBLE, choices.skip.dtype),
        tf.range(choices.symbols.shape[-1]),
    )
    # This is added to the logits, because a mask as large as the table is far slower outside XLA.
    may_not_end = tf.cast(~is_end, never.dtype)[..., None] * tf.where(symbols == END, never, 0)
    return choices._replace(
        leave=tf.where(is_end, never, choices.leave),
        skip=tf.where(is_end, never, tf.where(is_tag, -never, choices.skip)),
        symbols=choices.symbols + tf.where(symbols == PAD, never, 0) + may_not_end,
    )


def next_table(position: tf.Tensor, choices: Choices, copyable: tf.Tensor | None) -> tf.Tensor:
    """Move the head any number of positions, and return the table of the next symbol.

    Args:
        position: The distribution over where the head last wrote, `(batch, positions)`.
        choices: The logits of the head's decisions.
        copyable: The id at each source position, or -1 where there is nothing to copy,
            `(batch, positions)`. None turns copying off.
    """
    places = tf.range(tf.shape(position)[1])
    # Beyond the end mark the cumulative sums lose all precision, but carry no probability either.
    skipped = tf.math.log_sigmoid(choices.skip)
    before, through = tf.cumsum(skipped, axis=1, exclusive=True), tf.cumsum(skipped, axis=1)
    # The probability of skipping every position between two others, (batch, from, to).
    skips_between = tf.exp(tf.minimum(before[:, None] - through[..., None], 0))
    onwards = tf.where(places[:, None] < places, skips_between, 0)
    leaves = position * tf.sigmoid(choices.leave)
    stays = position * tf.sigmoid(-choices.leave)
    begins = tf.reduce_sum(leaves[..., None] * onwards, axis=1) * tf.sigmoid(-choices.skip)
    probabilities = tf.nn.softmax(choices.symbols)
    if copyable is None:
        return (stays + begins)[..., None] * probabilities
    copy = tf.where(copyable < 0, tf.constant(IMPOSSIBLE, position.dtype), choices.copy)
    copies, writes = begins * tf.sigmoid(copy), stays + begins * tf.sigmoid(-copy)
    under_head = copyable[..., None] == tf.range(probabilities.shape[-1])
    return writes[..., None] * probabilities + tf.where(under_head, copies[..., None], 0)


def position_after(table: tf.Tensor, written: tf.Tensor) -> tf.Tensor:
    """Return the posterior over the head's position once it has written, by Bayes's rule.

    Args:
        table: The table from which the symbol was written.
        written: The weight of each symbol, `(batch, symbols)`. If the weights sum to less than 1,
            the remainder is spread evenly over all symbols.
    """
    written = tf.nn.relu(tf.cast(written, table.dtype))
    written += tf.nn.relu(1 - tf.reduce_sum(written, -1, keepdims=True)) / table.shape[-1]
    weights = tf.reduce_sum(table * written[:, None], axis=-1)
    return weights / (tf.reduce_sum(weights, axis=1, keepdims=True) + TINY)


def symbol_logits(table: tf.Tensor) -> tf.Tensor:
    """Sum a table over positions, and return the log-probabilities, `(batch, symbols)`."""
    return tf.math.log(tf.reduce_sum(table, axis=1) + TINY)
