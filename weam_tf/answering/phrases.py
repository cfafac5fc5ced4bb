"""Answering a word model's input word by word, and joining the answers of each line.

`inference.graphs.answers` does the same in a SavedModel, except for running text.
"""

import collections
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.normalizer import Normalizer, Reading
from weam_tf.answering.results import Hypothesis, Score
from weam_tf.answering.running_text import WordSplitter, punctuation_between
from weam_tf.answering.windows import Batched, Row
from weam_tf.settings.search import RunningTextOptions, SearchOptions
from weam_tf.text.cleaning import clean

# The words of one line that are answered. A longer line is cut, and marked as truncated.
MAX_WORDS = 100

Found = list[Hypothesis]


def normalized_search(search: Batched, normalizer: Normalizer, limit: int) -> Batched:
    """Wrap `search` so that it is given only known characters.

    Args:
        limit: The most tokens of a source, which also bounds those that are listed as unknown.
    """

    def normalized(numbers: Sequence[int], sources: Sequence[str], *rest: Sequence[str]) -> list:
        readings = [_read(normalizer, source) for source in sources]
        results = [
            [Hypothesis.unread(x.unknown[:limit])] if x.text is None else [] for x in readings
        ]
        if places := [place for place, found in enumerate(results) if not found]:
            columns = (numbers, [reading.text for reading in readings], *rest)
            searched = search(*([column[i] for i in places] for column in columns))
            for place, found in zip(places, searched, strict=True):
                results[place] = _with_unknown(found, readings[place].unknown[:limit])
        return results

    return normalized


def normalized_scoring(score: Batched, normalizer: Normalizer, limit: int) -> Batched:
    """Wrap `score` likewise. A source that cannot be read is scored with its unknown tokens."""

    def normalized(numbers: Sequence[int], sources: Sequence[str], targets: Sequence[str]) -> list:
        readings = [_read(normalizer, source) for source in sources]
        texts = [x.text or source for x, source in zip(readings, sources, strict=True)]
        return [
            _with_unknown([result], reading.unknown[:limit])[0] if reading.text else result
            for reading, result in zip(readings, score(numbers, texts, targets), strict=True)
        ]

    return normalized


def _read(normalizer: Normalizer, source: str) -> Reading:
    text, tags = _text_and_tags(normalizer, source)
    reading = normalizer.read(text)
    return reading if reading.text is None else Reading(reading.text + tags, reading.unknown)


def _text_and_tags(normalizer: Normalizer, source: str) -> tuple[str, str]:
    """Split a source into its text and its tags, which keep the tab before them."""
    text, tab, tags = source.partition("\t") if normalizer.tagged else (source, "", "")
    return text, tab + tags


def _with_unknown(results: Sequence[Hypothesis | Score], unknown: list[str]) -> list:
    if not unknown:
        return list(results)
    return [dataclasses.replace(x, unknown=[*x.unknown, *unknown]) for x in results]


class Line(NamedTuple):
    """A line that is split into words.

    Attributes:
        rows: A row for each word that is answered.
        gaps: What the output has before, between and after the words' answers.
        truncated: Whether the line had more than `MAX_WORDS` words.
    """

    rows: list[Row]
    gaps: list[str]
    truncated: bool = False


def split_phrase(normalizer: Normalizer, lexicon: Lexicon | None, row: Row) -> Line:
    """Split a row for a model that never saw a space. A row that it can read stays whole."""
    source, *prefix = row
    text, tags = _text_and_tags(normalizer, source)

    def is_listed(word: str) -> bool:
        return bool(lexicon and lexicon.look_up(word + tags))

    # A prefix may reach into any word's answer, so its line cannot be split.
    if normalizer.is_plain(clean(text)) or any(map(clean, prefix)) or is_listed(text):
        return Line([row], ["", ""])
    words = list(itertools.islice(normalizer.words(text, is_listed), MAX_WORDS + 1))
    rows = [(word + tags, *prefix) for word in words[:MAX_WORDS]] or [row]
    return Line(rows, _spaces_between(len(rows)), len(words) > MAX_WORDS)


def split_running_text(splitter: WordSplitter, options: RunningTextOptions, row: Row) -> Line:
    """Split a row of running text. The word separator takes the place of each space."""
    text, tags = _text_and_tags(splitter.normalizer, row[0])
    words = list(itertools.islice(splitter.words(text, tags), MAX_WORDS + 1))
    # A line with no word is searched as a blank one, which has an empty answer.
    rows: list[Row] = [(x.spelling + tags,) for x in words[:MAX_WORDS]] or [("",)]
    gaps = _spaces_between(len(rows))
    if options.preserve_punctuation:
        gaps = [*punctuation_between(text, words), ""][: len(gaps)]
    return Line(rows, [x.replace(" ", options.separator) for x in gaps], len(words) > MAX_WORDS)


