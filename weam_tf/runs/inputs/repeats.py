"""Merging repeated training pairs into one weighted pair each.

Running text lists its commonest word a thousand times. Training on that word once, with more
weight, is enough.
"""

import collections
import math

from weam_tf.text.pairs import Pairs


def with_repeat_weights(pairs: Pairs) -> tuple[Pairs, list[float] | None]:
    """Return the distinct pairs and a weight for each, or `pairs` and None if none is repeated.

    A source's weight is 1 plus the logarithm of its count. Its targets share that weight in
    proportion to their counts, so the model still learns their true probabilities.

    >>> distinct, weights = with_repeat_weights(Pairs(list("aaaab"), list("xxxyz")))
    >>> list(distinct), [round(weight, 2) for weight in weights]
    ([('a', 'x'), ('a', 'y'), ('b', 'z')], [1.79, 0.6, 1.0])
    """
    counts, sources = collections.Counter(pairs), collections.Counter(pairs.sources)
    if len(counts) == len(pairs):
        return pairs, None
    weights = [
        (1 + math.log(sources[source])) * count / sources[source]
        for (source, _), count in counts.items()
    ]
    return Pairs(*zip(*counts, strict=True)), weights
