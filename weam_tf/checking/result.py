"""The result of a check. This module loads without TensorFlow."""

import dataclasses
from typing import TextIO

from weam_tf.base.files import PathLike, write_lines
from weam_tf.evaluation.intervals import ACCURACY, Interval, described_accuracy, described_interval
from weam_tf.text.formats.reviews import CheckedPair, check_lines


@dataclasses.dataclass(frozen=True)
class Check:
    """What cross-validation found.

    Attributes:
        rows: Each distinct pair, most suspect first. A row has the attributes `source`, `target`,
            `answer`, `token` and `probability`, which are the columns of the table.
        metric: The name of the score, such as `exact_match`.
        score: The score of the answers, each from a model that did not train on its source.
        interval: The bounds of the score's 95% confidence interval.
        count: The number of answers that were scored.
        tagged: Whether the sources have tags.
    """

    rows: list[CheckedPair] = dataclasses.field(repr=False)
    metric: str
    score: float
    interval: Interval
    count: int
    tagged: bool = dataclasses.field(repr=False)

    def write(self, out: PathLike | TextIO) -> None:
        """Write the table of `weam check` to a path or a text stream."""
        write_lines(check_lines(self.rows, self.tagged), out)

    def __str__(self) -> str:
        detail = f"{self.count:,} answers, {described_interval(self.interval)}"
        if self.metric == ACCURACY:
            detail = described_accuracy(self.score, self.count, self.interval)
        return f"Cross-validation scored {self.score:.2f} {self.metric}: {detail}."
