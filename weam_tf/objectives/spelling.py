"""Converts ids to the characters and words that they spell, inside the compiled step."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from weam_tf.base.ids import END, PAD, SPARE_IDS, UNKNOWN
from weam_tf.ops.random_bits import derive

# XLA needs fixed shapes, so a row has room for at most this many characters per token position.
MAX_CHARACTERS_PER_POSITION = 10
# The first number that is not a code point. The unknown id and the spare ids are spelt from here.
PAST_UNICODE = 0x110000


class Spelling:
    """Spells `(rows, time)` ids as characters or as words, for the costs to compare.

    Args:
        spellings: The result of `Tokenizer.spellings`. The unknown id and each spare id count as
            one distinct character.
    """

    def __init__(self, spellings: Sequence[str]) -> None:
        codes = [[ord(x) for x in "".join(text.split())] for text in spellings]
        codes[PAD], codes[END], codes[UNKNOWN] = [], [], [PAST_UNICODE]
        codes += [[PAST_UNICODE + 1 + spare] for spare in range(SPARE_IDS)]
        starts_word = [text.startswith(" ") for text in spellings]
        self._opens_word = np.array(starts_word + [starts_word[UNKNOWN]] * SPARE_IDS, np.int32)
        self._sizes = np.array(list(map(len, codes)), np.int32)
        self._ends = np.cumsum(self._sizes, dtype=np.int32)
        self._codes = np.array([code for token in codes for code in token], np.int32)

    def characters(self, ids: tf.Tensor) -> tf.Tensor:
        """Return the code points of each row, without spaces, padded with zeros."""
        return self._spelt(ids)[0]

    def words(self, ids: tf.Tensor) -> tf.Tensor:
        """Return a hash of each word that does not depend on its subwords, padded with zeros."""
        characters, token = self._spelt(ids)
        rows, max_words = tf.unstack(tf.shape(ids))
        words_begun = tf.gather(tf.cumsum(tf.gather(self._opens_word, ids), 1), token, batch_dims=1)
        # Words are numbered again over the characters, because a token may be only a space.
        changes = tf.pad(
            tf.cast(words_begun[:, 1:] != words_begun[:, :-1], tf.int32), [[0, 0], [1, 0]]
        )
        word = tf.cumsum(changes, axis=1) + max_words * tf.range(rows)[:, None]
        word = tf.where(characters == 0, -1, word)

        positions = tf.zeros_like(word) + tf.range(tf.shape(word)[1])
        word_starts = tf.math.unsorted_segment_min(positions, word, rows * max_words)
        keys = derive(characters, positions - tf.gather(word_starts, tf.maximum(word, 0)))
        hashes = tf.math.unsorted_segment_sum(tf.bitcast(keys, tf.int32), word, rows * max_words)
        return tf.reshape(hashes, (rows, max_words))

    def _spelt(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each row's code points, and the position of the token that each comes from."""
        rows, length = tf.unstack(tf.shape(ids))
        max_characters = length * min(int(self._sizes.max()), MAX_CHARACTERS_PER_POSITION)
        positions = tf.broadcast_to(tf.range(max_characters), (rows, max_characters))
        ends = tf.cumsum(tf.gather(self._sizes, ids), axis=1)
        token = tf.minimum(tf.searchsorted(ends, positions, side="right"), length - 1)
        shift = tf.gather(tf.gather(self._ends, ids) - ends, token, batch_dims=1)
        real = positions < ends[:, -1:]
        return tf.where(
            real, tf.gather(self._codes, tf.where(real, positions + shift, 0)), 0
        ), token
