"""Source and target sentences, side by side."""

import array
import hashlib
import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import overload

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.base.spool import Spool
from weam_tf.text.lines import squeezed

# So many texts are read through one view of their bytes.
AT_ONCE = 1000


class Texts(Sequence[str]):
    """A list of strings packed as UTF-8. Millions of them take little memory."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._bytes = Spool()
        self._ends = array.array("q", [0])
        for text in texts:
            self.append(text)

    def append(self, text: str) -> None:
        if not isinstance(text, str):
            raise InputError(f"Text {len(self) + 1} is {type(text).__name__}, not a string.")
        self._bytes.extend(text.encode())
        self._ends.append(self._bytes.size)

    def truncate(self, length: int) -> None:
        del self._ends[length + 1 :]
        self._bytes.truncate(self._ends[-1])

    def __len__(self) -> int:
        return len(self._ends) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        places = range(len(self))[index]
        return next(self.at([places])) if isinstance(places, int) else list(self.at(places))

    def __iter__(self) -> Iterator[str]:
        return self.at(range(len(self)))

    def at(self, places: Sequence[int] | np.ndarray) -> Iterator[str]:
        return (text.decode() for text in self._encoded(places))

    def checksums(self) -> np.ndarray:
        """A 32-bit number for each text, at a few million a second."""
        return np.fromiter(map(zlib.crc32, self._encoded(range(len(self)))), np.uint64, len(self))

    def _encoded(self, places: Sequence[int] | np.ndarray) -> Iterator[bytes | bytearray]:
        for start in range(0, len(places), AT_ONCE):
            view, ends = self._bytes.view(), self._ends
            for place in map(int, places[start : start + AT_ONCE]):
                yield view[ends[place] : ends[place + 1]]


class Pairs:
    """Aligned `sources` and `targets`, each a sequence of strings.

    >>> pairs = Pairs(["ein hund", "eine katze"], ["a dog", "a cat"])
    >>> len(pairs), pairs.targets[1]
    (2, 'a cat')
    """

    # Of pairs from one file: the `--columns` that read it so, whether they were given or found.
    columns: str | None = None
    # Of a lexicon's pairs: the probability that the file gives one, by its place.
    weights: Mapping[int, float] = {}

    def __init__(self, sources: Iterable[str], targets: Iterable[str]) -> None:
        if isinstance(sources, str) or isinstance(targets, str):
            raise InputError("Pairs takes two lists of sentences. To read files, use read_pairs.")
        self.sources = sources if isinstance(sources, Texts) else Texts(sources)
        self.targets = targets if isinstance(targets, Texts) else Texts(targets)
        if len(self.sources) != len(self.targets):
            raise InputError(
                f"There are {len(self.sources):,} sources but {len(self.targets):,} targets."
            )

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(self.sources, self.targets, strict=True)

    def split(self, size: int, seed: int = 0) -> tuple["Pairs", "Pairs"]:
        """The rest, and about `size` held-out pairs. No source sentence is on both sides."""
        keys = np.fromiter((_split_key(source, seed) for source in self.sources), np.int64)
        groups, counts = np.unique(keys, return_counts=True)
        if not 0 < size < len(self) or len(groups) == 1:
            raise InputError(
                f"Cannot hold out {size:,} of {len(self):,} pairs and keep their sources apart."
            )
        # A source with far more targets than the others would make up the held-out pairs alone.
        usual = counts <= max(size // 4, np.quantile(counts, 0.5, method="lower"))
        enough = np.searchsorted(np.cumsum(counts[usual]), size) + 1
        held = np.isin(keys, groups[usual][: min(enough, len(groups) - 1)])
        return self.at(np.flatnonzero(~held)), self.at(np.flatnonzero(held))

    def at(self, rows: np.ndarray) -> "Pairs":
        chosen = Pairs(self.sources.at(rows), self.targets.at(rows))
        chosen.columns = self.columns
        return chosen

    def checksums(self) -> np.ndarray:
        """A number for each pair, whose upper half is its source's."""
        return self.sources.checksums() << np.uint64(32) | self.targets.checksums()

    def without_doubling(self, most: float = math.inf) -> "Pairs":
        """Once over, if all of it is listed several times over, and at `most` so many."""
        keys = self.checksums()
        order = np.argsort(keys, kind="stable")
        _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        if not 1 < (times := np.gcd.reduce(counts)) <= most:
            return self
        listing = np.arange(len(self)) - np.repeat(starts, counts)
        return self.at(np.sort(order[listing < np.repeat(counts // times, counts)]))


def _split_key(source: str, seed: int) -> int:
    """A random number that is the same for sources that a tokenizer cannot tell apart."""
    seeded = f"{seed} {squeezed(source)}".encode()
    return int.from_bytes(hashlib.blake2b(seeded, digest_size=7).digest())
