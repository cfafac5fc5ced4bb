"""Matches the symbols of two lexicons by how they are used, such as a phone by its spellings."""

import collections
import math
import unicodedata
from collections.abc import Container, Sequence

from weam_tf.runs.choosing.order import MAX_TOKENS, Tokens, link_weights, numbered

# The most pairs of each lexicon that are aligned.
MAX_PAIRS = 5000
# A symbol is replaced only by one that is at least this similar to it.
MIN_SIMILARITY = 0.5
# Added to the similarity of two symbols that begin with the same letter, such as `á` and `aː`.
SAME_LETTER_BONUS = 0.3

# The texts of one side, and the texts of the other side that they are paired with.
Sides = tuple[Sequence[Tokens], Sequence[Tokens]]
Profile = collections.Counter[str]


def nearest_symbols(theirs: Sides, ours: Sides, known: Container[str]) -> dict[str, str]:
    """Return the symbol of our first side that can stand for each unknown one of theirs.

    Two symbols are similar if they align with the same symbols of the other side. A symbol with no
    similar one is left out.

    >>> words = ["tap", "pit", "tip", "apt", "pat", "it", "at", "pa"]
    >>> nearest_symbols(([x.upper() for x in words], words), (words, words), set("aipt") | {"P"})
    {'T': 't', 'A': 'a', 'I': 'i'}
    """
    own, nearest = _profiles(*ours), {}
    for symbol, profile in _profiles(*theirs).items():
        if symbol not in known and own:
            similarities = {
                other: _overlap(profile, own[other])
                + SAME_LETTER_BONUS * (_first_letter(symbol) == _first_letter(other))
                for other in own
            }
            best = max(similarities, key=similarities.__getitem__)
            if similarities[best] >= MIN_SIMILARITY:
                nearest[symbol] = best
    return nearest


def _profiles(texts: Sequence[Tokens], others: Sequence[Tokens]) -> dict[str, Profile]:
    """Return the weight with which each symbol of `texts` aligns with each symbol of `others`."""
    pairs = [x for x in zip(texts, others, strict=True) if all(0 < len(y) <= MAX_TOKENS for y in x)]
    profiles: dict[str, Profile] = collections.defaultdict(Profile)
    if pairs := pairs[:: len(pairs) // MAX_PAIRS + 1]:
        weights = link_weights(*map(numbered, zip(*pairs, strict=True)))
        best = zip(weights.argmax(axis=2).tolist(), weights.max(axis=2).tolist(), strict=True)
        for (text, other), (places, strengths) in zip(pairs, best, strict=True):
            for symbol, place, strength in zip(text, places, strengths, strict=False):
                profiles[symbol][other[place]] += strength
    return profiles


def _overlap(first: Profile, second: Profile) -> float:
    """Return the Bhattacharyya coefficient of two profiles, from 0 to 1."""
    shared = sum(math.sqrt(weight * second[symbol]) for symbol, weight in first.items())
    return shared / math.sqrt(first.total() * second.total())


def _first_letter(symbol: str) -> str:
    return unicodedata.normalize("NFD", symbol)[0]
