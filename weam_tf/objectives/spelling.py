"""From ids to the characters and the words that they spell, inside the compiled step."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from weam_tf.base.ids import END, PAD, SPARE_IDS, UNKNOWN
from weam_tf.ops.random_bits import derive

# Shapes are fixed, so a row is cut after this many characters for each of its positions.
CHARACTERS_A_POSITION = 10
PAST_UNICODE = 0x110000


class Spelling:
    """`spellings` are those of `Tokenizer.spellings`. Each spare id is a character of its own."""

    def __init__(self, spellings: Sequence[str]) -> None:
        codes = [[ord(x) for x in "".join(text.split())] for text in spellings]
        codes[PAD], codes[END], codes[UNKNOWN] = [], [], [PAST_UNICODE]
        codes += [[PAST_UNICODE + 1 + spare] for spare in range(SPARE_IDS)]
        opening = [text.startswith(" ") for text in spellings]
        self._opens_word = np.array(opening + [opening[UNKNOWN]] * SPARE_IDS, np.int32)
        self._sizes = np.array(list(map(len, codes)), np.int32)
        self._ends = np.cumsum(self._sizes, dtype=np.int32)
        self._codes = np.array([code for token in codes for code in token], np.int32)

    def characters(self, ids: tf.Tensor) -> tf.Tensor:
        """The code points of each row, without spaces, and padded with zeros."""
        return self._spelt(ids)[0]

    def words(self, ids: tf.Tensor) -> tf.Tensor:
        """A hash of each word, however it was cut into pieces, and padded with zeros."""
        characters, token = self._spelt(ids)
        rows, most = tf.unstack(tf.shape(ids))
        opened = tf.gather(tf.cumsum(tf.gather(self._opens_word, ids), 1), token, batch_dims=1)
        # Counted again over the characters, since a token may be a space and no more.
        changes = tf.pad(tf.cast(opened[:, 1:] != opened[:, :-1], tf.int32), [[0, 0], [1, 0]])
        word = tf.cumsum(changes, axis=1) + most * tf.range(rows)[:, None]
        word = tf.where(characters == 0, -1, word)

        places = tf.zeros_like(word) + tf.range(tf.shape(word)[1])
        firsts = tf.math.unsorted_segment_min(places, word, rows * most)
        keys = derive(characters, places - tf.gather(firsts, tf.maximum(word, 0)))
        hashes = tf.math.unsorted_segment_sum(tf.bitcast(keys, tf.int32), word, rows * most)
        return tf.reshape(hashes, (rows, most))

    def _spelt(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each character, and the position of the token that it comes from."""
        rows, length = tf.unstack(tf.shape(ids))
        room = length * min(int(self._sizes.max()), CHARACTERS_A_POSITION)
        places = tf.broadcast_to(tf.range(room), (rows, room))
        ends = tf.cumsum(tf.gather(self._sizes, ids), axis=1)
        token = tf.minimum(tf.searchsorted(ends, places, side="right"), length - 1)
        shift = tf.gather(tf.gather(self._ends, ids) - ends, token, batch_dims=1)
        real = places < ends[:, -1:]
        return tf.where(real, tf.gather(self._codes, tf.where(real, places + shift, 0)), 0), token
