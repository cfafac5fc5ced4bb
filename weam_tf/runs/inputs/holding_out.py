"""Choosing the validation pairs of a run that was given none, and the folds of a check."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from weam_tf.runs.choosing.sample import Sample
from weam_tf.runs.choosing.text_statistics import TextStatistics
from weam_tf.text.pairs import Pairs, source_keys
from weam_tf.text.tags import symbols_of, text_of

MAX_HELD_OUT = 1000  # pairs
HELD_OUT_SHARE = 0.05  # of the training pairs
# The number of texts that are searched for a new symbol at once.
TEXTS_AT_ONCE = 500

log = logging.getLogger(__name__)


def held_out(pairs: Pairs, seed: int) -> tuple[Pairs, Pairs]:
    """Split `pairs` into training and validation pairs. Training keeps a pair with each symbol."""
    size = max(1, min(MAX_HELD_OUT, int(HELD_OUT_SHARE * len(pairs))))
    train, valid = pairs.split(size, seed, keep=_first_uses(pairs))
    log.info(f"Held out {len(valid):,} of the pairs for validation.")
    return train, valid


def folds_of(pairs: Pairs, count: int, seed: int) -> np.ndarray:
    """Return the fold of each pair. A source's pairs are in one fold, whatever their case."""
    keys = source_keys(map(str.casefold, pairs.sources), seed)
    return np.unique(keys, return_inverse=True)[1] % count


def _first_uses(pairs: Pairs) -> list[int]:
    """Return the rows in which a character, a tag or a symbol such as a phone first occurs."""
    sources, targets = zip(*Sample.of(pairs).pairs, strict=True)
    searches: list[tuple[Iterable[str], Callable[[str], Iterable[str]]]]
    searches = [(pairs.sources, str), (pairs.targets, str)]
    if any("\t" in source for source in sources):
        searches.append((map(" ".join, map(symbols_of, pairs.sources)), str.split))
    if _has_symbols(map(text_of, sources)):
        searches.append((map(text_of, pairs.sources), str.split))
    if _has_symbols(targets):
        searches.append((pairs.targets, str.split))
    return [row for texts, units_of in searches for row in _rows_with_new_units(texts, units_of)]


def _has_symbols(texts: Iterable[str]) -> bool:
    measured = TextStatistics(texts)
    return measured.is_closed or measured.has_symbols


def _rows_with_new_units(
    texts: Iterable[str], units_of: Callable[[str], Iterable[str]]
) -> Iterator[int]:
    """Yield the index of each text that has a unit which no earlier text has."""
    seen: set[str] = set()
    numbered = enumerate(texts)
    while chunk := dict(itertools.islice(numbered, TEXTS_AT_ONCE)):
        if not seen.issuperset(units_of(" ".join(chunk.values()))):
            for row, text in chunk.items():
                if not seen.issuperset(units_of(f"{text} ")):
                    seen.update(units_of(f"{text} "))
                    yield row
