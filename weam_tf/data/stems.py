"""Made-up stems: a word's consonants are swapped for others, alike in its source and its target.

That teaches a model which of them an ending does not depend on (Silfverberg et al. 2017). Vowels
stay, since endings often agree with them, and so do letters that the targets tend to change.
"""

import collections
import difflib
import functools
import itertools

import numpy as np

from weam_tf.base.ids import FIRST_WORD, PAD
from weam_tf.data.corpus import Corpus

SAMPLE, MOST_LETTERS = 1000, 300
# A letter may be swapped if the targets keep this share of it, and then is with this chance.
KEPT, SWAPPED = 0.9, 0.5

Ids = tuple[int, ...]


class Stems:
    """`share` is that of the pairs which get one. Both sides of `corpus` have one vocabulary."""

    def __init__(self, corpus: Corpus, share: float) -> None:
        self.share = share
        rows = np.linspace(0, len(corpus) - 1, min(len(corpus), SAMPLE), dtype=int)
        sources, targets = (
            list(map(_ids, side.padded(rows, (len(rows), side.lengths[rows].max()), end=False)))
            for side in (corpus.source, corpus.target)
        )
        seen = collections.Counter(itertools.chain(*sources))
        kept = collections.Counter(
            letter
            for source, target in zip(sources, targets, strict=True)
            for start, _, size in _shared(source, target)
            for letter in source[start : start + size]
        )
        common = [x for x, _ in seen.most_common(MOST_LETTERS) if x >= FIRST_WORD and kept[x]]
        self._free = {x for x in consonants(sources, common) if kept[x] >= KEPT * seen[x]}
        self._drawn_from = [x for x in itertools.chain(*sources) if x in self._free]

    def make_up(self, source: np.ndarray, target: np.ndarray, random: np.random.Generator) -> None:
        """Change some rows of a padded batch, in place."""
        for row in np.flatnonzero(random.random(len(source)) < self.share):
            for start, place, size in _shared(_ids(source[row]), _ids(target[row])):
                # The letters beside a change may be its cause. A target's first has none before it.
                for step in range(bool(place), size - 1):
                    if source[row, start + step] in self._free and random.random() < SWAPPED:
                        letter = self._drawn_from[random.integers(len(self._drawn_from))]
                        source[row, start + step] = target[row, place + step] = letter


def consonants(words: list[Ids], letters: list[int]) -> list[int]:
    """Vowels and consonants tend to take turns. Of the two classes that do so most, the larger.

    >>> words = [tuple(word.encode()) for word in ("banana", "tomato", "kimono", "salami")]
    >>> bytes(consonants(words, list(b"abikmnost")))
    b'bkmnst'
    """
    places, beside = {x: i for i, x in enumerate(letters)}, np.zeros([len(letters)] * 2)
    for a, b in itertools.chain(*map(itertools.pairwise, words)):
        if a != b and a in places and b in places:
            beside[[places[a], places[b]], [places[b], places[a]]] += 1
    if not beside.any():
        return []
    scale = np.sqrt(beside.sum(axis=1) + 1)  # the 1 keeps two rare letters from being the classes
    side = np.linalg.eigh(beside / scale / scale[:, None])[1][:, 0]
    return max(([x for x in letters if sign * side[places[x]] > 0] for sign in (1, -1)), key=len)


@functools.lru_cache(20_000)
def _shared(source: Ids, target: Ids) -> list[difflib.Match]:
    return difflib.SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks()


def _ids(row: np.ndarray) -> Ids:
    return tuple(row[row != PAD].tolist())
