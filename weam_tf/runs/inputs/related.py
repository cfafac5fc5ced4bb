"""Prepares the pairs of `--related` for a model that has only the symbols of the user's own."""

import logging
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from weam_tf.base.ids import UNKNOWN
from weam_tf.data import Pairs, Tokenizer
from weam_tf.data.corpus import encode_sides
from weam_tf.runs.choosing.order import Tokens
from weam_tf.runs.inputs.nearest_symbols import nearest_symbols
from weam_tf.starting_points.starting_point import Tokenizers
from weam_tf.text.tags import tags_of, text_of

# A word model reads at most this many related pairs, which are evenly spaced in their file.
MAX_PAIRS = 100_000
# A related pair is left out if more than this share of its source's tokens are unknown.
MAX_UNKNOWN_SHARE = 0.25

log = logging.getLogger(__name__)


def in_own_symbols(related: Pairs, own: Pairs, tokenizers: Tokenizers, copies: bool) -> Pairs:
    """Return the related pairs that a word model can learn from, in the symbols of `own`.

    Args:
        related: The related pairs.
        own: The run's training pairs.
        tokenizers: The run's tokenizers, which were learned from `own`.
        copies: Whether the network can copy unknown letters, so that they need no replacing.
    """
    related, own = (pairs.at(_spaced_rows(pairs)) for pairs in (related, own))
    listed = len(related)
    if not copies:
        related = _respelled(related, own, tokenizers)
    related = related.at(np.flatnonzero(_is_usable(related, tokenizers, copies)))
    if len(related):
        log.info(f"{len(related):,} of {listed:,} related pairs can be written in your symbols.")
    else:
        log.warning(
            "None of the related pairs can be written in your symbols, so they are not used. "
            "Check that their columns are in the same order as yours."
        )
    return related


def _spaced_rows(pairs: Pairs) -> np.ndarray:
    return np.linspace(0, len(pairs) - 1, min(len(pairs), MAX_PAIRS), dtype=int)


def _respelled(related: Pairs, own: Pairs, tokenizers: Tokenizers) -> Pairs:
    """Replace each unknown letter or phone by the known one that is used most like it."""
    source, target = tokenizers
    plain = source.reading(source.case)

    def sides_of(pairs: Pairs) -> list[list[Tokens]]:
        sources = map(text_of, pairs.sources) if source.tagged else pairs.sources
        return [_split(plain, list(sources)), _split(target, list(pairs.targets))]

    theirs, ours = sides_of(related), sides_of(own)
    for side, tokenizer in enumerate(tokenizers):
        pairs = [(sides[side], sides[1 - side]) for sides in (theirs, ours)]
        nearest = nearest_symbols(pairs[0], pairs[1], set(tokenizer.vocabulary))
        theirs[side] = [[nearest.get(token, token) for token in text] for text in theirs[side]]
    sources = _joined(plain, theirs[0])
    if source.tagged:
        sources = list(map("{}\t{}".format, sources, map(tags_of, related.sources)))
    return Pairs(sources, _joined(target, theirs[1]))


def _split(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Tokens]:
    return [list(map(bytes.decode, tokens)) for tokens in tokenizer.split(texts).to_list()]


def _joined(tokenizer: Tokenizer, texts: list[Tokens]) -> list[str]:
    flat = tf.constant([token for text in texts for token in text], tf.string)
    joined = tokenizer.join(tf.RaggedTensor.from_row_lengths(flat, list(map(len, texts))))
    return list(map(bytes.decode, joined.numpy()))


def _is_usable(pairs: Pairs, tokenizers: Tokenizers, copies: bool) -> np.ndarray:
    """Return whether the model can write each pair's target, and can read most of its source."""
    source, target = encode_sides(list(pairs), *tokenizers, copies)

    def unknown_share(ids: tf.RaggedTensor) -> np.ndarray:
        """An empty text has the share NaN, and so fails both comparisons."""
        return tf.reduce_mean(tf.cast(ids == UNKNOWN, tf.float32), axis=1).numpy()

    return (unknown_share(source) <= MAX_UNKNOWN_SHARE) & (unknown_share(target) == 0)
