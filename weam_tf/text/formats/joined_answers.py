"""Several answers for one word in one cell, as ipa-dict and CharsiuG2P write them."""

import difflib
import math
import re
import statistics
from collections.abc import Sequence

from weam_tf.text.formats.kinds import are_labels

# Matches one or more pronunciations between slashes, such as `/a/, /b/`.
SLASHED = re.compile(r"/[^/]+/(?:\s*[,;]\s*/[^/]+/)*")
BETWEEN_SLASHES = re.compile(r"(?<=/)\s*[,;]\s*(?=/)")
BETWEEN_SOUNDS = tuple(re.compile(rf"\s*[{mark}]\s*") for mark in ",;|")
# In text other than pronunciations, a comma with a space after it is punctuation.
BETWEEN_WORDS = (re.compile(r",(?! )"),)
# The number of cells with one answer that are needed to estimate an answer's usual length.
MIN_SINGLE_ANSWERS = 5
# Two different answers are variants of each other if their `difflib` ratio is at least this.
MIN_SIMILARITY = 0.5

Pair = tuple[str, str]


def answers_in(word: str, cell: str, separator: re.Pattern[str]) -> list[str]:
    """Split a word's cell into its answers.

    The cell stays whole if a part has no letter, as in `1,000`, or if the word has the separator.
    """
    parts = separator.split(cell)
    if len(parts) == 1 or separator.search(word):
        return [cell]
    return parts if all(any(map(str.isalpha, part)) for part in parts) else [cell]


def find_separator(
    sample: Sequence[Pair], marked: Sequence[Pair], are_sounds: bool
) -> re.Pattern[str] | None:
    """Return the pattern that separates several answers in a cell, or None if there is none.

    Args:
        sample: `(word, cell)` pairs from the whole file.
        marked: The pairs that hold a possible separator.
        are_sounds: Whether the answers are pronunciations.
    """
    if are_labels([cell for _, cell in sample]):
        return None
    for separator in BETWEEN_SOUNDS if are_sounds else BETWEEN_WORDS:
        split = ((word, answers_in(word, cell, separator)) for word, cell in marked if word)
        joined = [(word, parts) for word, parts in split if len(parts) > 1]
        single = [len(x) / len(word) for word, x in sample if word and not separator.search(x)]
        # The usual length of an answer, for each letter of its word.
        ratio = statistics.median(single) if len(single) >= MIN_SINGLE_ANSWERS else None
        votes = [_are_answers(word, parts, ratio, are_sounds) for word, parts in joined]
        if 2 * sum(votes) > len(votes):
            return separator
    return None


def _are_answers(word: str, parts: Sequence[str], ratio: float | None, are_sounds: bool) -> bool:
    """Return whether the parts are whole answers, and not pieces of one.

    The parts must be long enough for the word. Parts that may be ordinary text must also be alike.
    """
    if ratio is None:
        return _are_variants(parts[0], parts[1])
    # The geometric mean of one part's length and the whole cell's.
    is_whole = ratio * len(word) < sum(map(len, parts)) / math.sqrt(len(parts))
    return is_whole and (are_sounds or _are_variants(parts[0], parts[1]))


def _are_variants(first: str, second: str) -> bool:
    first, second = first.replace(" ", ""), second.replace(" ", "")
    return MIN_SIMILARITY <= difflib.SequenceMatcher(None, first, second).ratio() < 1
