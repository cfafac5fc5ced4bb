"""The costs of minimum risk training, computed inside the compiled step.

Each function takes outputs and references, both `(sentences, length)` and padded with zeros. It
returns a cost for each sentence, where 0 is perfect.
"""

import functools
from collections.abc import Callable

import tensorflow as tf

from weam_tf.objectives.edit_distance import prefix_distances
from weam_tf.ops.random_bits import derive

divide = tf.math.divide_no_nan


def bleu(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Return 1 - sentence BLEU, with add-one smoothing above unigrams (Lin and Och 2004)."""
    matches, output_counts, reference_counts = _ngram_counts(outputs, references, 4)
    smoothing = tf.constant([0.0, 1.0, 1.0, 1.0])[:, None]
    precision = (
        tf.reduce_prod(divide(matches + smoothing, output_counts + smoothing), axis=0) ** 0.25
    )
    return 1 - precision * tf.exp(tf.minimum(1 - divide(reference_counts[0], output_counts[0]), 0))


def chrf(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Return 1 - chrF, with n-grams of up to 6 characters and a beta of 2."""
    matches, output_counts, reference_counts = _ngram_counts(outputs, references, 6)
    orders = tf.reduce_sum(tf.cast(output_counts * reference_counts > 0, tf.float32), axis=0)
    precision, recall = (
        divide(tf.reduce_sum(divide(matches, total), axis=0), orders)
        for total in (output_counts, reference_counts)
    )
    return 1 - divide(5 * precision * recall, 4 * precision + recall)


def rouge_n(n: int, outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Return 1 - the F1 score of the n-grams of order `n`."""
    matches, output_counts, reference_counts = _ngram_counts(outputs, references, n)
    return 1 - divide(2 * matches[-1], output_counts[-1] + reference_counts[-1])


def rouge_l(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Return 1 - the F1 score of the longest common subsequence.

    When a substitution costs 2, the edit distance counts the words outside that subsequence.
    """
    total = tf.cast(_lengths(outputs) + _lengths(references), tf.float32)
    return divide(_edit_distances(outputs, references, replacing=2), total)


def token_error_rate(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Return the edit distance divided by the length of the reference."""
    return divide(
        _edit_distances(outputs, references, 1), tf.cast(_lengths(references), tf.float32)
    )


def exact_match(outputs: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Return 0 where the output equals its reference, and 1 elsewhere."""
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


def _edit_distances(outputs: tf.Tensor, references: tf.Tensor, replacing: int) -> tf.Tensor:
    """Return each sentence's edit distance, where a substitution costs `replacing`."""
    distances = prefix_distances(tf.transpose(outputs), tf.transpose(references), replacing)
    indices = [_lengths(outputs), _lengths(references), tf.range(tf.shape(outputs)[0])]
    return tf.cast(tf.gather_nd(distances, tf.stack(indices, axis=1)), tf.float32)


def _ngram_counts(outputs: tf.Tensor, references: tf.Tensor, orders: int) -> list[tf.Tensor]:
    """Count clipped matches, output n-grams and reference n-grams, each `(orders, sentences)`."""
    output_hashes, reference_hashes = (
        _ngram_hashes(outputs, orders),
        _ngram_hashes(references, orders),
    )
    totals = _lengths(output_hashes), _lengths(reference_hashes)
    matches = (totals[0] + totals[1] - _count_unmatched(output_hashes, reference_hashes)) // 2
    return [tf.cast(x, tf.float32) for x in (matches, *totals)]


def _count_unmatched(ours: tf.Tensor, theirs: tf.Tensor) -> tf.Tensor:
    """Count the hashes, on either side, that have no partner on the other side.

    This sorts the hashes, because comparing all pairs of characters would take gigabytes.
    """
    # The hashes are even, so the lowest bit can record which side a hash came from.
    both = tf.concat([ours, tf.where(theirs == 0, 0, theirs + 1)], axis=-1)
    both = tf.math.top_k(both, tf.shape(both)[-1]).values
    hashes, signs = both // 2, tf.where(both == 0, 0, 1 - both % 2 * 2)
    is_first = (
        tf.concat([tf.ones_like(hashes[..., :1]), hashes[..., 1:] - hashes[..., :-1]], -1) != 0
    )
    indices = tf.reshape(tf.range(tf.size(both)), tf.shape(both))
    groups = indices[..., :1] + tf.cumsum(tf.cast(is_first, tf.int32), axis=-1) - 1
    surplus = tf.math.unsorted_segment_sum(signs, groups, tf.size(both))
    return tf.reduce_sum(tf.abs(tf.reshape(surplus, tf.shape(both))), axis=-1)


def _ngram_hashes(symbols: tf.Tensor, orders: int) -> tf.Tensor:
    """Return an even hash of the n-gram that starts at each position, or 0 where none does.

    The result is `(orders, sentences, length)`.
    """
    key, hashes = 0, []
    for n in range(orders):
        last = tf.pad(symbols, [[0, 0], [0, n]])[:, n:]
        key = derive(key, last)
        hashes.append(tf.where(last == 0, 0, tf.bitcast(key, tf.int32) // 4 * 4 + 2))
    return tf.stack(hashes)
