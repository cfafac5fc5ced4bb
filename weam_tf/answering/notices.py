"""What a user is told about lines that the model could not wholly read or write."""

import functools
import logging
from collections.abc import Iterable, Iterator
from typing import Any

from weam_tf.answering.results import Hypothesis, Score
from weam_tf.base.ids import MAX_LENGTH, SPELLING_KINDS
from weam_tf.text import tags

MOST_NAMED, MOST_REMEMBERED = 5, 1000

log = logging.getLogger(__name__)


class Notices:
    """Passes the results for one input on, and logs what they hold."""

    def __init__(self, source: Any, max_source_length: int, has_targets: bool) -> None:
        self._source, self._limit = source, f"{max_source_length} source tokens"
        self._limit += f" and {MAX_LENGTH} target tokens" * has_targets
        self._named: set[str] = set()
        self._unknown = self._strange = 0

    def of_searches(self, results: Iterable[list[Hypothesis]]) -> Iterator[list[Hypothesis]]:
        number = tokens = listed = 0
        for number, found in enumerate(results, start=1):
            for best in found[:1]:
                self._of_input(number, best)
                tokens, listed = tokens + len(best.source_tokens), listed + best.from_lexicon
                if not best.finished:
                    log.warning(
                        f"The output for line {number} was cut at its limit of "
                        f"{len(best.tokens)} tokens."
                    )
            yield found
        if self._unknown > tokens / 2:
            log.warning(
                f"The model does not know {self._unknown:,} of the input's {tokens:,} tokens. Is "
                f"it in the language, case and tokenisation of the training data?"
            )
        elif self._strange > MOST_NAMED:
            log.warning(
                f"In all, it does not know {self._unknown:,} of the input's {tokens:,} tokens."
            )
        if listed:
            log.info(f"The lexicon answered {listed:,} of {number:,} lines.")

    def of_scores(self, scores: Iterable[Score]) -> Iterator[Score]:
        for number, score in enumerate(scores, start=1):
            self._of_input(number, score)
            yield score
        if self._strange > MOST_NAMED:
            log.warning(f"In all, it does not know {self._unknown:,} of the pairs' tokens.")

    def _of_input(self, number: int, result: Hypothesis | Score) -> None:
        """Each unknown tag is named at once. So are a few tokens with unknown characters."""
        if result.truncated:
            log.warning(f"Line {number} was cut to the limit of {self._limit}.")
        self._unknown += len(result.unknown)
        for token in result.unknown:
            if token in self._named or len(self._named) == MOST_REMEMBERED:
                continue
            if token.startswith(tags.OPENING):
                what = f"the tag {tags.name_of(token)!r}"
            elif self._source.kind in SPELLING_KINDS or not self._alphabet.issuperset(token):
                what, self._strange = repr(token[:20]), self._strange + 1
            else:
                continue
            self._named.add(token)
            if token.startswith(tags.OPENING) or self._strange <= MOST_NAMED:
                log.warning(f"Line {number} has {what}, which the model does not know.")

    @functools.cached_property
    def _alphabet(self) -> set[str]:
        return set("".join(self._source.vocabulary))
