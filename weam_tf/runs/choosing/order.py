"""Whether targets follow the order of their sources, by a plain alignment model."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

MOST_PAIRS, MOST_TOKENS, ROUNDS = 1000, 40, 6
# Lexicons and inflections have 0.45, 0.96 and 0.3 at worst. Unrelated words link by 0.2, Pig Latin
# keeps 0.88 and dates 0.55, and a word that is said twice is repeated by 1.
LINKED, KEPT, REPEATED = 0.3, 0.93, 0.5

Tokens = Sequence[str]


class Order(NamedTuple):
    """A link joins one source token to one target token, and weighs how surely they go together.

    >>> words = ["stop", "pots", "tips", "spit", "post", "sit", "top", "pit"]
    >>> [round(Order.of(words, [x[::way].upper() for x in words]).kept, 1) for way in (1, -1)]
    [1.0, 0.6]
    """

    linked: float  # the weight of the best links, as a share of the shorter side's tokens
    kept: float  # the share of that which is left if no two links may cross
    repeated: float  # what the links in order gain, as a share, if the source may be read twice

    @classmethod
    def of(cls, sources: Sequence[Tokens], targets: Sequence[Tokens]) -> Self:
        given = zip(sources, targets, strict=True)
        pairs = [x for x in given if all(0 < len(side) <= MOST_TOKENS for side in x)][:MOST_PAIRS]
        if not pairs:
            return cls(0.0, 0.0, 0.0)
        weights = _link_weights(*(_ids(side) for side in zip(*pairs, strict=True)))
        in_order = _best_in_order(weights)
        best = np.maximum(_best_in_any_order(weights), in_order).sum()
        tokens = sum(min(map(len, pair)) for pair in pairs)
        once, twice = in_order.sum(), _best_in_order(np.tile(weights, (1, 2, 1))).sum()
        return cls(float(best / tokens), float(once / best), float(twice / once - 1))

    @property
    def is_followed(self) -> bool:
        return self.linked >= LINKED and self.kept >= KEPT and self.repeated <= REPEATED


def _ids(texts: Sequence[Tokens]) -> np.ndarray:
    known: dict[str, int] = {}
    ids = np.zeros((len(texts), max(map(len, texts))), int)
    for row, text in zip(ids, texts, strict=True):
        row[: len(text)] = [known.setdefault(token, len(known) + 1) for token in text]
    return ids


def _link_weights(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`(pairs, source position, target position)`, by IBM's model 1 in both directions."""
    forth, back = _chances(source, target), _chances(target, source).transpose(0, 2, 1)
    return np.sqrt(forth * back)


def _chances(given: np.ndarray, made: np.ndarray) -> np.ndarray:
    """That a token makes another. One more place of padding makes those that none explains."""
    given, kinds = np.pad(given, [(0, 0), (1, 0)]), made.max() + 1
    real = ((given > 0) | (np.arange(given.shape[1]) == 0))[..., None] & (made > 0)[:, None]
    links, which = np.unique((given[..., None] * kinds + made[:, None])[real], return_inverse=True)
    chances = real.astype(float)
    for _ in range(ROUNDS):
        counts = np.bincount(which, (chances / (chances.sum(1, keepdims=True) + 1e-30))[real])
        chances[real] = (counts / np.bincount(links // kinds, counts)[links // kinds])[which]
    return chances[:, 1:]


def _best_in_order(weights: np.ndarray) -> np.ndarray:
    best = np.zeros((len(weights), weights.shape[2] + 1))
    for row in weights.transpose(1, 0, 2):
        best[:, 1:] = np.maximum.accumulate(np.maximum(best[:, 1:], best[:, :-1] + row), axis=1)
    return best[:, -1]


def _best_in_any_order(weights: np.ndarray) -> np.ndarray:
    """Greedily, from the surest link down."""
    weights, pairs, total = weights.copy(), np.arange(len(weights)), np.zeros(len(weights))
    for _ in range(min(weights.shape[1:])):
        i, j = np.divmod(weights.reshape(len(pairs), -1).argmax(1), weights.shape[2])
        total += weights[pairs, i, j]
        weights[pairs, i], weights[pairs, :, j] = 0, 0
    return total
