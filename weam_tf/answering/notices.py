"""What a user is told about lines that the model could not wholly read or write."""

import collections
import functools
import logging
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from weam_tf.answering.normalizer import Normalizer
from weam_tf.answering.phrases import MAX_WORDS
from weam_tf.answering.results import Hypothesis, Score
from weam_tf.answering.windows import Row
from weam_tf.base.ids import MAX_LENGTH, SPELLING_KINDS
from weam_tf.text import tags
from weam_tf.text.cleaning import clean

# Unknown characters that are reported as soon as they are met, each with its line.
MAX_NAMED_AT_ONCE = 5
# Characters that the closing summary names.
MAX_NAMED_IN_SUMMARY = 10
# Distinct unknown tags that are reported, which bounds the memory for a stream of any length.
MAX_NAMED_TAGS = 1000

log = logging.getLogger(__name__)


class Notices:
    """Passes the rows and results of one input on, and logs what they hold.

    Args:
        source: The model's tokenizer for sources.
        normalizer: The model's rules for unknown characters, if it has them.
        has_targets: Whether the rows hold targets or prefixes, which have a limit of their own.
        by_word: Whether the lines are answered word by word.
    """

    def __init__(
        self,
        source: Any,
        normalizer: Normalizer | None,
        max_source_length: int,
        has_targets: bool,
        by_word: bool = False,
    ) -> None:
        self._source, self._normalizer = source, normalizer
        self._limit = f"{max_source_length} source tokens"
        if by_word:
            self._limit += f" in a word, {MAX_WORDS} words"
        if has_targets:
            self._limit += f" and {MAX_LENGTH} target tokens"
        self._alphabet: set[str] | None = None
        self._tags: set[str] = set()
        self._tag_sets = _known_sets(source.tag_sets) if source.tagged else frozenset()
        self._new_sets = self._first_new_set = 0
        self._unknown_tokens = 0
        self._unknown = _CharacterCounts()
        self._rewritten = _CharacterCounts()

    def of_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Count the characters that the normalizer replaces or drops without losing a sound.

        Also count the rows whose set of tags training never had.
        """
        for number, row in enumerate(rows, start=1):
            given = tags.tag_set(tags.tags_of(row[0])) if self._tag_sets else None
            if given and given not in self._tag_sets:
                self._new_sets += 1
                self._first_new_set = self._first_new_set or number
            if self._normalizer:
                text = tags.text_of(row[0]) if self._normalizer.tagged else row[0]
                if not self._normalizer.knows(cleaned := clean(text)):
                    kept = set("".join(self._normalizer.words(text)) + " ")
                    self._rewritten.add_line(x for x in cleaned if x not in kept)
            yield row

    def of_searches(self, results: Iterable[list[Hypothesis]]) -> Iterator[list[Hypothesis]]:
        """Yield the results of a search, and log the lines that were cut, unknown or unreadable."""
        number = tokens = listed = unreadable = first_unreadable = 0
        for number, found in enumerate(results, start=1):
            for best in found[:1]:
                self._of_input(number, best)
                tokens += len(best.source_tokens)
                listed += best.from_lexicon
                if best.unreadable:
                    unreadable, first_unreadable = unreadable + 1, first_unreadable or number
                elif not best.finished:
                    log.warning(
                        f"The output for line {number} was cut at its limit of "
                        f"{len(best.tokens)} tokens."
                    )
            yield found
        self._summarize_characters()
        if unreadable:
            log.warning(
                f"There is no answer for {unreadable:,} of {number:,} lines, which the model "
                f"cannot read. The first is line {first_unreadable}."
            )
        elif self._unknown_tokens > tokens / 2:
            log.warning(
                f"The model does not know {self._unknown_tokens:,} of the input's {tokens:,} "
                f"tokens. Is it in the language, case and tokenisation of the training data?"
            )
        if self._new_sets:
            log.warning(
                f"Training never had the set of tags of {self._new_sets:,} of {number:,} lines, so "
                f"their answers are less sure. The first is line {self._first_new_set}."
            )
        if listed:
            log.info(f"The lexicon answered {listed:,} of {number:,} lines.")

    def of_scores(self, scores: Iterable[Score]) -> Iterator[Score]:
        """Yield the scores, and log the lines that were cut or that hold something unknown."""
        for number, score in enumerate(scores, start=1):
            self._of_input(number, score)
            yield score
        self._summarize_characters()

    def _of_input(self, number: int, result: Hypothesis | Score) -> None:
        if result.truncated:
            log.warning(f"Line {number} was cut to the limit of {self._limit}.")
        self._unknown_tokens += len(result.unknown)
        strange = []
        for token in dict.fromkeys(result.unknown):
            if not token.startswith(tags.OPENING):
                strange += self._unknown_parts(token)
            elif token not in self._tags and len(self._tags) < MAX_NAMED_TAGS:
                self._tags.add(token)
                _warn_of(number, f"the tag {tags.name_of(token)!r}")
        new = [x for x in dict.fromkeys(strange) if x not in self._unknown.lines_with]
        for characters in new[: max(MAX_NAMED_AT_ONCE - len(self._unknown.lines_with), 0)]:
            _warn_of(number, _named(characters))
        self._unknown.add_line(strange)

    def _unknown_parts(self, token: str) -> list[str]:
        """Return what to report of an unknown token.

        An unknown word of a sentence is usual, and is reported only for unknown characters.
        """
        if self._normalizer and self._normalizer.by_symbol:
            return [token[:20]]
        if self._alphabet is None:
            self._alphabet = set("".join(self._source.vocabulary))
        strange = [x for x in token if x not in self._alphabet]
        return strange or ([token[:20]] if self._source.kind in SPELLING_KINDS else [])

    def _summarize_characters(self) -> None:
        if self._rewritten.lines:
            log.info(f"Some characters were made plain or left out in {self._rewritten}.")
        if self._unknown.lines > 1 or len(self._unknown.lines_with) > MAX_NAMED_AT_ONCE:
            log.warning(f"The model does not know some characters in {self._unknown}.")


class _CharacterCounts:
    """The number of lines that hold any of some characters, and the number that hold each."""

    def __init__(self) -> None:
        self.lines = 0
        self.lines_with: collections.Counter[str] = collections.Counter()

    def add_line(self, characters: Iterable[str]) -> None:
        distinct = list(dict.fromkeys(characters))
        self.lines += bool(distinct)
        self.lines_with.update(distinct)

    def __str__(self) -> str:
        commonest = self.lines_with.most_common(MAX_NAMED_IN_SUMMARY)
        names = [f"{_named(x)} in {count:,}" for x, count in commonest]
        if others := len(self.lines_with) - len(names):
            names.append(f"and {others:,} more")
        return f"{self.lines:,} line{'s' * (self.lines > 1)}: {', '.join(names)}"


@functools.lru_cache(4)
def _known_sets(listed: tuple[str, ...]) -> frozenset[frozenset[str]]:
    return frozenset(map(tags.tag_set, listed))


def _warn_of(number: int, what: str) -> None:
    log.warning(f"Line {number} has {what}, which the model does not know.")


def _named(token: str) -> str:
    """Return a token in quotes. A character gets its name too, since many look alike."""
    if len(token) > 1:
        return repr(token)
    return f"{token!r} ({unicodedata.name(token, f'U+{ord(token):04X}')})"
