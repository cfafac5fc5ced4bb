"""`Pairs` of source and target sentences, and the compact `Texts` that hold each side."""

import array
import hashlib
import itertools
import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import overload

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.base.spool import Spool
from weam_tf.text.lines import normalized_spaces

# The number of texts that are packed at once, or read through one view of the packed bytes.
TEXTS_PER_BLOCK = 100


class Texts(Sequence[str]):
    """A list of strings packed as UTF-8. Millions of them take little memory."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._bytes = Spool()
        self._ends = array.array("q", [0])
        self.extend(texts)

    def append(self, text: str) -> None:
        self.extend([text])

    def extend(self, texts: Iterable[str]) -> None:
        texts = iter(texts)
        while block := list(itertools.islice(texts, TEXTS_PER_BLOCK)):
            try:
                encoded = list(map(str.encode, block))
            except TypeError:
                place = next(i for i, text in enumerate(block) if not isinstance(text, str))
                number, kind = len(self) + place + 1, type(block[place]).__name__
                raise InputError(f"Text {number} is {kind}, not a string.") from None
            self._ends.extend(itertools.accumulate(map(len, encoded), initial=self._ends.pop()))
            self._bytes.extend(b"".join(encoded))

    def truncate(self, length: int) -> None:
        """Keep only the first `length` texts."""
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
        """Iterate over the texts at the given indices."""
        blocks = ([text.decode() for text in block] for block in self._encoded_blocks(places))
        return itertools.chain.from_iterable(blocks)

    def checksums(self) -> np.ndarray:
        """Return the CRC-32 of each text. This processes a few million texts a second."""
        encoded = itertools.chain.from_iterable(self._encoded_blocks(range(len(self))))
        return np.fromiter(map(zlib.crc32, encoded), np.uint64, len(self))

    def _encoded_blocks(
        self, places: Sequence[int] | np.ndarray
    ) -> Iterator[list[bytes | bytearray]]:
        for start in range(0, len(places), TEXTS_PER_BLOCK):
            view, ends = self._bytes.view(), self._ends
            block = places[start : start + TEXTS_PER_BLOCK]
            block = block.tolist() if isinstance(block, np.ndarray) else block
            yield [view[ends[place] : ends[place + 1]] for place in block]


class Pairs:
    """Aligned `sources` and `targets`, each a sequence of strings.

    >>> pairs = Pairs(["ein hund", "eine katze"], ["a dog", "a cat"])
    >>> len(pairs), pairs.targets[1]
    (2, 'a cat')
    """

    # For pairs read from one file: the value of `--columns` that was given or detected.
    columns: str | None = None
    # For pairs read from a lexicon: the probabilities in the file, by the index of their pair.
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

    def split(
        self, size: int, seed: int = 0, *, keep: Sequence[int] = ()
    ) -> tuple["Pairs", "Pairs"]:
        """Hold out about `size` pairs, and return the remaining pairs and the held-out ones.

        No source sentence is in both parts. `seed` fixes the random choice. The pairs at the
        indices in `keep` are held out only if no others can be.
        """
        keys = source_keys(self.sources, seed)
        groups, counts = np.unique(keys, return_counts=True)
        if not 0 < size < len(self) or len(groups) == 1:
            raise InputError(
                f"Cannot hold out {size:,} of {len(self):,} pairs and keep their sources apart."
            )
        # A source with far more targets than the others would make up the held-out pairs alone.
        usual = counts <= max(size // 4, np.quantile(counts, 0.5, method="lower"))
        if (free := usual & ~np.isin(groups, keys[list(keep)])).any():
            usual = free
        enough = np.searchsorted(np.cumsum(counts[usual]), size) + 1
        held = np.isin(keys, groups[usual][: min(enough, len(groups) - 1)])
        return self.at(np.flatnonzero(~held)), self.at(np.flatnonzero(held))

    def at(self, rows: np.ndarray) -> "Pairs":
        """Return the pairs at the given indices. The result keeps `columns` but not `weights`."""
        chosen = Pairs(self.sources.at(rows), self.targets.at(rows))
        chosen.columns = self.columns
        return chosen

    def checksums(self) -> np.ndarray:
        """Return a 64-bit checksum of each pair, whose upper 32 bits are its source's."""
        return self.sources.checksums() << np.uint64(32) | self.targets.checksums()

    def without_doubling(self, most: float = math.inf) -> "Pairs":
        """Return one copy of the corpus, if the whole of it is listed several times.

        The pairs are returned unchanged if there are more than `most` copies.
        """
        keys = self.checksums()
        order = np.argsort(keys, kind="stable")
        _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        if not 1 < (times := np.gcd.reduce(counts)) <= most:
            return self
        occurrence = np.arange(len(self)) - np.repeat(starts, counts)
        return self.at(np.sort(order[occurrence < np.repeat(counts // times, counts)]))


def source_keys(sources: Iterable[str], seed: int) -> np.ndarray:
    """Return a seeded hash of each source. Sources that differ only in their spaces share one."""
    seeded = (f"{seed} {normalized_spaces(source)}".encode() for source in sources)
    hashes = (int.from_bytes(hashlib.blake2b(text, digest_size=7).digest()) for text in seeded)
    return np.fromiter(hashes, np.int64)
