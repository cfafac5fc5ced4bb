"""The pairs that choices are judged on. Neither their order nor their repeats change which."""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs

SIZE = 4000
MOST_TARGETS_A_SOURCE = 8
# Far past the longest text that trains, so that one runaway line costs nothing.
MOST_CHARACTERS = 20_000
# A unit that more texts than this hold can be learned.
FEW = 10


@dataclasses.dataclass(frozen=True)
class Sample:
    pairs: list[tuple[str, str]]
    distinct: int  # pairs in the whole corpus

    @classmethod
    def of(cls, corpus: Pairs) -> Self:
        keys, rows = np.unique(corpus.checksums(), return_index=True)
        sources = keys >> np.uint64(32)
        nth_target = np.arange(len(keys)) - np.searchsorted(sources, sources)
        pairs = [
            (source[:MOST_CHARACTERS], target[:MOST_CHARACTERS])
            for source, target in corpus.at(rows[nth_target < MOST_TARGETS_A_SOURCE][:SIZE])
            if not is_blank(source) and not is_blank(target)
        ]
        # A corpus of blanks is refused later, where the reason is known.
        return cls(pairs or [("a", "b")], len(keys))


class Fit(NamedTuple):
    """How some units would serve a text that training had not seen. Each text takes that role in
    turn, against all the others."""

    lost: float  # the share of texts that hold an unseen unit
    unseen: float  # the share of units that are unseen
    scarce: float  # the share of units that were seen too seldom to learn
    kinds: int

    @classmethod
    def of(cls, texts: Sequence[str], units_of: Callable[[str], Iterable[str]]) -> Self:
        held = [set(units_of(text)) - {" "} for text in texts]
        holders = collections.Counter(unit for units in held for unit in units)
        once = {unit for unit, count in holders.items() if count == 1}
        total = max(holders.total(), 1)
        return cls(
            sum(not units.isdisjoint(once) for units in held) / len(held),
            len(once) / total,
            sum(count for count in holders.values() if count <= FEW) / total,
            len(holders),
        )
