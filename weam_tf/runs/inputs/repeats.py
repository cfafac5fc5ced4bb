"""Running text lists its commonest word a thousand times. Once is enough, with more weight."""

import collections
import math

from weam_tf.text.pairs import Pairs


def weighed(pairs: Pairs) -> tuple[Pairs, list[float] | None]:
    """The distinct pairs, and a weight for each if any was repeated.

    A source weighs by the logarithm of its count. Its targets share that as they share the count,
    so their probabilities are learned as they are.

    >>> distinct, weights = weighed(Pairs(list("aaaab"), list("xxxyz")))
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
