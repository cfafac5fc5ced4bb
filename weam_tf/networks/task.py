"""The description of a corpus, from which a family chooses its settings."""

import dataclasses
import math
from collections.abc import Sequence

POSITIONS_PER_TOKEN = 1.25  # a batch's padded size, relative to its real tokens


@dataclasses.dataclass(frozen=True)
class Task:
    """The properties of a training corpus from which a family chooses its settings.

    Attributes:
        pairs: The number of distinct pairs.
        length: The mean target length, in words, or in characters if targets are spelled out.
        repeats: How many times the corpus lists a distinct pair, on average.
        spelling: Whether the texts are words or names rather than sentences.
        can_copy: Whether one tokenizer can serve both sides, and targets repeat many of their
            sources' tokens.
        keeps_words: Whether targets repeat whole words of their sources.
        in_order: Whether the texts are words whose targets follow the order of their sources.
        running_text: Whether most lines repeat another line, as most later inputs then will.
        inflects: Whether the sources are words with tags, and the targets are spelled out.
        minutes: The time limit of a new model on a CPU. Otherwise it is infinite.
        cores: The number of cores to train on.
        examples: A sample of the distinct pairs, without their tags.
    """

    pairs: int
    length: float
    repeats: float
    spelling: bool
    can_copy: bool
    keeps_words: bool
    in_order: bool
    running_text: bool = False
    inflects: bool = False
    minutes: float = math.inf
    cores: int = 1
    examples: Sequence[tuple[str, str]] = ()

    def steps(self, passes: float, batch_tokens: int) -> float:
        """Estimate the training steps needed for `passes` passes over the distinct pairs."""
        return passes * self.pairs * self.length * POSITIONS_PER_TOKEN / batch_tokens
