import csv
import io
from pathlib import Path
from typing import Any

import keras

from weam_tf.base.files import PathLike, write_text
from weam_tf.models.devices import is_chief


class CSVLog(keras.callbacks.Callback):
    """One row of logs for each epoch. Unlike Keras's, it has each epoch once after a resume."""

    def __init__(self, path: PathLike) -> None:
        super().__init__()
        self.path = Path(path)
        self.rows: list[dict[str, float]] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        # A run that ended part-way through an epoch takes that epoch up again if it is extended.
        self.rows = [row for row in self.rows if row["epoch"] != epoch + 1]
        self.rows.append({"epoch": epoch + 1, **{name: float(x) for name, x in logs.items()}})
        if is_chief(self.model):
            text = io.StringIO()
            names = dict.fromkeys(name for row in self.rows for name in row)
            writer = csv.DictWriter(text, list(names), lineterminator="\n")
            writer.writeheader()
            writer.writerows(self.rows)
            write_text(self.path, text.getvalue())

    def get_state(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def set_state(self, state: dict[str, Any]) -> None:
        self.rows = state["rows"]
