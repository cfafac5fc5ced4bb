"""A distribution of output lengths, learnt from the lengths of the training pairs."""

import collections
import functools
from collections.abc import Iterable

import numpy as np

# The weight, in sentences, of the smooth curve that is added to each source length's counts.
SMOOTHING = 10.0
# Added to the smooth curve, so that no length has a probability of 0.
FLOOR = 1e-9


class LengthPrior:
    """P(target length | source length), from counts of `(source length, target length, pairs)`."""

    def __init__(self, counts: Iterable[Iterable[int]]) -> None:
        self.counts = sorted(map(list, counts))

    @classmethod
    def count(cls, source_lengths: np.ndarray, target_lengths: np.ndarray) -> "LengthPrior":
        """Build the prior from the source and target length of each pair."""
        pairs = collections.Counter(
            zip(map(int, source_lengths), map(int, target_lengths), strict=True)
        )
        return cls([*lengths, count] for lengths, count in pairs.items())

    @functools.cached_property
    def means(self) -> tuple[float, float]:
        """The mean number of tokens in a source, and in a target."""
        sources, targets, counts = np.array(self.counts, float).T
        return float(sources @ counts / counts.sum()), float(targets @ counts / counts.sum())

    @property
    def ratio(self) -> float:
        """Target tokens for each source token."""
        sources, targets, counts = np.array(self.counts, float).T
        return float(targets @ counts / (sources @ counts))

    def longest_targets(self, max_source: int) -> np.ndarray:
        """For each source length up to `max_source`, the longest target of a source no longer."""
        sources, targets, _ = np.array(self.counts).T
        longest = np.zeros(max_source + 1, np.int32)
        np.maximum.at(longest, np.minimum(sources, max_source), targets)
        return np.maximum.accumulate(longest)

    def log_probabilities(self, max_source: int, max_target: int) -> np.ndarray:
        """Return log P(target length | source length), `(max_source + 1, max_target + 1)`.

        Counts are smoothed with a Gaussian around the regression line of the lengths, whose
        variance grows with the source, so that lengths never seen get a sensible figure.
        """
        sources, targets, counts = np.array(self.counts, float).T
        mean_source, mean_target = (np.average(x, weights=counts) for x in (sources, targets))
        (spread, joint), _ = np.cov(sources, targets, fweights=counts.astype(int), ddof=0)
        slope = joint / spread if spread else mean_target / mean_source
        errors = targets - mean_target - slope * (sources - mean_source)
        noise = np.average(errors**2 / sources, weights=counts)

        source, target = np.ogrid[: max_source + 1, : max_target + 1]
        expected = mean_target + slope * (source - mean_source)
        curve = np.exp(-((target - expected) ** 2) / (2 * (noise * source + 1))) + FLOOR
        table = SMOOTHING * curve / curve.sum(axis=1, keepdims=True)
        seen = (sources <= max_source) & (targets <= max_target)
        table[sources[seen].astype(int), targets[seen].astype(int)] += counts[seen]
        return np.log(table / table.sum(axis=1, keepdims=True)).astype(np.float32)
