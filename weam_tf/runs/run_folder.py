"""A run's folder: who may write to it, and whether it holds this run."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.files import write_text
from weam_tf.base.locks import sole_writer
from weam_tf.base.versions import FORMAT_VERSION
from weam_tf.networks.families import FAMILIES
from weam_tf.runs.settings import LENGTHS, Settings, settings_class, settings_from
from weam_tf.settings.retired import without_retired
from weam_tf.storage.model_file import RUN_MODEL, RUN_RECORD, record_of
from weam_tf.storage.state_file import CHECKPOINT, DIVERGED, check_same

TRAINING_DATA = "the hash of train"
# Files count by their contents, so that they may move. The others do not change the result.
MAY_CHANGE = (
    *("train", "valid", "tokenizer_files", "init_from", "embeddings", "teacher", "unlabelled"),
    *("out", "checkpoint_steps", "tensorboard", "xla"),
)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.record = self.path / RUN_RECORD
        self.data = self.path / "data.npz"
        self.model = self.path / RUN_MODEL
        self.log = self.path / "log.csv"
        self.checkpoint = self.path / CHECKPOINT
        self._seconds = self.path / "seconds"
        self.diverged = self.path / DIVERGED

    def members(self, count: int) -> list["RunFolder"]:
        """Where each model of an ensemble trains."""
        if count == 1:
            return [self]
        return [RunFolder(self.path / f"member-{number + 1}") for number in range(count)]

    @contextlib.contextmanager
    def claimed(self, chief: bool) -> Iterator[None]:
        """Hold the folder, unless it holds something other than a run. Only the chief writes."""
        if not self.record.exists() and self.path.exists():
            if not self.path.is_dir():
                raise InputError(f"{self.path} is a file. Choose another --out.")
            if others := sorted(p.name for p in self.path.iterdir() if p.name[0] != "."):
                raise InputError(f"{self.path} holds {others[0]} and no run. Choose another --out.")
        with sole_writer(self.path / ".lock") if chief else contextlib.nullcontext():
            yield

    def seconds(self) -> float | None:
        """The time that its commands have spent on training, if it is known."""
        return float(self._seconds.read_text()) if self._seconds.exists() else None

    def add_seconds(self, seconds: float) -> None:
        write_text(self._seconds, f"{(self.seconds() or 0) + seconds:.1f}\n")

    def recorded_values(self) -> dict[str, Any]:
        """Its settings in today's terms. This needs no class of a user's network."""
        recorded = without_retired(self.read_record()["settings"])
        family = FAMILIES.get(recorded.get("network", "lstm"))  # format 2 had no other
        fields = dataclasses.fields(settings_class(family) if family else Settings)
        return {**{field.name: field.metadata["formerly"] for field in fields}, **recorded}

    def starting_weights(self) -> dict[str, Any]:
        """The files that its models are built from, which a resumed run reads again."""
        values = self.recorded_values() if self.record.exists() else {}
        return {name: values[name] for name in ("init_from", "embeddings") if values.get(name)}

    def settings_to_resume(
        self, given: Mapping[str, Any], contents: Mapping[str, Any]
    ) -> tuple[Settings, Settings]:
        """Those that the run has, and the same with `given`.

        That may only change its length, and its learning rate after a NaN.
        """
        record, before = self.read_record(), settings_from(self.recorded_values())
        if before.steps == 0:
            raise InputError(f"{self.path} holds a model as it came. Choose another --out.")
        values = dataclasses.asdict(before)
        if given.get("epochs") or given.get("steps"):
            values.update(dict.fromkeys(LENGTHS))
        network = given.get("network", before.network)  # first, since its options hang on it
        check_same(self.path, {"network": before.network}, {"network": network})
        now = settings_from({**values, **given})
        diverged = any(member.diverged.exists() for member in self.members(before.ensemble))
        free = (*LENGTHS, "learning_rate") if diverged else LENGTHS
        if self.data.exists():  # it has what it needs of any file whose flag is left out
            contents = {**record["contents"], **{name: x for name, x in contents.items() if x}}
        check_same(
            self.path,
            {**_identity(before, free), **record["contents"]},
            {**_identity(now, free), **contents},
        )
        return before, now

    def check_same_length(self, before: Settings, now: Settings) -> None:
        advice = "A run can only be made longer, and only once it has finished."
        lengths = ({name: getattr(each, name) for name in LENGTHS} for each in (before, now))
        check_same(self.path, next(lengths), next(lengths), advice=advice)

    def change_rate(self, settings: Settings) -> None:
        # The members that finished before the NaN must accept the new rate too.
        for member in self.members(settings.ensemble):
            if member.path.exists():
                member.diverged.touch()
        self.change_settings(settings)

    def change_settings(self, settings: Settings) -> None:
        record = self.read_record()
        self.write_record(settings, record["contents"], record.get("origin"))

    def write_record(self, settings: Settings, contents: Mapping[str, Any], origin: Any) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "settings": dataclasses.asdict(settings),
            "contents": contents,
            **({"origin": dict(origin)} if origin else {}),
        }
        write_text(self.record, json.dumps(record, indent=2) + "\n")

    def read_record(self) -> dict[str, Any]:
        return record_of(self.path)


def _identity(settings: Settings, leave_out: tuple[str, ...]) -> dict[str, Any]:
    values = dataclasses.asdict(settings)
    return {name: x for name, x in values.items() if name not in MAY_CHANGE + leave_out}