def _spaces_between(words: int) -> list[str]:
    return ["", *[" "] * (words - 1), ""]


@dataclasses.dataclass(frozen=True)
class Phrases:
    """Answers lines word by word.

    Attributes:
        split: Finds the words of a row.
        spells_output: Whether the target's tokens are characters, so that a space is one too.
    """

    split: Callable[[Row], Line]
    options: SearchOptions
    spells_output: bool

    def answer(
        self, rows: Iterable[Row], search: Callable[[Iterable[Row]], Iterator[Found]]
    ) -> Iterator[Found]:
        """Yield each row's hypotheses, from one `search` over the words of all the rows."""
        lines: collections.deque[Line] = collections.deque()

        def word_rows() -> Iterator[Row]:
            for row in rows:
                lines.append(line := self.split(row))
                yield from line.rows

        results = search(word_rows())
        for first in results:
            line = lines.popleft()
            if line.gaps == ["", ""]:
                yield first
            else:
                yield self._joined([first, *itertools.islice(results, len(line.rows) - 1)], line)

    def _joined(self, words: Sequence[Found], line: Line) -> Found:
        """Return the best hypotheses of a line, from those of each of its words."""
        if not all(words):
            return []
        unknown = [token for found in words for token in found[0].unknown]
        if any(found[0].unreadable for found in words):
            return [dataclasses.replace(Hypothesis.unread(unknown), truncated=line.truncated)]
        choices = [[hypothesis] for hypothesis in words[0]]
        for found in words[1:]:
            choices = self._extended(choices, found)
        return [self._hypothesis_of(choice, line, unknown) for choice in choices]

    def _extended(self, choices: list[Found], found: Found) -> list[Found]:
        if self.options.sample:
            # A listed word may have fewer answers than there are samples. Its best one fills in.
            pairs = itertools.zip_longest(choices, found)
            return [[*(choice or choices[0]), last or found[0]] for choice, last in pairs]
        longer = [
            [*choices[i], found[j]]
            for i, j in rank_pairs(self.options.n_best)
            if i < len(choices) and j < len(found)
        ]
        distinct: dict[str, Found] = {}
        for choice in sorted(longer, key=lambda choice: -sum(x.score for x in choice)):
            distinct.setdefault(" ".join(x.text for x in choice), choice)
        return list(distinct.values())[: self.options.n_best]

    def _hypothesis_of(self, words: Found, line: Line, unknown: list[str]) -> Hypothesis:
        tokens, starts = _concatenated([x.tokens for x in words], self.spells_output)
        source_tokens, source_starts = _concatenated([x.source_tokens for x in words], True)
        attention = None
        if any(word.attention is not None for word in words):
            attention = np.zeros((len(tokens), len(source_tokens)), np.float32)
            for word, row, column in zip(words, starts, source_starts, strict=True):
                if word.attention is not None:
                    rows, columns = word.attention.shape
                    attention[row : row + rows, column : column + columns] = word.attention
        before, *after = line.gaps
        return Hypothesis(
            text=before + "".join(x.text + gap for x, gap in zip(words, after, strict=True)),
            tokens=tokens,
            log_probability=sum(x.log_probability for x in words),
            score=sum(x.score for x in words),
            finished=all(x.finished for x in words),
            source_tokens=source_tokens,
            attention=attention,
            unknown=unknown,
            truncated=line.truncated or any(x.truncated for x in words),
            from_lexicon=all(x.from_lexicon for x in words),
        )


def rank_pairs(n_best: int) -> list[tuple[int, int]]:
    """Return the pairs of places in two sorted lists whose sum can be among the `n_best` largest.

    >>> rank_pairs(3)
    [(0, 0), (0, 1), (0, 2), (1, 0), (2, 0)]
    """
    return [(i, j) for i in range(n_best) for j in range(n_best // (i + 1))]


def _concatenated(parts: Sequence[list[str]], spaced: bool) -> tuple[list[str], list[int]]:
    """Return the tokens of all parts, perhaps with spaces between, and where each part starts."""
    tokens: list[str] = []
    starts = []
    for part in parts:
        if spaced and tokens and part:
            tokens.append(" ")
        starts.append(len(tokens))
        tokens += part
    return tokens, starts
