import abc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.notices import Notices
from weam_tf.answering.results import Hypothesis, Score
from weam_tf.answering.windows import Batched, aligned, map_rows
from weam_tf.base.errors import InputError
from weam_tf.decoding.budget import Sizes
from weam_tf.decoding.records import Hypotheses
from weam_tf.settings.search import SearchOptions
from weam_tf.text.layout import Layout
from weam_tf.text.tags import with_tags_checked

BATCH_SIZE = 64


class Answerer(abc.ABC):
    """Text in, text out. A subclass computes a batch, by TensorFlow or by ONNX Runtime."""

    source: Any
    target: Any
    max_source_length: int
    attends: bool
    lexicon: Lexicon | None = None
    # Of the files that it was trained on.
    layout = Layout()
    # The search's, unless a call gives others.
    options: Mapping[str, Any] = {}

    def generate(self, texts: Iterable[str], **options: Any) -> list[str]:
        """The best output for each text. It takes the options of `search`."""
        return [found[0].text if found else "" for found in self.stream(texts, **options)]

    def search(self, texts: Iterable[str], **options: Any) -> list[list[Hypothesis]]:
        """Up to `n_best` hypotheses for each text, best first. It takes the options of `stream`."""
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
        **options: Any,
    ) -> Iterator[list[Hypothesis]]:
        """`search`, lazily and in bounded memory.

        Args:
            prefixes: For each text, the words that its output must start with.
            attention: Give each hypothesis its weights, `(tokens, source tokens)`.
            input_noise: Deviation of Gaussian noise on the decoder's inputs, to test robustness.
            batch_size: The most texts searched at once. A wide beam or vocabulary makes it fewer.
            window: Texts read ahead, to be sorted by length. 1 answers each before the next.
            warn: Log the lines that hold something unknown, or that were cut.
            **options: `beam_size`, `sample` and the others in docs/search.md.
        """
        chosen = self.search_options(options)
        columns = [texts] if prefixes is None else [texts, prefixes]
        search = self._searching(chosen, len(columns), attention, input_noise)
        if self.lexicon:
            search = self.lexicon.before(search, chosen.n_best)
        most = min(batch_size, self._sizes().searches_within_budget(chosen.slots))
        draws = chosen.sample or chosen.sample_latent or input_noise is not None
        results = self._each_row(search, columns, most, window, draws)
        return self._notices(columns).of_searches(results) if warn else results

    def score(
        self,
        sources: Iterable[str],
        targets: Iterable[str],
        batch_size: int = BATCH_SIZE,
        *,
        warn: bool = True,
    ) -> list[Score]:
        """The log-probability of each target given its source, end token included."""
        scores = self._each_row(self._scoring(), columns := [sources, targets], batch_size)
        return list(self._notices(columns).of_scores(scores) if warn else scores)

    def search_options(self, given: Mapping[str, Any]) -> SearchOptions:
        usual = dict(self.options)
        if isinstance(beam := given.get("beam_size"), int) and "n_best" in usual:
            usual["n_best"] = max(min(usual["n_best"], beam), 1)
        return SearchOptions.from_mapping({**usual, **given})

    @abc.abstractmethod
    def search_ids(self, source: np.ndarray, options: SearchOptions) -> Hypotheses:
        """One batch, from padded ids to arrays."""

    @abc.abstractmethod
    def _searching(
        self, options: SearchOptions, columns: int, attention: bool, noise: float | None
    ) -> Batched:
        """Gives hypotheses. The second of the `columns` holds prefixes."""

    @abc.abstractmethod
    def _scoring(self) -> Batched: ...

    @abc.abstractmethod
    def _sizes(self) -> Sizes: ...

    def _notices(self, columns: Sequence[Iterable[str]]) -> Notices:
        return Notices(self.source, self.max_source_length, has_targets=len(columns) > 1)

    def _each_row(
        self,
        function: Batched,
        columns: Sequence[Iterable[str]],
        batch_size: int,
        window: int | None = None,
        draws: bool = False,
    ) -> Iterator[Any]:
        if any(isinstance(column, str) for column in columns):
            raise InputError("Expected a list of texts, not one string.")
        if self.source.tagged:
            columns = [with_tags_checked(columns[0], "Line"), *columns[1:]]
        return map_rows(function, aligned(columns), batch_size, window, draws)
