"""What a family is told of a corpus, and the training that suits most networks on it."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

Row = TypeVar("Row", bound=tuple[Any, ...])

MOST_EPOCHS = 150
PADDED = 1.25  # a batch's positions, relative to its real tokens
# Weight decay assumes at least this many steps. A tiny corpus would otherwise get a huge decay.
FEW_STEPS = 700


@dataclasses.dataclass(frozen=True)
class Task:
    pairs: int  # distinct ones
    length: float  # of the mean target: in words, or in characters if it is spelled out
    repeats: float  # how often the mean one is listed
    spelling: bool  # whether the texts are words or names, and not sentences
    # Whether one tokenizer can serve both sides, and a target repeats much of its source's tokens.
    can_copy: bool
    keeps_words: bool  # whether what it repeats is whole words
    in_order: bool  # whether they are words whose targets follow the order of their sources
    running_text: bool = False  # whether most lines repeat another, as most inputs then will
    core_minutes: float = math.inf  # the time that a new model on a CPU may take, times its cores

    def steps(self, passes: float, batch_tokens: int) -> float:
        """Estimate how many batches make that many passes over the distinct pairs."""
        return passes * self.pairs * self.length * PADDED / batch_tokens

    def nearest(self, spelling: Sequence[Row], sentences: Sequence[Row]) -> Row:
        """Of rows that begin with a number of pairs, the nearest by ratio."""
        rows = spelling if self.spelling else sentences
        return min(rows, key=lambda row: abs(math.log(row[0] / self.pairs)))


class Training(NamedTuple):
    pairs: int
    epochs: int
    subwords: int
    batch_tokens: int
    buckets: int
    learning_rate: float


# fmt: off
SPELLING = (
    #        pairs epochs subwords batch buckets rate
    Training(800,     60,   1000,   384,   2,    4e-3),
    Training(8_000,   40,   1000,   768,   3,    4e-3),
    Training(100_000,  8,   1000,  1024,   3,    4e-3),
)
SENTENCES = (
    Training(1_000,   40,   1000,   384,   2,    4e-3),
    Training(8_000,   24,   2000,   512,   4,    3e-3),
    Training(30_000,  24,   4000,  1024,   12,   2e-3),
    Training(300_000,  8,   8000,  2048,   12,   2e-3),
)
# fmt: on


def usual_training(task: Task, highest_rate: float = 2e-3, effort: float = 1.0) -> dict[str, Any]:
    """The default rate is one that a network we have never seen is likely to bear."""
    row = task.nearest(SPELLING, SENTENCES)
    epochs = effort * row.epochs * math.sqrt(row.pairs / task.pairs)
    return {
        **{name: getattr(row, name) for name in Training._fields[2:]},
        "epochs": math.ceil(min(epochs, MOST_EPOCHS) / task.repeats),
        "learning_rate": min(row.learning_rate, highest_rate),
    }
