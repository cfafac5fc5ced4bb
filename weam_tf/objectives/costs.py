"""What an output costs against its reference, inside the compiled step. 0 is perfect.

Each function takes two matrices, `(sentences, length)`, of symbols that are padded with zeros.
"""

import functools
from collections.abc import Callable

import tensorflow as tf

from weam_tf.objectives.edit_distance import prefix_distances
from weam_tf.ops.random_bits import derive

divide = tf.math.divide_no_nan


def bleu(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """With 1 added to the counts above single words (Lin and Och 2004)."""
    matches, ours, theirs = _ngram_counts(outputs, references, 4)
    added = tf.constant([0.0, 1.0, 1.0, 1.0])[:, None]
    precision = tf.reduce_prod(divide(matches + added, ours + added), axis=0) ** 0.25
    return 1 - precision * tf.exp(tf.minimum(1 - divide(theirs[0], ours[0]), 0))


def chrf(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    matches, ours, theirs = _ngram_counts(outputs, references, 6)
    orders = tf.reduce_sum(tf.cast(ours * theirs > 0, tf.float32), axis=0)
    precision, recall = (
        divide(tf.reduce_sum(divide(matches, total), axis=0), orders) for total in (ours, theirs)
    )
    return 1 - divide(5 * precision * recall, 4 * precision + recall)


def rouge_n(n: int, outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    matches, ours, theirs = _ngram_counts(outputs, references, n)
    return 1 - divide(2 * matches[-1], ours[-1] + theirs[-1])


def rouge_l(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Without replacements, the edits are the words outside the longest common subsequence."""
    total = tf.cast(_lengths(outputs) + _lengths(references), tf.float32)
    return divide(_edits(outputs, references, replacing=2), total)


def token_error_rate(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    return divide(_edits(outputs, references, 1), tf.cast(_lengths(references), tf.float32))


def exact_match(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reduce_any(outputs != references, axis=1), tf.float32)


BY_NAME: dict[str, Callable[..., tf.Tensor]] = {
    "bleu": bleu,
    "chrf": chrf,
    "rouge1": functools.partial(rouge_n, 1),
    "rouge2": functools.partial(rouge_n, 2),
    "rougeL": rouge_l,
    "token_error_rate": token_error_rate,
    "exact_match": exact_match,
}


def _lengths(symbols: tf.Tensor) -> tf.Tensor:
    return tf.math.count_nonzero(symbols, axis=-1, dtype=tf.int32)


def _edits(outputs: tf.Tensor, references: tf.Tensor, replacing: int) -> tf.Tensor:
    distances = prefix_distances(tf.transpose(outputs), tf.transpose(references), replacing)
    places = [_lengths(outputs), _lengths(references), tf.range(tf.shape(outputs)[0])]
    return tf.cast(tf.gather_nd(distances, tf.stack(places, axis=1)), tf.float32)


def _ngram_counts(outputs: tf.Tensor, references: tf.Tensor, orders: int) -> list[tf.Tensor]:
    """The clipped matches, the outputs' n-grams and the references', each `(orders, sentences)`."""
    ours, theirs = _ngrams(outputs, orders), _ngrams(references, orders)
    totals = _lengths(ours), _lengths(theirs)
    matches = (totals[0] + totals[1] - _unmatched(ours, theirs)) // 2
    return [tf.cast(x, tf.float32) for x in (matches, *totals)]


def _unmatched(ours: tf.Tensor, theirs: tf.Tensor) -> tf.Tensor:
    """The hashes without a partner. Sorted, since all pairs of characters would take gigabytes."""
    both = tf.concat([ours, tf.where(theirs == 0, 0, theirs + 1)], axis=-1)
    both = tf.math.top_k(both, tf.shape(both)[-1]).values
    hashes, signs = both // 2, tf.where(both == 0, 0, 1 - both % 2 * 2)
    first = tf.concat([tf.ones_like(hashes[..., :1]), hashes[..., 1:] - hashes[..., :-1]], -1) != 0
    places = tf.reshape(tf.range(tf.size(both)), tf.shape(both))
    groups = places[..., :1] + tf.cumsum(tf.cast(first, tf.int32), axis=-1) - 1
    surplus = tf.math.unsorted_segment_sum(signs, groups, tf.size(both))
    return tf.reduce_sum(tf.abs(tf.reshape(surplus, tf.shape(both))), axis=-1)


def _ngrams(symbols: tf.Tensor, orders: int) -> tf.Tensor:
    """`(orders, sentences, length)`: an even hash of the n-gram that starts there, or 0."""
    key, hashes = 0, []
    for n in range(orders):
        last = tf.pad(symbols, [[0, 0], [0, n]])[:, n:]
        key = derive(key, last)
        hashes.append(tf.where(last == 0, 0, tf.bitcast(key, tf.int32) // 4 * 4 + 2))
    return tf.stack(hashes)
