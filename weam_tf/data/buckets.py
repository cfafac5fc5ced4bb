"""Choosing the few padded shapes of an epoch. XLA compiles once for each."""

import numpy as np

# A target position costs about twice a source position.
COSTS = np.array([1, 2])
MAX_CANDIDATE_LENGTHS = 48
LONG = 256


def choose_buckets(
    lengths: np.ndarray, max_buckets: int, min_saving: float, min_share: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Bucket shapes that waste little on padding, and the bucket of each pair.

    Args:
        lengths: `(pairs, 2)` source and target lengths.
        max_buckets: The most shapes to return.
        min_saving: The target positions that one more shape must save.
        min_share: The share of the cost that it must save.
    """
    candidates = list(map(_candidate_lengths, lengths.T))
    if lengths.max() > LONG:
        # Pairs that fit the same shapes count as one kind, or the table below would be huge.
        rounded = map(np.searchsorted, candidates, lengths.T)
        lengths = np.stack(list(map(np.take, candidates, rounded)), axis=1)
    base = int(lengths.max()) + 1
    keys, kind_of, counts = np.unique(
        lengths[:, 0].astype(np.int64) * base + lengths[:, 1], False, True, True
    )
    kinds = np.stack(np.divmod(keys, base), axis=1)
    grid = np.meshgrid(*candidates, indexing="ij")
    shapes = np.stack(grid, axis=-1).reshape(-1, 2)
    fits = (shapes[:, None, 0] >= kinds[:, 0]) & (shapes[:, None, 1] >= kinds[:, 1])
    # cost[shape, kind]: of padding all pairs of that kind to that shape.
    cost = np.where(fits, (shapes @ COSTS).astype(np.float32)[:, None], np.float32("inf"))
    cost *= counts

    def best_addition(others: list[int]) -> int:
        so_far = cost[others].min(axis=0, initial=np.inf)
        return int(np.minimum(cost, so_far).sum(axis=1).argmin())

    def total(chosen: list[int]) -> float:
        return float(cost[chosen].min(axis=0).sum())

    # Add the best shape, then move each in turn to its best place, until none moves.
    chosen = [best_addition([])]
    while len(chosen) < max_buckets:
        more, before = [*chosen, best_addition(chosen)], np.inf
        while total(more) < before:
            before = total(more)
            for _ in range(len(more)):
                more = [*more[1:], best_addition(more[1:])]
        if total(chosen) - total(more) <= max(min_saving * COSTS[1], min_share * total(chosen)):
            break
        chosen = more
    chosen.sort()
    return shapes[chosen], cost[chosen].argmin(axis=0)[kind_of]


def _candidate_lengths(lengths: np.ndarray) -> np.ndarray:
    """All lengths, or, of many, a spread that is finest among the short ones."""
    distinct = np.unique(lengths)
    if len(distinct) <= MAX_CANDIDATE_LENGTHS:
        return distinct
    places = np.linspace(0, 1, MAX_CANDIDATE_LENGTHS) ** 1.5 * (len(distinct) - 1)
    return np.unique(distinct[places.round().astype(int)])
