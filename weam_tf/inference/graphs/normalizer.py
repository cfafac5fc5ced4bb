"""A word model's `Normalizer` in TensorFlow operations, for a SavedModel.

The rules stay in `answering.normalizer`. They are applied here as lookup tables and patterns.
"""

import functools
import sys
from collections.abc import Callable, Mapping

import tensorflow as tf
import tensorflow_text

from weam_tf.answering.normalizer import APOSTROPHES, HYPHENS, INVISIBLE, Normalizer
from weam_tf.data.tokenizers.case import folded
from weam_tf.data.tokenizers.tokenizer import clean, replace_each
from weam_tf.text.cleaning import compiled
from weam_tf.text.splitting import IN_STRAIGHT_QUOTES

# What a table gives for a key that it lacks. No character is replaced by a control character.
ABSENT = "\x01"
# The only characters that can be rewritten as others, apart from apostrophes and hyphens.
REWRITABLE = rf"[\pM\p{{Cased}}\P{{Decomposition_Type=None}}]|{INVISIBLE}"


class NormalizerTables(tf.Module):
    """A `Normalizer` for batches of texts. Each method matches the `Normalizer`'s of that name."""

    def __init__(self, rules: Normalizer) -> None:
        super().__init__()
        self.rules = rules
        characters = [*_rewritable_characters(), *APOSTROPHES, *HYPHENS]
        equivalents = {x: rules.equivalent(x) for x in characters}
        nearest = {x: rules.nearest(x) for x in [*characters, *rules.tokens]}
        self.equivalents = _table({x: y for x, y in equivalents.items() if x != y})
        self.nearest = _table({x: y for x, y in nearest.items() if y is not None})

    def is_plain(self, cleaned: tf.Tensor) -> tf.Tensor:
        pieces = self._pieces(cleaned)
        is_known = self.nearest.lookup(pieces.values) == pieces.values
        is_plain = tf.reduce_all(pieces.with_values(is_known), axis=1)
        if self.rules.strips_quotes:
            is_plain &= replace_each(cleaned, (IN_STRAIGHT_QUOTES, "")) == cleaned
        return is_plain

    def standardized(self, texts: tf.Tensor) -> tf.Tensor:
        characters = tf.strings.unicode_split(tensorflow_text.normalize_utf8(texts, "NFC"), "UTF-8")
        found = self.equivalents.lookup(characters.values)
        replaced = characters.with_values(tf.where(found == ABSENT, characters.values, found))
        return clean(tf.strings.reduce_join(replaced, axis=1))

    def stripped(self, texts: tf.Tensor) -> tf.Tensor:
        return replace_each(self._unquoted(texts), (self.rules.edges, ""))

    def words(
        self, texts: tf.Tensor, is_listed: Callable[[tf.RaggedTensor], tf.Tensor] | None = None
    ) -> tf.RaggedTensor:
        """Return each text's words. `is_listed` maps the chunks between spaces to a flat mask."""
        chunks = tf.strings.split(self._unquoted(texts))
        listed = is_listed(chunks) if is_listed else tf.zeros_like(chunks.values, tf.bool)
        broken = replace_each(chunks.values, (self.rules.breaks, " "))
        words = tf.strings.split(tf.where(listed, chunks.values, broken))
        if not self.rules.knows_spaces:
            is_kept = tf.gather(listed, words.value_rowids()) | ~self._only_marks(words.values)
            words = tf.ragged.boolean_mask(words, words.with_values(is_kept))
        return chunks.with_values(words).merge_dims(1, 2)

    def read(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return the new texts, whether each can be read, and their counts of unknown tokens."""
        cleaned, words = clean(texts), self.words(texts)
        joined = tf.strings.reduce_join(words, axis=1, separator=" " * self.rules.knows_spaces)
        is_known, has_no_word = self.is_plain(cleaned), self._only_marks(joined)
        pieces = self._pieces(tf.where(is_known | has_no_word, cleaned, joined))
        nearest = pieces.with_values(self.nearest.lookup(pieces.values))
        unknown = pieces.with_values(tf.cast(nearest.values != pieces.values, tf.int32))
        rewritten = tf.strings.reduce_join(nearest, axis=1, separator=" " * self.rules.by_symbol)
        is_whole = tf.reduce_all(nearest != ABSENT, axis=1) & ~self._only_marks(rewritten)
        is_readable = is_known | (is_whole & ~has_no_word)
        texts = tf.where(is_known | ~is_readable, texts, rewritten)
        return texts, is_readable, tf.reduce_sum(unknown, axis=1)

    def _unquoted(self, texts: tf.Tensor) -> tf.Tensor:
        return self.standardized(replace_each(texts, *self.rules.quotes))

    def _only_marks(self, texts: tf.Tensor) -> tf.Tensor:
        return tf.strings.regex_full_match(texts, self.rules.only_marks)

    def _pieces(self, texts: tf.Tensor) -> tf.RaggedTensor:
        texts = folded(texts, self.rules.case, self.rules.turkic) if self.rules.case else texts
        if self.rules.by_symbol:
            return tf.strings.split(texts)
        return tf.strings.unicode_split(texts, "UTF-8")


@functools.cache
def _rewritable_characters() -> list[str]:
    return compiled(REWRITABLE).findall("".join(map(chr, range(sys.maxunicode + 1))))


def _table(entries: Mapping[str, str]) -> tf.lookup.StaticHashTable:
    initializer = tf.lookup.KeyValueTensorInitializer(list(entries), list(entries.values()))
    return tf.lookup.StaticHashTable(initializer, ABSENT)
