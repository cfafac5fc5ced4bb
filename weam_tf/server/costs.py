"""Estimates of the work that inputs need, in units of about one character of an ordinary word."""

import re
from collections.abc import Iterable

from weam_tf.base.ids import PAD

# The most rows in a batch, and the most work unless a single row needs more.
MAX_BATCH_ROWS = 64
MAX_BATCH_COST = 2000
# The part of a row's work that does not depend on its length.
ROW_COST = 8
# Attention and alignment grow with the square of a word's length. At this length, that part of the
# work equals the rest, as measured on a pronunciation model.
QUADRATIC_LENGTH = 50
# In a shorter word the square is too small to matter.
LONG_WORD = re.compile(r"\S{16,}")


def cost_of_row(inputs: Iterable[str | list[int]]) -> float:
    """Estimate the work for one row, each of whose inputs is a text or a padded list of ids."""
    return ROW_COST + sum(map(_cost_of_input, inputs))


def _cost_of_input(value: str | list[int]) -> float:
    if isinstance(value, str):
        squares = sum(len(word) ** 2 for word in LONG_WORD.findall(value))
        return len(value) + squares / QUADRATIC_LENGTH
    padding = value.count(PAD)
    return _cost_of_word(len(value) - padding) + padding / QUADRATIC_LENGTH


def words_per_batch(texts: Iterable[str]) -> int:
    """Return a batch size that bounds the work even if the model answers each word by itself."""
    longest = max((len(word) for text in texts for word in LONG_WORD.findall(text)), default=1)
    return min(max(int(MAX_BATCH_COST / _cost_of_word(longest)), 1), MAX_BATCH_ROWS)


def _cost_of_word(length: int) -> float:
    return length + length**2 / QUADRATIC_LENGTH
