"""Tables of default settings, and the rules that fit them to a corpus and to `--minutes`.

Each family has its table in its own `defaults.py`. This module loads without TensorFlow.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from weam_tf.networks.task import Task

# The kinds of corpus that a table has columns for.
WORDS = "words"
SENTENCES = "sentences"
RUNNING_TEXT = "running text"
INFLECTION = "inflection"
# The prefix of a row that replaces another one when the optimizer is Muon.
MUON = "muon_"
# Weight decay assumes at least this many steps. A tiny corpus would otherwise get a huge decay.
FEW_STEPS = 700
# With fewer passes over the corpus a network memorises nothing, and needs no dropout.
MIN_PASSES_TO_OVERFIT = 2


class Table:
    """Default settings, with a row for each setting and a column for each corpus.

    Args:
        corpus: The kind of corpus that each column is for.
        pairs: The number of distinct pairs that each column is for.
        **rows: Each setting's value in every column. None leaves the setting as it is.
    """

    def __init__(self, corpus: Sequence[str], pairs: Sequence[int], **rows: Sequence[Any]) -> None:
        self.rows = rows
        cells = zip(corpus, pairs, *rows.values(), strict=True)
        self._columns = {
            (kind, size): {name: x for name, x in zip(rows, values, strict=True) if x is not None}
            for kind, size, *values in cells
        }

    def sizes(self, corpus: str) -> list[int]:
        """Return the numbers of pairs that the table has columns for, for one kind of corpus."""
        return [size for kind, size in self._columns if kind == corpus]

    def nearest_size(self, corpus: str, pairs: int) -> int:
        """Return the one of `sizes` that is nearest to `pairs`, by ratio."""
        return min(self.sizes(corpus), key=lambda size: abs(math.log(size / pairs)))

    def column(self, corpus: str, size: int) -> dict[str, Any]:
        """Return the settings for a kind of corpus and one of its `sizes`."""
        return dict(self._columns[corpus, size])

    def span(self, name: str) -> str:
        """Return the range of a setting's values, under either optimizer, if they are numbers.

        >>> GENERAL.span("batch_tokens"), GENERAL.span("learning_rate")
        ('384 to 2048', '0.002')
        """
        values = sorted({*self.rows[name], *self.rows.get(MUON + name, ())} - {None})
        if isinstance(values[0], bool | str):
            return ""
        return " to ".join(f"{value:g}" for value in dict.fromkeys([values[0], values[-1]]))

    def for_task(self, task: Task, max_epochs: int = 150, effort: float = 1.0) -> dict[str, Any]:
        """Return the nearest column for words or for sentences, with epochs that suit the task.

        Args:
            task: The corpus to train on.
            max_epochs: An upper limit on the passes over the distinct pairs.
            effort: A factor on the number of epochs.
        """
        size = self.nearest_size(corpus_of(task), task.pairs)
        values = self.column(corpus_of(task), size)
        passes = min(effort * scaled_epochs(values["epochs"], size, task), max_epochs)
        return {**values, "epochs": math.ceil(passes / task.repeats)}


def corpus_of(task: Task) -> str:
    """Return `WORDS` or `SENTENCES`, whichever the task has."""
    return WORDS if task.spelling else SENTENCES


def scaled_epochs(epochs: float, size: int, task: Task) -> float:
    """Scale the epochs of a column for `size` pairs by the inverse square root of the pairs."""
    return epochs * math.sqrt(size / task.pairs)


def for_short_run(
    usual: Mapping[str, Any], task: Task, tokens_per_minute: float, faster: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the changes to the usual settings of a run that has time for under half its epochs.

    Such a run takes a faster network, and its dropout rates fall with the passes that fit.

    Args:
        usual: The settings that the run would have without `--minutes`.
        task: The corpus and the time limit.
        tokens_per_minute: How many target tokens a model trains on in a minute.
        faster: The settings that make the family's network faster.
    """
    passes = task.minutes * tokens_per_minute / (task.pairs * task.length)
    wanted = usual["epochs"] * task.repeats
    if passes >= wanted / 2:
        return {}
    scale = math.sqrt(max(passes - MIN_PASSES_TO_OVERFIT, 0) / wanted)
    dropouts = {name: round(scale * rate, 2) for name, rate in usual.items() if "dropout" in name}
    return {**dropouts, **faster}


# The training settings of a network that has no table of its own, such as a user's. The learning
# rate is low enough to be safe for most networks.
# fmt: off
GENERAL = Table(
    corpus=        (WORDS, WORDS, WORDS,   SENTENCES, SENTENCES, SENTENCES, SENTENCES),
    pairs=         (800,   8_000, 100_000, 1_000,     8_000,     30_000,    300_000),
    epochs=        (60,    40,    8,       40,        24,        24,        8),
    subwords=      (1000,  1000,  1000,    1000,      2000,      4000,      8000),
    batch_tokens=  (384,   768,   1024,    384,       512,       1024,      2048),
    buckets=       (2,     3,     3,       2,         4,         12,        12),
    learning_rate= (0.002, 0.002, 0.002,   0.002,     0.002,     0.002,     0.002),
)
# fmt: on
