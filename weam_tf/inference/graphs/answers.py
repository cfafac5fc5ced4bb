"""How a SavedModel answers texts: by the normalizer, the lexicon, and then the search.

`Answerer.stream` and `answering.phrases` do the same in Python, and a property test compares them.
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from weam_tf.answering.phrases import MAX_WORDS, rank_pairs
from weam_tf.data.tokenizers import tags
from weam_tf.data.tokenizers.tokenizer import clean
from weam_tf.decoding.records import BANNED, possible
from weam_tf.inference.graphs.lexicon_table import LexiconTable
from weam_tf.inference.graphs.normalizer import NormalizerTables
from weam_tf.inference.graphs.text_graphs import Graphs, Tensors, with_tags
from weam_tf.ops import arrays
from weam_tf.settings.search import SearchOptions


class Answers(NamedTuple):
    """The answers to a batch. The first four tensors are `(batch, n_best)`, the rest `(batch,)`."""

    text: tf.Tensor
    score: tf.Tensor
    log_probability: tf.Tensor
    finished: tf.Tensor
    truncated: tf.Tensor
    unknown: tf.Tensor
    from_lexicon: tf.Tensor
    unreadable: tf.Tensor


@dataclasses.dataclass(frozen=True)
class AnswerGraphs:
    """Answers and scores texts.

    Attributes:
        search: `Graphs.search_texts`, from texts and options, with a SavedModel's other arguments.
    """

    graphs: Graphs
    search: Callable[[tf.Tensor, SearchOptions], Tensors]
    lexicon: LexiconTable | None
    normalizer: NormalizerTables | None

    def answer(self, sources: tf.Tensor, options: SearchOptions) -> Answers:
        """Answer a batch of texts, word by word if the model was trained without spaces."""
        sources = tf.strings.unicode_transcode(sources, "UTF-8", "UTF-8")
        if self.normalizer is None or self.normalizer.rules.knows_spaces:
            answers = self._answer_whole(sources, options)
        else:
            answers = self._answer_by_word(self._words(sources, self.normalizer), options)
        answers = _without(answers, answers.unreadable[:, None])
        return answers._replace(
            truncated=answers.truncated & ~answers.unreadable,
            from_lexicon=answers.from_lexicon & ~answers.unreadable,
        )

    def score(self, sources: tf.Tensor, targets: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        """Return `Graphs.score_texts`, and how many tokens of each source were guessed at."""
        sources = tf.strings.unicode_transcode(sources, "UTF-8", "UTF-8")
        sources, is_readable, unknown = self._read(sources)
        return self.graphs.score_texts(sources, targets), tf.where(is_readable, unknown, 0)

    def _answer_whole(self, sources: tf.Tensor, options: SearchOptions) -> Answers:
        """Answer each source as one input of the lexicon or the model."""
        rewritten, is_readable, unknown = self._read(sources)
        listed = tf.zeros_like(is_readable)
        if self.lexicon is not None:
            listed, texts, scores = self.lexicon.look_up(sources, options.n_best)
        # An empty source takes no steps.
        found = self.search(tf.where(is_readable & ~listed, rewritten, ""), options)
        ranked = [found[name] for name in ("text", "scores", "log_probabilities", "finished")]
        if self.lexicon is not None:
            own = zip((texts, scores, scores, texts != ""), ranked, strict=True)
            ranked = [tf.where(listed[:, None], x, other) for x, other in own]
        unknown = tf.where(listed, 0, unknown) + arrays.count(found["unknown"])
        text, score, log_probability, finished = ranked
        unreadable = ~is_readable & ~listed
        return Answers(
            text, score, log_probability, finished, found["truncated"], unknown, listed, unreadable
        )

    def _read(self, sources: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        if self.normalizer is None:
            return sources, tf.ones_like(sources, tf.bool), tf.zeros_like(sources, tf.int32)
        texts, suffixes = self._texts_and_tags(sources)
        texts, is_readable, unknown = self.normalizer.read(texts)
        return texts + suffixes, is_readable, tf.minimum(unknown, self.graphs.max_source_length)

    def _texts_and_tags(self, sources: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Split the sources into texts and tags, with the tab. A source without tags is refused."""
        if not self.graphs.source.tagged:
            return sources, tf.zeros_like(sources)
        texts, listed = tags.parted(with_tags(*tags.parted(sources)))
        return texts, "\t" + listed

    def _words(self, sources: tf.Tensor, normalizer: NormalizerTables) -> tf.RaggedTensor:
        """Return at least one input for each source: its words with its tags, or else itself."""
        texts, suffixes = self._texts_and_tags(sources)

        def tagged(words: tf.RaggedTensor) -> tf.Tensor:
            return words.values + tf.gather(suffixes, words.value_rowids())

        is_whole = normalizer.is_plain(clean(texts))
        if (lexicon := self.lexicon) is None:
            words = normalizer.words(texts)
        else:
            words = normalizer.words(texts, lambda chunks: lexicon.lists(tagged(chunks)))
            is_whole |= lexicon.lists(sources)
        words = words[:, : MAX_WORDS + 1]
        is_whole |= words.row_lengths() == 0
        is_kept = words.with_values(~tf.gather(is_whole, words.value_rowids()))
        whole = tf.RaggedTensor.from_row_lengths(sources[is_whole], tf.cast(is_whole, tf.int64))
        split = tf.ragged.boolean_mask(words.with_values(tagged(words)), is_kept)
        return tf.concat([whole, split], axis=1)

    def _answer_by_word(self, words: tf.RaggedTensor, options: SearchOptions) -> Answers:
        """Search every line's first word, then every second one, so that the batch never grows."""
        counts, padded = words.row_lengths(), words.to_tensor("")[:, :MAX_WORDS]
        slots = tf.zeros([tf.shape(padded)[0], options.n_best])
        no = tf.zeros_like(counts, tf.bool)
        score = tf.where(tf.range(options.n_best) == 0, slots, BANNED)
        start = Answers(
            text=tf.zeros_like(slots, tf.string),
            score=score,
            log_probability=score,
            finished=possible(score),
            truncated=counts > MAX_WORDS,
            unknown=tf.zeros_like(counts, tf.int32),
            from_lexicon=~no,
            unreadable=no,
        )

        def add_word(place: tf.Tensor, lines: Answers) -> tuple[tf.Tensor, Answers]:
            word = self._answer_whole(padded[:, place], options)
            longer = _extended(lines, word, tf.where(place == 0, "", " "), options)
            has_word = tf.cast(place, counts.dtype) < counts

            def chosen(new: tf.Tensor, old: tf.Tensor) -> tf.Tensor:
                mask = has_word if old.shape.rank == 1 else has_word[:, None]
                return tf.ensure_shape(tf.where(mask, new, old), old.shape)

            return place + 1, tf.nest.map_structure(chosen, longer, lines)

        def has_more(place: tf.Tensor, _: Answers) -> tf.Tensor:
            return place < tf.shape(padded)[1]

        return tf.while_loop(has_more, add_word, (tf.constant(0), start), parallel_iterations=1)[1]


