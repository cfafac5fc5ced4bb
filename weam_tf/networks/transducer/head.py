"""A head stands on one source position, and either moves on or writes a symbol.

It knows whether it has just arrived or has already written there. Without that it would have to
count letters, and from few pairs it would learn to skip some and to write others twice.

Its position is never chosen. It is a distribution, so every alignment is summed exactly
(Graves 2012; Wu and Cotterell 2019). A `table`, `(batch, positions, symbols)`, is the chance
that the next symbol is written from that position and is that symbol, given those before it.
"""

from typing import NamedTuple

import tensorflow as tf

from weam_tf.base.ids import END, PAD
from weam_tf.ops.numerics import IMPOSSIBLE

# The least chance of a symbol or of a position. A gradient may be as large as one over its square.
TINY = 1e-15


class Choices(NamedTuple):
    """Logits at each position. All but the last are for yes or no, and `(batch, positions)`."""

    leave: tf.Tensor  # to move on, having written here
    skip: tf.Tensor  # to move on, having only arrived
    copy: tf.Tensor  # to begin here with the symbol under the head
    symbols: tf.Tensor


def allowed(choices: Choices, is_end: tf.Tensor, is_tag: tf.Tensor) -> Choices:
    """Only the end mark may end, and it cannot be left. A tag can only be skipped."""
    never, symbols = (
        tf.constant(IMPOSSIBLE, choices.skip.dtype),
        tf.range(choices.symbols.shape[-1]),
    )
    # As a sum, since a mask as large as the table takes far longer outside XLA.
    may_not_end = tf.cast(~is_end, never.dtype)[..., None] * tf.where(symbols == END, never, 0)
    return choices._replace(
        leave=tf.where(is_end, never, choices.leave),
        skip=tf.where(is_end, never, tf.where(is_tag, -never, choices.skip)),
        symbols=choices.symbols + tf.where(symbols == PAD, never, 0) + may_not_end,
    )


def next_table(position: tf.Tensor, choices: Choices, copyable: tf.Tensor | None) -> tf.Tensor:
    """From where the head wrote last, `(batch, positions)`, it moves any number of times.

    `copyable` is the id under the head at each position, or -1 where there is nothing to copy.
    """
    places = tf.range(tf.shape(position)[1])
    # Beyond the end mark the sums have no precision left, and no weight either.
    skipped = tf.math.log_sigmoid(choices.skip)
    before, through = tf.cumsum(skipped, axis=1, exclusive=True), tf.cumsum(skipped, axis=1)
    all_between = tf.exp(tf.minimum(before[:, None] - through[..., None], 0))  # (batch, from, to)
    onwards = tf.where(places[:, None] < places, all_between, 0)
    leaves = position * tf.sigmoid(choices.leave)
    stays = position * tf.sigmoid(-choices.leave)
    begins = tf.reduce_sum(leaves[..., None] * onwards, axis=1) * tf.sigmoid(-choices.skip)
    chances = tf.nn.softmax(choices.symbols)
    if copyable is None:
        return (stays + begins)[..., None] * chances
    copy = tf.where(copyable < 0, tf.constant(IMPOSSIBLE, position.dtype), choices.copy)
    copies, writes = begins * tf.sigmoid(copy), stays + begins * tf.sigmoid(-copy)
    under_head = copyable[..., None] == tf.range(chances.shape[-1])
    return writes[..., None] * chances + tf.where(under_head, copies[..., None], 0)


def position_after(table: tf.Tensor, written: tf.Tensor) -> tf.Tensor:
    """Where the head stands once it has written, by Bayes's rule.

    `written`, `(batch, symbols)`, weighs the symbols. What it lacks of 1 may be any of them.
    """
    written = tf.nn.relu(tf.cast(written, table.dtype))
    written += tf.nn.relu(1 - tf.reduce_sum(written, -1, keepdims=True)) / table.shape[-1]
    weights = tf.reduce_sum(table * written[:, None], axis=-1)
    return weights / (tf.reduce_sum(weights, axis=1, keepdims=True) + TINY)


def symbol_logits(table: tf.Tensor) -> tf.Tensor:
    return tf.math.log(tf.reduce_sum(table, axis=1) + TINY)
