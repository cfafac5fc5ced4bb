"""The CSV log of a run, and the mean log of an ensemble."""

import collections
import csv
import io
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import keras

from weam_tf.base.files import PathLike, write_text
from weam_tf.models.devices import is_chief


class CSVLog(keras.callbacks.Callback):
    """Writes a row of logs for each epoch to the CSV file at `path`.

    Unlike Keras's `CSVLogger`, it lists each epoch only once after a run is resumed.
    """

    def __init__(self, path: PathLike) -> None:
        super().__init__()
        self.path = Path(path)
        self.rows: list[dict[str, float]] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        # A run that ended part-way through an epoch takes that epoch up again if it is extended.
        self.rows = [row for row in self.rows if row["epoch"] != epoch + 1]
        self.rows.append({"epoch": epoch + 1, **{name: float(x) for name, x in logs.items()}})
        if is_chief(self.model):
            _write(self.path, self.rows)

    def get_state(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def set_state(self, state: dict[str, Any]) -> None:
        self.rows = state["rows"]


def write_mean(path: Path, logs: Iterable[Path]) -> None:
    """Write to `path` the mean of several CSV logs, for each epoch and each column."""
    epochs: dict[int, Any] = collections.defaultdict(lambda: collections.defaultdict(list))
    for log in filter(Path.exists, logs):
        for row in csv.DictReader(log.read_text(encoding="utf-8").splitlines()):
            figures = epochs[int(row.pop("epoch"))]
            for name in filter(row.get, row):
                figures[name].append(float(row[name]))
    rows = [
        {"epoch": epoch, **{name: statistics.fmean(each) for name, each in figures.items()}}
        for epoch, figures in epochs.items()
    ]
    _write(path, rows)


def _write(path: Path, rows: list[dict[str, float]]) -> None:
    text, names = io.StringIO(), dict.fromkeys(name for row in rows for name in row)
    writer = csv.DictWriter(text, list(names), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())