def _extended(
    lines: Answers, word: Answers, separator: tf.Tensor, options: SearchOptions
) -> Answers:
    """Return the best answers for the lines so far followed by one more word."""
    if options.sample:
        # A listed word may have fewer answers than there are samples. Its best one fills in.
        slots = tf.range(options.n_best)
        left, right = (tf.where(possible(x.score), slots, 0) for x in (lines, word))
    else:
        shape = [tf.shape(lines.score)[0], 1]
        left, right = (tf.tile(x[None], shape) for x in np.array(rank_pairs(options.n_best)).T)
    first, second = _at(lines, left), _at(word, right)
    joined = Answers(
        text=first.text + separator + second.text,
        score=first.score + second.score,
        log_probability=first.log_probability + second.log_probability,
        finished=first.finished & second.finished,
        truncated=lines.truncated | word.truncated,
        unknown=lines.unknown + word.unknown,
        from_lexicon=lines.from_lexicon & word.from_lexicon,
        unreadable=lines.unreadable | word.unreadable,
    )
    joined = _without(joined, ~possible(joined.score))
    if options.sample:
        return _without(joined, ~possible(lines.score) & ~possible(word.score))
    joined = _at(joined, tf.math.top_k(joined.score, tf.shape(joined.score)[1]).indices)
    places = tf.range(tf.shape(joined.text)[1])
    repeats = (joined.text[:, :, None] == joined.text[:, None]) & (places[:, None] > places)
    joined = _without(joined, tf.reduce_any(repeats, axis=-1))
    return _at(joined, tf.math.top_k(joined.score, options.n_best).indices)


def _at(answers: Answers, places: tf.Tensor) -> Answers:
    """Return the hypotheses at `places`, which is `(batch, count)`."""
    return tf.nest.map_structure(
        lambda x: tf.gather(x, places, batch_dims=1) if x.shape.rank > 1 else x, answers
    )


def _without(answers: Answers, is_missing: tf.Tensor) -> Answers:
    """Empty the hypotheses where `is_missing` holds."""
    return answers._replace(
        text=tf.where(is_missing, "", answers.text),
        score=tf.where(is_missing, BANNED, answers.score),
        log_probability=tf.where(is_missing, BANNED, answers.log_probability),
        finished=answers.finished & ~is_missing,
    )
