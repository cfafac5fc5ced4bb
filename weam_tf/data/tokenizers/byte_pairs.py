"""Byte-level byte-pair encoding, as BART has it, in operations that TF Serving links."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import tensorflow as tf
import tensorflow_text

from weam_tf.base.errors import InputError
from weam_tf.text.splitting import BYTE_WORD, CONTINUING_BYTES, MAX_BYTE_WORD_LENGTH, byte_letters

# The rank of a pair of tokens that has no merge. It is worse than every real rank.
NO_MERGE = 2**31 - 1


class BytePairs:
    """The byte-pair scheme of a `PretrainedTokenizer`.

    With no `merges`, the scheme spells a text in bytes, as ByT5 does.

    Args:
        tokens: The tokens in the order of their ids, written in `byte_letters`.
        merges: The merges in order of priority, each as two tokens with a space between.
        controls: The ids of the tokens that stand for no text.
    """

    continuing = CONTINUING_BYTES

    def __init__(self, tokens: Sequence[str], merges: Sequence[str], controls: list[int]) -> None:
        self.tokens, self._merges, self._controls = list(tokens), list(merges), controls
        ids = {token: id for id, token in enumerate(tokens)}
        try:
            self._of_bytes = tf.constant([ids[letter] for letter in byte_letters()], tf.int64)
            pairs = [[ids[part] for part in merge.split(" ")] for merge in merges]
            self._merged = tf.constant([ids[x.replace(" ", "")] for x in merges], tf.int64)
        except KeyError as error:
            raise InputError(f"The vocabulary lacks the token {error}.") from None
        # A table cannot be empty, and takes a key only once.
        ranks = {left * len(tokens) + right: rank for rank, (left, right) in enumerate(pairs)}
        keys, values = zip((-1, NO_MERGE), *ranks.items(), strict=True)
        table = tf.lookup.KeyValueTensorInitializer(keys, values, tf.int64, tf.int64)
        self.resource = tf.lookup.StaticHashTable(table, NO_MERGE)
        self._tokens = tf.constant(self.tokens)

    def spellings(self) -> list[bytes]:
        """Return the bytes of text that each token stands for."""
        byte_of = {letter: bytes([byte]) for byte, letter in enumerate(byte_letters())}
        texts = [b"".join(byte_of.get(x) or x.encode() for x in token) for token in self.tokens]
        for id in self._controls:
            texts[id] = b""
        return texts

    def split(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        """Return the tokens of each cleaned text, with shape `(batch, None)`."""
        words = tensorflow_text.regex_split(cleaned, BYTE_WORD, BYTE_WORD)
        distinct, places = tf.unique(words.flat_values)
        spelled = tf.strings.bytes_split(distinct)
        codes = tf.cast(tf.reshape(tf.io.decode_raw(spelled.values, tf.uint8), [-1]), tf.int32)
        ids = spelled.with_values(tf.gather(self._of_bytes, codes))
        ids = tf.gather(self._joined(ids) if self._merges else ids, places)
        splits = tf.gather(ids.row_splits, words.row_splits)
        return tf.RaggedTensor.from_row_splits(
            tf.gather(self._tokens, ids.values), splits, validate=False
        )

    def _joined(self, words: tf.RaggedTensor) -> tf.RaggedTensor:
        """Apply the merges to the byte ids of each word.

        In each iteration, every word merges its pair with the best rank. The leftmost wins a tie.
        """
        size, rows = tf.size(words.values, tf.int64), words.value_rowids()
        places = tf.range(size) - tf.gather(words.row_starts(), rows)
        parts = tf.cumsum(tf.cast(places % MAX_BYTE_WORD_LENGTH == 0, tf.int64)) - 1

        def turn(_: tf.Tensor, ids: tf.Tensor, parts: tf.Tensor, rows: tf.Tensor) -> list[Any]:
            ranks = self.resource.lookup(ids * len(self.tokens) + tf.roll(ids, -1, 0))
            has_next = parts == tf.concat([parts, [-1]], 0)[1:]
            order = tf.where(has_next, ranks, NO_MERGE) * size + tf.range(tf.size(ids, tf.int64))
            firsts = tf.gather(tf.math.unsorted_segment_min(order, parts, size), parts)
            joins = (order == firsts) & (order < NO_MERGE * size)
            ids = tf.where(joins, tf.gather(self._merged, tf.where(joins, ranks, 0)), ids)
            stays = ~tf.roll(joins, 1, 0)
            return [tf.reduce_any(joins), *(x[stays] for x in (ids, parts, rows))]

        first = [size > 0, words.values, parts, rows]
        shapes = [tf.TensorShape([]), *[tf.TensorShape([None])] * 3]
        _, ids, _, rows = tf.while_loop(lambda joined, *_: joined, turn, first, shapes)
        return tf.RaggedTensor.from_value_rowids(ids, rows, words.nrows(), validate=False)

    def characters_of(self, texts: Iterable[str]) -> list[str]:
        """Return the characters that need their own token: none, since bytes spell anything."""
        return []

    def with_tokens(self, tokens: list[str]) -> Self:
        """Return a copy with `tokens` appended to the vocabulary."""
        return type(self)(self.tokens + tokens, self._merges, self._controls)

    def get_config(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "merges": self._merges, "controls": self._controls}
