"""Tests of what a column holds, applied to its non-empty cells in a sample of distinct rows."""

import collections
import re
from collections.abc import Callable, Sequence

NEARLY_ALL = 0.9  # the share of cells that must pass a test for their column to pass
MAX_TAG_SYMBOLS = 400  # distinct symbols in a column of tags
MAX_LABELS = 200  # distinct symbols in a column of labels
# Also matches dates and times, which are no more likely than a count to be a side of a pair.
NUMBER = re.compile(r"[-+]?\.?\d[\d.,:/ TZ+-]*([eE][-+]?\d+)?%?")
MISSING_NUMBERS = ("na", "n/a", "nan", "null", "none")
CREDIT = re.compile(r"\bCC[- ]?(BY|0)|\bAttribution\b|^https?://|©")
LANGUAGES = frozenset(
    """ar bg bn ca cs cy da de el en es et eu fa fi fr ga gl he hi hr hu hy id is it ja ka kk ko lt
    lv mk ms nb nl no pl pt ro ru sk sl sq sr sv sw ta te th tr uk ur vi zh ara ces cmn deu eng fin
    fra hin hun ita jpn kor nld pol por rus spa swe tur ukr vie zho""".split()  # noqa: SIM905
)


def share(test: Callable[[str], object], cells: Sequence[str]) -> float:
    """Return the fraction of the cells that pass the test, or 0 if there are no cells."""
    return sum(1 for cell in cells if test(cell)) / max(len(cells), 1)


def is_language(cell: str) -> bool:
    """Return whether the cell is a known language code, such as `de`, `deu` or `de-CH`."""
    return re.sub(r"[-_]\w{2,4}$", "", cell).lower() in LANGUAGES


def are_languages(cells: Sequence[str]) -> bool:
    """Return whether every cell is a known language code."""
    return all(map(is_language, cells))


def are_tags(cells: Sequence[str]) -> bool:
    """Return whether the cells are tags: a few recurring symbols, joined by `;`."""
    if share(lambda cell: ";" in cell, cells) < 0.3:
        return False
    symbols = [symbol for cell in cells for symbol in _symbols(cell)]
    counts = collections.Counter(symbols)
    if len(counts) > MAX_TAG_SYMBOLS or share(lambda symbol: " " not in symbol, symbols) < 0.95:
        return False
    # A small sample may repeat no symbol, so capitals count too: most tags are written in them.
    return share(lambda symbol: counts[symbol] > 1 or symbol.isupper(), symbols) >= 0.75


def are_labels(cells: Sequence[str]) -> bool:
    """Return whether the cells come from a small set, such as languages or parts of speech.

    Such a column could be either the tags or a side of the pairs.
    """
    symbols = {symbol for cell in cells for symbol in _symbols(cell)}
    return len(symbols) <= min(len(cells) / 2, MAX_LABELS) or are_languages(cells)


def _symbols(cell: str) -> set[str]:
    return set(map(str.strip, re.split(r"[;,|()]", cell))) - {""}


def are_numbers(cells: Sequence[str]) -> bool:
    """Return whether the cells are counts, probabilities, or ids such as `s-12` and `9f3c01ab`."""
    if share(NUMBER.fullmatch, cells) >= NEARLY_ALL:
        return True
    shapes = {re.sub(r"[\da-f]{4,}|\d+", "0", cell) for cell in cells}
    like_ids = share(re.compile(r"\S*\d\S*").fullmatch, cells) >= NEARLY_ALL
    return like_ids and are_unique(cells) and len(shapes) <= 1 + len(cells) // 20


def are_unique(cells: Sequence[str]) -> bool:
    """Return whether nearly all of the cells are distinct."""
    return len(set(cells)) >= NEARLY_ALL * len(cells)


def are_credits(cells: Sequence[str]) -> bool:
    """Return whether nearly all of the cells are licence notices, attributions or URLs."""
    return share(CREDIT.search, cells) >= NEARLY_ALL


def filled_columns(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the non-empty cells of each column."""
    width = max(map(len, rows), default=0)
    return [[row[at] for row in rows if at < len(row) and row[at]] for at in range(width)]
