"""`Answerer`, the base class that gives `TextModel` and an ONNX export their text interface."""

import abc
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.lexicon_direction import check_direction
from weam_tf.answering.normalizer import Normalizer
from weam_tf.answering.notices import Notices
from weam_tf.answering.phrases import (
    Line,
    Phrases,
    normalized_scoring,
    normalized_search,
    split_phrase,
    split_running_text,
)
from weam_tf.answering.results import Hypothesis, Score
from weam_tf.answering.running_text import WordSplitter
from weam_tf.answering.windows import Batched, Row, aligned, map_rows
from weam_tf.answering.word_models import CHARACTER_KINDS, is_word_model
from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.decoding.budget import Sizes
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.decoding.records import Hypotheses
from weam_tf.settings.search import RunningTextOptions, SearchOptions
from weam_tf.text.layout import Layout
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import with_tags_checked

BATCH_SIZE = 64


class Answerer(abc.ABC):
    """Text in, text out. A subclass computes a batch, by TensorFlow or by ONNX Runtime."""

    source: Any
    target: Any
    max_source_length: int
    attends: bool
    copies: bool
    length_prior: LengthPrior | None
    lexicon: Lexicon | None = None
    # How the files of training pairs were laid out.
    layout = Layout()
    # The default search options, which a call may override.
    options: Mapping[str, Any] = {}
    # Whether a word model rewrites unknown characters. Validation turns this off for a run that
    # release 0.3.0 began, so that its new scores compare with its stored best one.
    normalizes = True

    @property
    def normalizer(self) -> Normalizer | None:
        """The rules for unknown characters, which a word model has unless it can copy them."""
        has_one = self.normalizes and not self.copies and self.is_word_model()
        return self._source_normalizer if has_one else None

    def is_word_model(self) -> bool:
        """Return whether the model reads or writes short texts letter by letter."""
        return is_word_model(self.source, self.target, self.length_prior)

    def lexicon_of(self, listed: PathLike | Pairs) -> Lexicon:
        """Build a lexicon for this model from pairs, or from a file of pairs."""
        pairs = self.layout.pairs_of(listed, self.source.tagged, self.source.vocabulary)
        lexicon = Lexicon.of(pairs, self.source, self.normalizer)
        if self.layout.read_target_first(pairs) and self.is_word_model():
            check_direction(pairs, functools.partial(self.generate, warn=False))
        return lexicon

    def word_splitter(self) -> WordSplitter:
        """Return what finds the words of running text for this model and its lexicon."""
        if not self.is_word_model() or self.source.kind not in CHARACTER_KINDS:
            raise InputError(
                "Only a model that reads single words letter by letter can answer running text "
                "word by word. This one was trained on sentences, or on symbols between spaces."
            )
        return WordSplitter(self._source_normalizer, self.lexicon)

    def generate(self, texts: Iterable[str], **options: Any) -> list[str]:
        """Return the best output for each text. The options are those of `search`."""
        return [found[0].text if found else "" for found in self.stream(texts, **options)]

    def search(self, texts: Iterable[str], **options: Any) -> list[list[Hypothesis]]:
        """Return up to `n_best` hypotheses for each text, best first. See `stream` for options."""
        return list(self.stream(texts, **options))

    def stream(
        self,
        texts: Iterable[str],
        *,
        prefixes: Iterable[str] | None = None,
        attention: bool = False,
        input_noise: float | None = None,
        batch_size: int = BATCH_SIZE,
        window: int | None = None,
        warn: bool = True,
        word_separator: str | None = None,
        preserve_punctuation: bool = False,
        **options: Any,
    ) -> Iterator[list[Hypothesis]]:
        """Yield the results of `search` one by one, in bounded memory.

        Args:
            prefixes: For each text, the words that its output must start with.
            attention: Give each hypothesis its weights, `(tokens, source tokens)`.
            input_noise: Deviation of Gaussian noise on the decoder's inputs, to test robustness.
            batch_size: The most texts searched at once. A wide beam or vocabulary makes it fewer.
            window: Texts read ahead, to be sorted by length. 1 answers each before the next.
            warn: Log the lines that hold something unknown, or that were cut.
            word_separator: Have a word model read running text, and put this between its words.
            preserve_punctuation: Have a word model read running text, and keep its punctuation.
            **options: `beam_size`, `sample` and the others in docs/search.md.
        """
        chosen = self.search_options(options)
        columns = [texts] if prefixes is None else [texts, prefixes]
        running_text = RunningTextOptions(word_separator, preserve_punctuation)
        if running_text.is_on and prefixes is not None:
            raise InputError("Running text is answered word by word, so it takes no prefixes.")
        split = self._splitting(running_text)
        search = self._searching(chosen, len(columns), attention, input_noise)
        if normalizer := self.normalizer:
            search = normalized_search(search, normalizer, self.max_source_length)
        if self.lexicon:
            search = self.lexicon.before(search, chosen.n_best)
        most = min(batch_size, self._sizes().searches_within_budget(chosen.slots))
        draws = chosen.sample or chosen.sample_latent or input_noise is not None
        notices = Notices(
            self.source, normalizer, self.max_source_length, len(columns) > 1, by_word=bool(split)
        )
        rows = self._rows(columns)
        if warn and not running_text.is_on:  # punctuation is no surprise in running text
            rows = notices.of_rows(rows)

        def search_rows(rows: Iterable[Row]) -> Iterator[list[Hypothesis]]:
            return map_rows(search, rows, most, window, draws)

        if split:
            phrases = Phrases(split, chosen, self.target.kind in CHARACTER_KINDS)
            results = phrases.answer(rows, search_rows)
        else:
            results = search_rows(rows)
        return notices.of_searches(results) if warn else results

    def score(
        self,
        sources: Iterable[str],
        targets: Iterable[str],
        batch_size: int = BATCH_SIZE,
        *,
        warn: bool = True,
    ) -> list[Score]:
        """Return the log-probability of each target given its source, end token included.

        `batch_size` and `warn` are as in `stream`.
        """
        score, rows = self._scoring(), self._rows([sources, targets])
        if normalizer := self.normalizer:
            score = normalized_scoring(score, normalizer, self.max_source_length)
        if not warn:
            return list(map_rows(score, rows, batch_size))
        notices = Notices(self.source, normalizer, self.max_source_length, has_targets=True)
        return list(notices.of_scores(map_rows(score, notices.of_rows(rows), batch_size)))

    def search_options(self, given: Mapping[str, Any]) -> SearchOptions:
        """Return the given options, with the model's defaults for the others."""
        usual = dict(self.options)
        if self.is_word_model():
            # A word's answers are ranked by probability, since that is shown beside them.
            usual.setdefault("length_rule", "none")
        if isinstance(beam := given.get("beam_size"), int) and "n_best" in usual:
            usual["n_best"] = max(min(usual["n_best"], beam), 1)
        return SearchOptions.from_mapping({**usual, **given})

    @abc.abstractmethod
    def search_ids(self, source: np.ndarray, options: SearchOptions) -> Hypotheses:
        """Search from one batch of padded source ids, and return the hypotheses as NumPy arrays."""

    @abc.abstractmethod
    def _searching(
        self, options: SearchOptions, columns: int, attention: bool, noise: float | None
    ) -> Batched:
        """Return the function that searches a batch. A second column of texts holds prefixes."""

    @abc.abstractmethod
    def _scoring(self) -> Batched:
        """Return the function that scores a batch of sources and targets."""

    @abc.abstractmethod
    def _sizes(self) -> Sizes:
        """Return how many numbers the network holds for one hypothesis."""

    def _splitting(self, running_text: RunningTextOptions) -> Callable[[Row], Line] | None:
        """Return the function that splits a row into words, or None if rows stay whole."""
        if running_text.is_on:
            return functools.partial(split_running_text, self.word_splitter(), running_text)
        if (normalizer := self.normalizer) and not normalizer.knows_spaces:
            return functools.partial(split_phrase, normalizer, self.lexicon)
        return None

    @functools.cached_property
    def _source_normalizer(self) -> Normalizer:
        return Normalizer(self.source)

    def _rows(self, columns: Sequence[Iterable[str]]) -> Iterator[Row]:
        """Check the columns of texts as they are read, and align them."""
        if any(isinstance(column, str) for column in columns):
            raise InputError("Expected a list of texts, not one string.")
        if self.source.tagged:
            columns = [with_tags_checked(columns[0], "Line"), *columns[1:]]
        return aligned(columns)
