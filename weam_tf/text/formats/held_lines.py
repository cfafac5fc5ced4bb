"""A file's lines, held so that they can be judged as a whole before they are read as pairs."""

import collections
import itertools
import zlib
from collections.abc import Iterable, Iterator

BLOCK_LINES, SAMPLE_LINES = 5_000, 1_000


class HeldLines:
    """Packed as UTF-8. Reading the file twice would take less memory, but a pipe cannot be."""

    def __init__(self, lines: Iterable[str]) -> None:
        lines = iter(lines)
        blocks = iter(lambda: list(itertools.islice(lines, BLOCK_LINES)), [])
        self._blocks = collections.deque("\n".join(block).encode() for block in blocks)

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            yield from block.decode().split("\n")

    def released(self) -> Iterator[str]:
        """The lines for the last time, giving their memory back on the way."""
        while self._blocks:
            yield from self._blocks.popleft().decode().split("\n")

    def hold(self, text: str) -> bool:
        return any(text.encode() in block for block in self._blocks)

    def sample(self) -> list[str]:
        """Distinct lines, picked by their hash, so that order and repeats make no difference."""
        kept: list[bytes] = []
        for block in self._blocks:
            limit = zlib.crc32(kept[-1]) if len(kept) == SAMPLE_LINES else 2**32
            low = {line for line in block.split(b"\n") if zlib.crc32(line) <= limit}
            kept = sorted(low.union(kept), key=zlib.crc32)[:SAMPLE_LINES]
        return [line.decode() for line in kept]
