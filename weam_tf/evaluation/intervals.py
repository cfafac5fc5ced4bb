"""Confidence intervals, which say how far a score on few pairs may be from the true one."""

import math
import statistics

ACCURACY = "exact_match"
CONFIDENCE = 0.95
_Z = statistics.NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

Interval = tuple[float, float]


def accuracy_interval(accuracy: float, count: int) -> Interval:
    """Return the Wilson interval of a percentage of right answers to `count` sources.

    >>> [round(bound, 1) for bound in accuracy_interval(60, 15)]
    [35.7, 80.2]
    """
    share, prior = accuracy / 100, _Z**2 / count
    centre = (share + prior / 2) / (1 + prior)
    radius = math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return 100 * max(centre - radius, 0), 100 * min(centre + radius, 1)


def described_interval(interval: Interval) -> str:
    """Return an interval in words."""
    return f"{CONFIDENCE:.0%} interval {interval[0]:.1f} to {interval[1]:.1f}"


def described_accuracy(accuracy: float, count: int, interval: Interval | None = None) -> str:
    """Return the words that go with a reported accuracy. The default `interval` is Wilson's.

    >>> described_accuracy(60, 15)
    '9 of 15 right, 95% interval 35.7 to 80.2'
    """
    bounds = described_interval(interval or accuracy_interval(accuracy, count))
    return f"{round(accuracy * count / 100):,} of {count:,} right, {bounds}"
