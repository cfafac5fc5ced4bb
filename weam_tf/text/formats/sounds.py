"""Telling a pronunciation from other text."""

import collections
from collections.abc import Sequence

import regex

from weam_tf.text.formats.kinds import NEARLY_ALL, share

MAX_PHONES = 400  # distinct symbols in a lexicon's pronunciations
MAX_MEAN_PHONE_LETTERS = 2.5
MAX_PHONE_LETTERS = 3
# Texts count as IPA only if more than this share of them have an IPA letter.
MIN_IPA_SHARE = 0.3
IPA_LETTER = regex.compile("[\u0250-\u02b8\u02c8-\u02e9]")
# Stress and length marks are not letters, and neither is Kaldi's position in the word, as in `K_B`.
LETTER = regex.compile(r"[\p{L}--\p{Lm}](?<!_[BIES])", regex.V1)


def letters_in(symbol: str) -> int:
    """Return the number of letters in a symbol, as `LETTER` defines them."""
    return len(LETTER.findall(symbol))


def are_phones(texts: Sequence[str]) -> bool:
    """Return whether the texts have several symbols each, which are short and from a small set."""
    counts = collections.Counter(symbol for text in texts for symbol in text.split())
    digits = sum(count for symbol, count in counts.items() if symbol.isdecimal())
    if not 0 < len(counts) <= MAX_PHONES or counts.total() < 2 * max(len(texts), digits):
        return False
    letters = sum(count * letters_in(symbol) for symbol, count in counts.items())
    return 0.5 <= letters / counts.total() <= MAX_MEAN_PHONE_LETTERS


def are_ipa(texts: Sequence[str], words: Sequence[str]) -> bool:
    """Return whether the texts have IPA letters far more often than their words do."""
    return share(IPA_LETTER.search, texts) > max(MIN_IPA_SHARE, 2 * share(IPA_LETTER.search, words))


def are_phones_in_cells(rows: Sequence[Sequence[str]]) -> bool:
    """Return whether each cell is one phone. Unlike labels, phones are not tied to a column."""
    rows = [[cell for cell in row if cell] for row in rows]
    cells = [cell for row in rows for cell in row]
    short = share(lambda cell: " " not in cell and letters_in(cell) <= MAX_PHONE_LETTERS, cells)
    if short < NEARLY_ALL or len(cells) <= 2 * len(rows):
        return False
    first, last = ({row[place] for row in rows} for place in (0, -1))
    are_free = len(set(map(len, rows))) > 1 or not first.isdisjoint(last)
    return are_free and are_phones([" ".join(row) for row in rows])
