"""The few facts about a corpus that the choice of settings rests on."""

import collections
import dataclasses
import random
import re
import unicodedata
from collections.abc import Sequence
from typing import Self

from weam_tf.data import Pairs
from weam_tf.text.lines import squeezed

SAMPLE = 3000
# So that one runaway line cannot decide the means.
MOST_CHARACTERS = 1000


@dataclasses.dataclass(frozen=True)
class SideStatistics:
    words: float  # between spaces, in the mean text
    characters: float
    distinct_words: int
    unseen_words: float  # the share seen only once, which estimates that of new ones in new text
    alphabet: int
    decomposed_alphabet: int  # with accents and syllable blocks taken apart

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        counts = collections.Counter(word for text in texts for word in text.split())
        characters = "".join(set("".join(texts)))
        return cls(
            words=counts.total() / len(texts),
            characters=sum(map(len, texts)) / len(texts),
            distinct_words=len(counts),
            unseen_words=sum(count == 1 for count in counts.values()) / counts.total(),
            alphabet=len(characters),
            decomposed_alphabet=len(set(unicodedata.normalize("NFD", characters))),
        )

    @property
    def word_length(self) -> float:
        return (self.characters + 1) / self.words - 1


@dataclasses.dataclass(frozen=True)
class Statistics:
    pairs: int
    source: SideStatistics
    target: SideStatistics
    # The shares of a target's words, and of its pairs of characters, that its source holds too.
    word_overlap: float
    character_overlap: float

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        # Not an even stride: some corpora alternate between kinds of sentence.
        rows = random.Random(0).sample(range(len(pairs)), min(SAMPLE, len(pairs)))
        sample = [(_cleaned(pairs.sources[i]), _cleaned(pairs.targets[i])) for i in rows]
        # A corpus of blanks is refused later, where the reason is known.
        sample = [pair for pair in sample if all(pair)] or [("a", "b")]
        sources, targets = zip(*sample, strict=True)
        return cls(
            len(pairs),
            SideStatistics.of(sources),
            SideStatistics.of(targets),
            _overlap(sample, r"[^\s!-/:-@]+"),
            _overlap(sample, r"(?=(..))"),
        )


def _cleaned(text: str) -> str:
    return squeezed(text[:MOST_CHARACTERS])


def _overlap(pairs: Sequence[tuple[str, str]], unit: str) -> float:
    shared = total = 0
    for source, target in pairs:
        held, wanted = set(re.findall(unit, source)), re.findall(unit, target)
        shared += sum(each in held for each in wanted)
        total += len(wanted)
    return shared / max(total, 1)
