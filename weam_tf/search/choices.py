"""Choosing each slot's next hypothesis: its parent slot, its word and its log-probability."""

import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.ops import random_bits
from weam_tf.ops.top_k import top_k
from weam_tf.search.records import BANNED, Beams
from weam_tf.settings.search import SearchOptions

Choice = tuple[tf.Tensor, tf.Tensor, tf.Tensor]


def best_continuations(
    log_probabilities: tf.Tensor, beams: Beams, closed: tf.Tensor, options: SearchOptions
) -> Choice:
    """Closed hypotheses keep a slot each, and the likeliest continuations fill the others."""
    gains, words = top_k(log_probabilities, options.beam_size)
    width = tf.shape(gains)[-1]
    stay = tf.where(tf.range(width) == 0, 0.0, BANNED)
    totals = beams.log_probabilities[..., None] + tf.where(closed[..., None], stay, gains)
    words = tf.where(closed[..., None], PAD, words)
    if options.prune is not None:
        best = tf.reduce_max(tf.where(closed[..., None], BANNED, totals), [0, 2], keepdims=True)
        totals = tf.where(closed[..., None] | (totals >= best - options.prune), totals, BANNED)
    ranks = tf.where(closed[..., None] & (stay == 0), 1.0, totals)

    def by_sentence(x: tf.Tensor) -> tf.Tensor:
        return tf.reshape(tf.transpose(x, [1, 0, 2]), (-1, options.beam_size * width))

    chosen = tf.math.top_k(by_sentence(ranks), options.beam_size).indices
    words, totals = (tf.gather(by_sentence(x), chosen, batch_dims=1) for x in (words, totals))
    return tf.transpose(chosen // width), tf.transpose(words), tf.transpose(totals)


def sampled_continuations(
    log_probabilities: tf.Tensor,
    beams: Beams,
    closed: tf.Tensor,
    keys: tf.Tensor,
    options: SearchOptions,
) -> Choice:
    """Each open hypothesis draws its own next word, by the Gumbel-max trick."""
    slots = tf.broadcast_to(tf.range(options.slots)[:, None], tf.shape(closed))
    draws = random_bits.uniform(random_bits.derive(keys, slots), [tf.shape(log_probabilities)[-1]])
    noisy = _truncated(log_probabilities, options) - tf.math.log(-tf.math.log(draws))
    words = tf.argmax(noisy, axis=-1, output_type=tf.int32)
    gains = tf.gather(log_probabilities, words, batch_dims=2)
    return (
        slots,
        tf.where(closed, PAD, words),
        beams.log_probabilities + tf.where(closed, 0.0, gains),
    )


def _truncated(log_probabilities: tf.Tensor, options: SearchOptions) -> tf.Tensor:
    """Apply the temperature, and then the margin, top-k and top-p in turn."""
    best = tf.reduce_max(log_probabilities, axis=-1, keepdims=True)
    logits = (log_probabilities - best) / options.temperature
    logits = tf.where(log_probabilities > BANNED / 2, logits, BANNED)
    if options.margin is not None:
        logits = tf.where((logits > -options.margin) | (logits == 0), logits, BANNED)
    if options.top_k is None and options.top_p is None:
        return logits
    size = tf.shape(logits)[-1]
    ordered = tf.math.top_k(logits, tf.minimum(options.top_k or size, size)).values
    if options.top_p is not None:
        mass_before = tf.cumsum(tf.nn.softmax(ordered), axis=-1, exclusive=True)
        ordered = tf.where(mass_before < options.top_p, ordered, 0)
    return tf.where(logits >= tf.reduce_min(ordered, axis=-1, keepdims=True), logits, BANNED)
