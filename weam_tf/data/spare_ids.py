"""Ids for the words that a vocabulary lacks, so that a copying model can write them.

The `SPARE_IDS` ids after the vocabulary's own mean something only within one pair: each stands for
one unknown word of its source, on both sides.
"""

import numpy as np
import tensorflow as tf

from weam_tf.base.ids import FIRST_WORD, PAD, SPARE_IDS, UNKNOWN, UNKNOWN_WORD
from weam_tf.data.tokenizers.tags import is_tag
from weam_tf.data.tokenizers.tokenizer import Tokenizer

# The default minimum probability that training treats a known word as unknown.
MIN_HIDING_RATE = 0.03


def ids_for_copying(tokenizer: Tokenizer, *sides: tf.RaggedTensor) -> list[tf.RaggedTensor]:
    """Return the ids of each side's tokens, with spare ids for the source's unknown words.

    Args:
        tokenizer: The tokenizer that all sides share.
        *sides: Ragged tokens of shape `(batch, None)`, the source first. An empty token is padding.
    """
    tokens = tf.concat([side.flat_values for side in sides], axis=0)
    rows = tf.concat([side.value_rowids() for side in sides], axis=0)
    sizes = [tf.size(side.flat_values) for side in sides]
    ids = tf.where(tokens == "", PAD, tokenizer.ids_of(tokens))

    # Unknown words are numbered as they first appear, so the sources' come first, row by row.
    places = tf.where((ids == UNKNOWN) & (tokens != UNKNOWN_WORD) & ~is_tag(tokens))
    rows, tokens = tf.gather_nd(rows, places), tf.gather_nd(tokens, places)
    _, numbers = tf.unique(tf.strings.join([tf.strings.as_string(rows), tokens], " "))
    in_source = places[:, 0] < tf.cast(sizes[0], tf.int64)
    copyable = numbers <= tf.reduce_max(tf.where(in_source, numbers, -1))
    batch = tf.cast(sides[0].nrows(), tf.int32)
    spare = numbers - tf.gather(tf.math.unsorted_segment_min(numbers, rows, batch), rows)
    spare = tf.where(copyable & (spare < SPARE_IDS), tokenizer.vocabulary_size + spare, UNKNOWN)
    by_side = tf.split(tf.tensor_scatter_nd_update(ids, places, spare), tf.stack(sizes))
    return [side.with_flat_values(ids) for side, ids in zip(sides, by_side, strict=True)]


def tokens_of_ids(
    tokenizer: Tokenizer, ids: tf.Tensor, source_ids: tf.Tensor, source_tokens: tf.Tensor
) -> tf.Tensor:
    """Return the token of each id. A spare id gives the source token that it stands for.

    Args:
        tokenizer: The tokenizer that both sides share.
        ids: The ids to look up, of shape `(batch, ...)`.
        source_ids: The padded source ids, spare ids included, of shape `(batch, length)`.
        source_tokens: The source's tokens, with the shape of `source_ids`.
    """
    size = tokenizer.vocabulary_size
    holds = source_ids[:, None] == size + tf.range(SPARE_IDS)[:, None]
    words = tf.gather(source_tokens, tf.argmax(tf.cast(holds, tf.int32), axis=-1), batch_dims=1)
    words = tf.where(tf.reduce_any(holds, axis=-1), words, UNKNOWN_WORD)
    copied = tf.gather(words, tf.maximum(ids - size, 0), batch_dims=1)
    return tf.where(ids < size, tokenizer.tokens_of(tf.minimum(ids, size - 1)), copied)


def hiding_rates(
    counts: np.ndarray, tokenizer: Tokenizer, minimum: float | None = None
) -> np.ndarray:
    """Return, for each id, the probability that training treats the word as unknown.

    Rare words are most like the unknown ones, so they are hidden most often.

    Args:
        counts: How often each id, spare ids included, occurs in the sources.
        tokenizer: The tokenizer that both sides share.
        minimum: The minimum rate for a word, by default `MIN_HIDING_RATE`.
    """
    rates = np.maximum(1 / (1 + counts), MIN_HIDING_RATE if minimum is None else minimum)
    rates[:FIRST_WORD], rates[tokenizer.vocabulary_size :] = 0, 1
    rates[np.flatnonzero(tokenizer.tag_mask)] = 0
    return rates


def hide_words(
    source: np.ndarray, target: np.ndarray, rates: np.ndarray, random: np.random.Generator
) -> None:
    """Replace some words of each row with spare ids, on both sides and in place.

    The spare ids are assigned in a new random order for each row, so that all of them are trained.

    Args:
        source: Padded source ids, of shape `(batch, source_length)`.
        target: Padded target ids, of shape `(batch, target_length)`.
        rates: The result of `hiding_rates`.
        random: The random number generator.
    """
    first_spare = len(rates) - SPARE_IDS
    for source_row, target_row in zip(source, target, strict=True):
        words = np.unique(source_row)[::-1]  # words that already have a spare id come first
        hidden = words[random.random(len(words)) < rates[words]][:SPARE_IDS]
        if len(hidden):
            spares = first_spare + random.permutation(SPARE_IDS)
            for row in (source_row, target_row):
                places, which = np.nonzero(row[:, None] == hidden)
                row[places] = spares[which]
