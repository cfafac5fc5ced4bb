"""A run's folder: who may write to it, and whether it holds this run."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weam_tf.errors import InputError
from weam_tf.files import write_text
from weam_tf.inference.archive import RUN_MODEL
from weam_tf.training.locks import sole_writer
from weam_tf.training.run_data import file_digest
from weam_tf.training.settings import Settings
from weam_tf.training.state_file import check_same

FORMAT_VERSION = 1
# Files count by their contents, so that they may move. The others do not change the result.
MAY_CHANGE = (
    *("train", "valid", "tokenizer_files", "init_from"),
    *("out", "checkpoint_steps", "tensorboard", "xla"),
)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.record = self.path / "run.json"
        self.data = self.path / "data.npz"
        self.model = self.path / RUN_MODEL
        self.log = self.path / "log.csv"

    @contextlib.contextmanager
    def claimed(self, settings: Settings, chief: bool) -> Iterator[None]:
        """Hold the folder for this run, or refuse if it is another's. Only the chief writes."""
        self._record = {
            "format_version": FORMAT_VERSION,
            "settings": dataclasses.asdict(settings),
            "contents": _contents(settings),
        }
        if not self.record.exists() and self.path.exists():
            if not self.path.is_dir():
                raise InputError(f"{self.path} is a file. Choose another --out.")
            if others := sorted(p.name for p in self.path.iterdir() if p.name[0] != "."):
                raise InputError(f"{self.path} holds {others[0]} and no run. Choose another --out.")
        with sole_writer(self.path / ".lock") if chief else contextlib.nullcontext():
            if self.record.exists():
                before, now = _identity(self.read_record()), _identity(self._record)
                check_same(self.path, before, now, _with_newer_settings)
            yield

    def write_record(self) -> None:
        write_text(self.record, json.dumps(self._record, indent=2) + "\n")

    def read_record(self) -> dict[str, Any]:
        try:
            record = json.loads(self.record.read_text(encoding="utf-8"))
            newer = record["format_version"] > FORMAT_VERSION
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.record} is damaged, or is not a run's record.") from None
        if newer:
            raise InputError(f"{self.path} is in a newer format. Upgrade weam_tf to resume it.")
        return record


def _contents(settings: Settings) -> dict[str, Any]:
    files = {name: getattr(settings, name) for name in MAY_CHANGE[:3]}
    if settings.init_from:
        parent = Path(settings.init_from)
        files["init_from"] = [str(parent / RUN_MODEL if parent.is_dir() else parent)]
    return {f"the hash of {name}": list(map(file_digest, paths)) for name, paths in files.items()}


def _identity(record: dict[str, Any]) -> dict[str, Any]:
    settings = {name: x for name, x in record["settings"].items() if name not in MAY_CHANGE}
    return {**settings, **record["contents"]}


def _with_newer_settings(identity: dict[str, Any]) -> dict[str, Any]:
    fields = (field for field in dataclasses.fields(Settings) if field.name not in MAY_CHANGE)
    return {**{field.name: field.metadata["formerly"] for field in fields}, **identity}
