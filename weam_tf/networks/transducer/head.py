"""A head stands on one source position, and either moves on or writes a symbol.

Its position is never chosen. It is a distribution, so every alignment is summed exactly
(Graves 2012; Wu and Cotterell 2019). A `table`, `(batch, positions, symbols)`, is the chance
that the next symbol is written from that position and is that symbol, given those before it.
"""

import tensorflow as tf

from weam_tf.base.ids import END, PAD
from weam_tf.ops.numerics import IMPOSSIBLE

# Padding is never written, so its logit stands for moving on.
MOVE = PAD
# Keeps a logarithm and a quotient finite, and is too small to show in any other chance.
TINY = 1e-30


def actions(logits: tf.Tensor, is_end: tf.Tensor, is_tag: tf.Tensor) -> tf.Tensor:
    """Log-probabilities. Only the end mark may end, and it cannot move. A tag can only move."""
    symbols, is_end = tf.range(logits.shape[-1]), is_end[..., None]
    banned = tf.where(is_end, symbols == MOVE, symbols == END)
    banned |= is_tag[..., None] & (symbols != MOVE)
    return tf.nn.log_softmax(tf.where(banned, tf.constant(IMPOSSIBLE, logits.dtype), logits))


def next_table(position: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
    """From where the head wrote last, `(batch, positions)`, it moves any number of times."""
    passed = tf.cumsum(actions[..., MOVE], axis=1, exclusive=True)
    places = tf.range(tf.shape(position)[1])
    # (batch, from, to). Beyond the end mark the sums have no precision left, and no weight either.
    all_between = tf.exp(tf.minimum(passed[:, None] - passed[..., None], 0))
    onwards = tf.where(places[:, None] <= places, all_between, 0)
    reached = tf.reduce_sum(position[..., None] * onwards, axis=1)
    return tf.where(tf.range(actions.shape[-1]) != MOVE, reached[..., None] * tf.exp(actions), 0)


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
