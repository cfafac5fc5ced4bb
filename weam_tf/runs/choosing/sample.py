"""The sample of a corpus from which settings are chosen, and how well units cover its texts."""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs

MAX_SAMPLE_PAIRS = 4000
MAX_TARGETS_PER_SOURCE = 8
# Texts are cut to this length, so that one runaway line costs no time. It is far beyond the longest
# text that a run trains on.
MAX_CHARACTERS = 20_000
# A unit can be learned if it occurs in more texts than this.
MAX_TEXTS_OF_SCARCE_UNIT = 10


@dataclasses.dataclass(frozen=True)
class Sample:
    """Some distinct, non-blank pairs of a corpus.

    Pairs are selected by checksum, so neither the corpus's order nor its repeats affect the sample.

    Attributes:
        pairs: The sampled sources and targets.
        distinct: The number of distinct pairs in the whole corpus.
    """

    pairs: list[tuple[str, str]]
    distinct: int

    @classmethod
    def of(cls, corpus: Pairs) -> Self:
        """Draw the sample of a corpus."""
        keys, rows = np.unique(corpus.checksums(), return_index=True)
        sources = keys >> np.uint64(32)
        nth_target = np.arange(len(keys)) - np.searchsorted(sources, sources)
        pairs = [
            (source[:MAX_CHARACTERS], target[:MAX_CHARACTERS])
            for source, target in corpus.at(
                rows[nth_target < MAX_TARGETS_PER_SOURCE][:MAX_SAMPLE_PAIRS]
            )
            if not is_blank(source) and not is_blank(target)
        ]
        # A corpus of blanks is refused later, where the reason is known.
        return cls(pairs or [("a", "b")], len(keys))


class UnitCoverage(NamedTuple):
    """How well one kind of unit, such as words or characters, would cover texts unseen in training.

    This is a leave-one-out estimate: each text in turn counts as unseen, and the others as the
    training data.
    """

    lost: float  # the share of texts that hold an unseen unit
    unseen: float  # the share of units that are unseen
    scarce: float  # the share of units that were seen too seldom to learn
    kinds: int  # the number of distinct units

    @classmethod
    def of(cls, texts: Sequence[str], units_of: Callable[[str], Iterable[str]]) -> Self:
        """Measure the coverage of `texts` by the units that `units_of` splits a text into."""
        unit_sets = [set(units_of(text)) - {" "} for text in texts]
        text_counts = collections.Counter(unit for units in unit_sets for unit in units)
        singletons = {unit for unit, count in text_counts.items() if count == 1}
        total = max(text_counts.total(), 1)
        return cls(
            sum(not units.isdisjoint(singletons) for units in unit_sets) / len(unit_sets),
            len(singletons) / total,
            sum(count for count in text_counts.values() if count <= MAX_TEXTS_OF_SCARCE_UNIT)
            / total,
            len(text_counts),
        )
