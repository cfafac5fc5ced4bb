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


class LexiconTable(tf.Module):
    """Each source's answers lie in a row, and the first place holds no answer."""

    def __init__(self, lexicon: Lexicon, source: Tokenizer) -> None:
        super().__init__()
        self._reading = source.case, source.turkic, source.tagged
        answers = [("", 1.0), *(each for listed in lexicon.answers.values() for each in listed)]
        self._texts = tf.constant([text for text, _ in answers])
        self._scores = tf.constant([BANNED, *(math.log(share) for _, share in answers[1:])])
        self._ends = tf.constant(np.cumsum([1, 0, *map(len, lexicon.answers.values())]), tf.int32)
        rows = tf.range(1, len(lexicon.answers) + 1)
        table = tf.lookup.KeyValueTensorInitializer(list(lexicon.answers), rows)
        self.rows = tf.lookup.StaticHashTable(table, 0)

    def look_up(self, sources: tf.Tensor, most: int) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Whether each is listed; and its answers and their log-probabilities, `(batch, most)`."""
        exact, *others = map(self.rows.lookup, self._keys(sources))
        rows = tf.where(exact > 0, exact, others[0]) if others else exact
        places = tf.gather(self._ends, rows)[:, None] + tf.range(most)
        places = tf.where(places < tf.gather(self._ends, rows + 1)[:, None], places, 0)
        return rows > 0, tf.gather(self._texts, places), tf.gather(self._scores, places)

    def _keys(self, sources: tf.Tensor) -> list[tf.Tensor]:
        case, turkic, tagged = self._reading
        sources = tf.strings.unicode_transcode(sources, "UTF-8", "UTF-8")
        texts, listed = tags.parted(sources) if tagged else (sources, None)
        forms = [clean(texts), folded(clean(texts), case, turkic)] if case else [clean(texts)]
        if listed is None:
            return forms
        names = tags.names_in_fixed_order(tags.tag_tokens(clean(listed)))
        return [form + "\t" + names for form in forms]
