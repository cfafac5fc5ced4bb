"""Choosing the few padded shapes of an epoch. XLA compiles once for each."""

import numpy as np

# The relative costs of a source position and of a target position, which costs about double.
COSTS = np.array([1, 2])
# The maximum number of bucket lengths that are considered for each side.
MAX_CANDIDATE_LENGTHS = 48
# If a text has more tokens than this, all lengths are first rounded up to the candidate lengths.
LONG = 256


def choose_buckets(
    lengths: np.ndarray, max_buckets: int, min_saving: float, min_share: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Choose bucket shapes that waste little on padding.

    Args:
        lengths: The source and target lengths, of shape `(pairs, 2)`.
        max_buckets: The maximum number of shapes to return.
        min_saving: The target positions that one more shape must save.
        min_share: The share of the total cost that one more shape must save.

    Returns:
        Each bucket's source and target length, `(buckets, 2)`, and each pair's bucket, `(pairs,)`.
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
    # cost[shape, kind] is the cost of all pairs of that kind, when they are padded to that shape.
    cost = np.where(fits, (shapes @ COSTS).astype(np.float32)[:, None], np.float32("inf"))
    cost *= counts

    def best_addition(others: list[int]) -> int:
        so_far = cost[others].min(axis=0, initial=np.inf)
        return int(np.minimum(cost, so_far).sum(axis=1).argmin())

    def total(chosen: list[int]) -> float:
        return float(cost[chosen].min(axis=0).sum())

    # Add the best shape greedily, then re-choose each shape in turn until the cost stops falling.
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
    """Return the distinct lengths, or if they are too many, a subset that favours short ones."""
    distinct = np.unique(lengths)
    if len(distinct) <= MAX_CANDIDATE_LENGTHS:
        return distinct
    places = np.linspace(0, 1, MAX_CANDIDATE_LENGTHS) ** 1.5 * (len(distinct) - 1)
    return np.unique(distinct[places.round().astype(int)])
