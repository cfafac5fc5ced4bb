"""Batch sizes that keep memory from growing with the beam, the vocabulary or one long text."""

from typing import NamedTuple

# A batch holds about this many numbers in its widest tensors, unless one sentence needs more.
NUMBERS = 2**24


class Sizes(NamedTuple):
    """How many numbers a network holds for one hypothesis."""

    position: int  # the logits, states and gates of one position
    table: int = 0  # the tensors that grow with the source, at the longest source

    def positions_within_budget(self, slots: int = 1) -> int:
        """Return how many positions may be computed at once, if each has `slots` hypotheses."""
        return max(NUMBERS // (slots * (self.position + slots)), 1)

    def searches_within_budget(self, slots: int) -> int:
        """Return how many texts may be searched at once, if each has `slots` hypotheses.

        Few sources have the greatest length, so the tables get four times the budget.
        """
        by_tables = 4 * NUMBERS // (slots * self.table + 1)
        return max(min(self.positions_within_budget(slots), by_tables), 1)
