"""Batches whose memory does not grow with the beam, the vocabulary or one long text."""

from typing import NamedTuple

# A batch holds about this many numbers in its widest tensors, unless one sentence needs more.
NUMBERS = 2**24


class Sizes(NamedTuple):
    """How many numbers a network holds for one hypothesis."""

    position: int  # its logits, states and gates
    table: int = 0  # what grows with the source, for the longest

    def positions_within_budget(self, slots: int = 1) -> int:
        """How many positions may be computed at once, if each has so many hypotheses."""
        return max(NUMBERS // (slots * (self.position + slots)), 1)

    def searches_within_budget(self, slots: int) -> int:
        """How many texts may be searched at once. Few are of the longest, so tables get more."""
        by_tables = 4 * NUMBERS // (slots * self.table + 1)
        return max(min(self.positions_within_budget(slots), by_tables), 1)
