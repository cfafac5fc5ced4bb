"""A lexicon in TensorFlow operations, for a SavedModel."""

import math

import numpy as np
import tensorflow as tf

from weam_tf.answering.lexicon import Lexicon
from weam_tf.data import Tokenizer
from weam_tf.data.tokenizers import tags
from weam_tf.data.tokenizers.case import folded
from weam_tf.data.tokenizers.tokenizer import clean
from weam_tf.decoding.records import BANNED
from weam_tf.inference.graphs.normalizer import NormalizerTables


class LexiconTable(tf.Module):
    """Finds sources as `Lexicon` does.

    Each source's answers are a row of one flat list. Row 0, of the unlisted sources, is empty.
    """

    def __init__(
        self, lexicon: Lexicon, source: Tokenizer, normalizer: NormalizerTables | None
    ) -> None:
        super().__init__()
        self._reading, self._normalizer = (source.case, source.turkic, source.tagged), normalizer
        entries = {**lexicon.aliases, **lexicon.answers}
        answers = [("", 1.0), *(each for listed in entries.values() for each in listed)]
        self._texts = tf.constant([text for text, _ in answers])
        self._scores = tf.constant([BANNED, *(math.log(share) for _, share in answers[1:])])
        self._ends = tf.constant(np.cumsum([1, 0, *map(len, entries.values())]), tf.int32)
        table = tf.lookup.KeyValueTensorInitializer(list(entries), tf.range(1, len(entries) + 1))
        self.rows = tf.lookup.StaticHashTable(table, 0)

    def lists(self, sources: tf.Tensor) -> tf.Tensor:
        """Return whether each source is listed."""
        return self._rows_of(sources) > 0

    def look_up(self, sources: tf.Tensor, most: int) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return whether each source is listed, and then its answers and their log-probabilities.

        The last two tensors are `(batch, most)`.
        """
        rows = self._rows_of(sources)
        places = tf.gather(self._ends, rows)[:, None] + tf.range(most)
        places = tf.where(places < tf.gather(self._ends, rows + 1)[:, None], places, 0)
        return rows > 0, tf.gather(self._texts, places), tf.gather(self._scores, places)

    def _rows_of(self, sources: tf.Tensor) -> tf.Tensor:
        rows, *others = map(self.rows.lookup, self._keys(sources))
        for other in others:
            rows = tf.where(rows > 0, rows, other)
        return rows

    def _keys(self, sources: tf.Tensor) -> list[tf.Tensor]:
        """Return the keys to try for the sources, the most exact first."""
        case, turkic, tagged = self._reading
        texts, listed = tags.parted(sources) if tagged else (sources, None)
        forms = [clean(texts)]
        if self._normalizer is not None:
            forms += [self._normalizer.standardized(texts), self._normalizer.stripped(texts)]
        if case:
            forms = [x for form in forms for x in (form, folded(form, "lower", turkic))]
        if listed is None:
            return forms
        names = tags.names_in_fixed_order(tags.tag_tokens(clean(listed)))
        return [form + "\t" + names for form in forms]
