"""Measuring whether targets follow the order of their sources, with a simple alignment model."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

MAX_PAIRS = 1000
MAX_TOKENS = 40  # a pair with a longer side is left out
EM_ITERATIONS = 6
# The bounds on the fields of `Order` within which targets count as following their sources.
MIN_LINKED = 0.3  # lexicons and inflections have 0.45 at worst, and unrelated words 0.2
MIN_KEPT = 0.93  # lexicons and inflections have 0.96 at worst, Pig Latin 0.88 and dates 0.55
MAX_REPEATED = 0.5  # lexicons and inflections have 0.3 at worst, and a word said twice has 1

Tokens = Sequence[str]


class Order(NamedTuple):
    """Statistics of how monotonic the alignment between sources and targets is.

    A link joins one source token to one target token. Its weight says how surely they go together.

    >>> words = ["stop", "pots", "tips", "spit", "post", "sit", "top", "pit"]
    >>> [round(Order.of(words, [x[::way].upper() for x in words]).kept, 1) for way in (1, -1)]
    [1.0, 0.6]
    """

    linked: float  # the weight of the best links, as a share of the shorter side's tokens
    kept: float  # the share of that weight which remains if no two links may cross
    repeated: float  # the relative gain of the uncrossed links if the source may be read twice

    @classmethod
    def of(cls, sources: Sequence[Tokens], targets: Sequence[Tokens]) -> Self:
        """Align the tokens of each source with those of its target, and measure the result."""
        given = zip(sources, targets, strict=True)
        pairs = [x for x in given if all(0 < len(side) <= MAX_TOKENS for side in x)][:MAX_PAIRS]
        if not pairs:
            return cls(0.0, 0.0, 0.0)
        weights = link_weights(*(numbered(side) for side in zip(*pairs, strict=True)))
        in_order = _best_in_order(weights)
        best = np.maximum(_best_in_any_order(weights), in_order).sum()
        tokens = sum(min(map(len, pair)) for pair in pairs)
        once, twice = in_order.sum(), _best_in_order(np.tile(weights, (1, 2, 1))).sum()
        return cls(float(best / tokens), float(once / best), float(twice / once - 1))

    @property
    def is_followed(self) -> bool:
        """Whether the targets follow the order of their sources."""
        return self.linked >= MIN_LINKED and self.kept >= MIN_KEPT and self.repeated <= MAX_REPEATED


def numbered(texts: Sequence[Tokens]) -> np.ndarray:
    """Number the tokens from 1, in an array of shape `(texts, length)` that is padded with 0."""
    known: dict[str, int] = {}
    ids = np.zeros((len(texts), max(map(len, texts))), int)
    for row, text in zip(ids, texts, strict=True):
        row[: len(text)] = [known.setdefault(token, len(known) + 1) for token in text]
    return ids


def link_weights(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Weigh every link by the geometric mean of IBM Model 1 in the two directions.

    The result has the shape `(pairs, source length, target length)`.
    """
    forward, backward = (
        _translation_probabilities(source, target),
        _translation_probabilities(target, source).transpose(0, 2, 1),
    )
    return np.sqrt(forward * backward)


def _translation_probabilities(given: np.ndarray, made: np.ndarray) -> np.ndarray:
    """Estimate by IBM Model 1 the probability that each `given` token yields each `made` token.

    An extra position of padding is the null token, which yields the tokens that no other explains.
    The result omits it, and has the shape `(pairs, given length, made length)`.
    """
    given, kinds = np.pad(given, [(0, 0), (1, 0)]), made.max() + 1
    real = ((given > 0) | (np.arange(given.shape[1]) == 0))[..., None] & (made > 0)[:, None]
    links, which = np.unique((given[..., None] * kinds + made[:, None])[real], return_inverse=True)
    probabilities = real.astype(float)
    for _ in range(EM_ITERATIONS):
        counts = np.bincount(
            which, (probabilities / (probabilities.sum(1, keepdims=True) + 1e-30))[real]
        )
        probabilities[real] = (counts / np.bincount(links // kinds, counts)[links // kinds])[which]
    return probabilities[:, 1:]


def _best_in_order(weights: np.ndarray) -> np.ndarray:
    """Return, for each pair, the greatest total weight of one-to-one links that do not cross."""
    best = np.zeros((len(weights), weights.shape[2] + 1))
    for row in weights.transpose(1, 0, 2):
        best[:, 1:] = np.maximum.accumulate(np.maximum(best[:, 1:], best[:, :-1] + row), axis=1)
    return best[:, -1]


def _best_in_any_order(weights: np.ndarray) -> np.ndarray:
    """Return each pair's total weight of one-to-one links, chosen greedily from the heaviest."""
    weights, pairs, total = weights.copy(), np.arange(len(weights)), np.zeros(len(weights))
    for _ in range(min(weights.shape[1:])):
        i, j = np.divmod(weights.reshape(len(pairs), -1).argmax(1), weights.shape[2])
        total += weights[pairs, i, j]
        weights[pairs, i], weights[pairs, :, j] = 0, 0
    return total
