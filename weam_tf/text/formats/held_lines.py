"""A file's lines, held in memory so that its layout can be detected before its pairs are read."""

import collections
import itertools
import zlib
from collections.abc import Iterable, Iterator

BLOCK_LINES = 5_000  # lines that are packed into one bytes object
SAMPLE_LINES = 1_000  # lines from which a file's layout is detected


class HeldLines:
    """Lines packed as UTF-8, which can be iterated over many times.

    Reading the file twice would take less memory, but a pipe cannot be read twice.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        lines = iter(lines)
        blocks = iter(lambda: list(itertools.islice(lines, BLOCK_LINES)), [])
        self._blocks = collections.deque("\n".join(block).encode() for block in blocks)

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            yield from block.decode().split("\n")

    def released(self) -> Iterator[str]:
        """Yield the lines for the last time, and free each block as it is read."""
        while self._blocks:
            yield from self._blocks.popleft().decode().split("\n")

    def hold(self, text: str) -> bool:
        """Return whether `text` occurs anywhere in the lines."""
        return any(text.encode() in block for block in self._blocks)

    def sample(self) -> list[str]:
        """Return up to `SAMPLE_LINES` distinct lines.

        The lines with the lowest hashes are chosen, so order and repeats make no difference.
        """
        kept: list[bytes] = []
        for block in self._blocks:
            limit = zlib.crc32(kept[-1]) if len(kept) == SAMPLE_LINES else 2**32
            low = {line for line in block.split(b"\n") if zlib.crc32(line) <= limit}
            kept = sorted(low.union(kept), key=zlib.crc32)[:SAMPLE_LINES]
        return [line.decode() for line in kept]
