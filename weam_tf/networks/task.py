"""The description of a corpus that families choose settings from, and default training settings."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

Row = TypeVar("Row", bound=tuple[Any, ...])

MAX_EPOCHS = 150
POSITIONS_PER_TOKEN = 1.25  # a batch's padded size, relative to its real tokens
# Weight decay assumes at least this many steps. A tiny corpus would otherwise get a huge decay.
FEW_STEPS = 700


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
        core_minutes: The time limit in minutes times the number of cores, for a new model on a CPU.
            Otherwise it is infinite.
    """

    pairs: int
    length: float
    repeats: float
    spelling: bool
    can_copy: bool
    keeps_words: bool
    in_order: bool
    running_text: bool = False
    core_minutes: float = math.inf

    def steps(self, passes: float, batch_tokens: int) -> float:
        """Estimate the training steps needed for `passes` passes over the distinct pairs."""
        return passes * self.pairs * self.length * POSITIONS_PER_TOKEN / batch_tokens

    def nearest(self, spelling: Sequence[Row], sentences: Sequence[Row]) -> Row:
        """Return the table row whose corpus size is nearest to this task's, by ratio.

        Args:
            spelling: The rows for words or names. Each row begins with a number of pairs.
            sentences: The rows for sentences, in the same form.
        """
        rows = spelling if self.spelling else sentences
        return min(rows, key=lambda row: abs(math.log(row[0] / self.pairs)))


class Training(NamedTuple):
    """Default training settings for a corpus of about `pairs` pairs."""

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
    """Return the training settings that suit most networks on a task.

    Args:
        task: The corpus to train on.
        highest_rate: An upper limit on the learning rate. The default is likely to be safe for an
            unknown network.
        effort: A factor on the number of epochs.
    """
    row = task.nearest(SPELLING, SENTENCES)
    epochs = effort * row.epochs * math.sqrt(row.pairs / task.pairs)
    return {
        **{name: getattr(row, name) for name in Training._fields[2:]},
        "epochs": math.ceil(min(epochs, MAX_EPOCHS) / task.repeats),
        "learning_rate": min(row.learning_rate, highest_rate),
    }
