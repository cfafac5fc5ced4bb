"""Data augmentation with made-up stems, in which a word's consonants are replaced by others.

The source and the target get the same replacements. That teaches a model which consonants an ending
does not depend on (Silfverberg et al. 2017). Vowels stay, since endings often agree with them, and
so do letters that the targets tend to change.
"""

import collections
import difflib
import functools
import itertools

import numpy as np

from weam_tf.base.ids import FIRST_WORD, PAD
from weam_tf.data.corpus import Corpus

SAMPLE_PAIRS = 1000  # pairs from which the replaceable letters are learned
MAX_LETTERS = 300  # Only this many of the commonest letters are considered.
# A consonant is replaceable if the targets keep at least this share of its occurrences.
MIN_KEPT_SHARE = 0.9
SWAP_PROBABILITY = 0.5  # for each replaceable letter of a chosen pair

Ids = tuple[int, ...]


class Stems:
    """Learns which letters of a corpus are replaceable, and replaces them in batches.

    Args:
        corpus: The training pairs. Both sides must have the same vocabulary.
        share: The probability that a pair gets a made-up stem.
    """

    def __init__(self, corpus: Corpus, share: float) -> None:
        self.share = share
        rows = np.linspace(0, len(corpus) - 1, min(len(corpus), SAMPLE_PAIRS), dtype=int)
        sources, targets = (
            list(map(_ids, side.padded(rows, (len(rows), side.lengths[rows].max()), end=False)))
            for side in (corpus.source, corpus.target)
        )
        seen = collections.Counter(itertools.chain(*sources))
        kept = collections.Counter(
            letter
            for source, target in zip(sources, targets, strict=True)
            for start, _, size in _shared_runs(source, target)
            for letter in source[start : start + size]
        )
        common = [x for x, _ in seen.most_common(MAX_LETTERS) if x >= FIRST_WORD and kept[x]]
        self._free = {x for x in consonants(sources, common) if kept[x] >= MIN_KEPT_SHARE * seen[x]}
        self._drawn_from = [x for x in itertools.chain(*sources) if x in self._free]

    def make_up(self, source: np.ndarray, target: np.ndarray, random: np.random.Generator) -> None:
        """Give random rows of a padded `(batch, length)` source and target new stems, in place."""
        for row in np.flatnonzero(random.random(len(source)) < self.share):
            for start, place, size in _shared_runs(_ids(source[row]), _ids(target[row])):
                # A letter beside a change may be its cause, so the ends of a shared run are kept.
                # The exception is the target's first letter, which has no change before it.
                for step in range(bool(place), size - 1):
                    if (
                        source[row, start + step] in self._free
                        and random.random() < SWAP_PROBABILITY
                    ):
                        letter = self._drawn_from[random.integers(len(self._drawn_from))]
                        source[row, start + step] = target[row, place + step] = letter


def consonants(words: list[Ids], letters: list[int]) -> list[int]:
    """Return the `letters` that behave as consonants in `words`.

    Vowels and consonants tend to alternate. The letters are split into the two classes that
    alternate most, and the larger class is returned.

    >>> words = [tuple(word.encode()) for word in ("banana", "tomato", "kimono", "salami")]
    >>> bytes(consonants(words, list(b"abikmnost")))
    b'bkmnst'
    """
    places, adjacency = {x: i for i, x in enumerate(letters)}, np.zeros([len(letters)] * 2)
    for a, b in itertools.chain(*map(itertools.pairwise, words)):
        if a != b and a in places and b in places:
            adjacency[[places[a], places[b]], [places[b], places[a]]] += 1
    if not adjacency.any():
        return []
    # Adding 1 keeps two rare letters from forming the two classes by themselves.
    scale = np.sqrt(adjacency.sum(axis=1) + 1)
    side = np.linalg.eigh(adjacency / scale / scale[:, None])[1][:, 0]
    return max(([x for x in letters if sign * side[places[x]] > 0] for sign in (1, -1)), key=len)


@functools.lru_cache(20_000)
def _shared_runs(source: Ids, target: Ids) -> list[difflib.Match]:
    return difflib.SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks()


def _ids(row: np.ndarray) -> Ids:
    return tuple(row[row != PAD].tolist())
