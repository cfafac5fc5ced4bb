"""A run's folder: its files, its write lock, and the checks made before a run is resumed."""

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
from weam_tf.runs.settings import LENGTHS, Settings, pretrained_in, settings_class, settings_from
from weam_tf.settings.retired import without_retired
from weam_tf.storage.model_file import RUN_DATA, RUN_MODEL, RUN_RECORD, member_path, record_of
from weam_tf.storage.state_file import CHECKPOINT, DIVERGED, check_same

# The settings that may differ when a run is resumed. Input files are compared by their contents, so
# their paths may change. The settings on the last line do not affect the result.
MAY_CHANGE = (
    *("train", "valid", "related", "tokenizer_files", "init_from", "embeddings", "teacher"),
    "unlabelled",
    *("out", "checkpoint_steps", "tensorboard", "xla"),
)


class RunFolder:
    """The folder of a run, or of one member of its ensemble. It need not exist yet.

    Attributes:
        path: The folder.
        record: The JSON file with the run's settings and the hashes of its input files.
        data: The cached tokenizers, token ids and validation pairs.
        model: The best model so far, or the joined ensemble.
        log: The CSV file with a row for each epoch.
        checkpoint: The latest training state.
        diverged: An empty file that exists from a NaN until the next checkpoint.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.record = self.path / RUN_RECORD
        self.data = self.path / RUN_DATA
        self.model = self.path / RUN_MODEL
        self.log = self.path / "log.csv"
        self.checkpoint = self.path / CHECKPOINT
        self._seconds = self.path / "seconds"
        self.diverged = self.path / DIVERGED

    def members(self, count: int) -> list["RunFolder"]:
        """Return the folders of `count` ensemble members. A single model uses this folder."""
        if count == 1:
            return [self]
        return [RunFolder(member_path(self.path, number)) for number in range(count)]

    @contextlib.contextmanager
    def claimed(self, chief: bool) -> Iterator[None]:
        """Lock the folder for writing, and refuse a path that holds something other than a run.

        Args:
            chief: Whether this process is the chief worker. Only the chief writes and takes the
                lock.
        """
        if not self.record.exists() and self.path.exists():
            if not self.path.is_dir():
                raise InputError(f"{self.path} is a file. Choose another --out.")
            if others := sorted(p.name for p in self.path.iterdir() if p.name[0] != "."):
                raise InputError(f"{self.path} holds {others[0]} and no run. Choose another --out.")
        with sole_writer(self.path / ".lock") if chief else contextlib.nullcontext():
            yield

    def seconds(self) -> float | None:
        """Return the training time summed over all of the run's commands, or None if unknown."""
        return float(self._seconds.read_text()) if self._seconds.exists() else None

    def add_seconds(self, seconds: float) -> None:
        """Add to the recorded training time."""
        write_text(self._seconds, f"{(self.seconds() or 0) + seconds:.1f}\n")

    def recorded_values(self) -> dict[str, Any]:
        """Return the recorded settings, translated into those of the current release.

        A setting that the record lacks takes the value that older runs used. The class of a user's
        network does not have to be imported.
        """
        recorded = without_retired(self.read_record()["settings"])
        if recorded["method"] == "m-weam" and recorded.get("start_margin") is None:
            recorded["start_margin"] = 0.0  # up to release 0.3.0, the margin was fixed by default
        family = FAMILIES.get(recorded.get("network", "lstm"))  # format 2 had only the LSTM
        fields = dataclasses.fields(settings_class(family) if family else Settings)
        return {**{field.name: field.metadata["formerly"] for field in fields}, **recorded}

    def starting_weights(self) -> dict[str, Any]:
        """Return the recorded settings that name a starting point, which resuming reads again."""
        values = self.recorded_values() if self.record.exists() else {}
        names = [
            "init_from",
            "embeddings",
            *["network", "pretrained"] * bool(pretrained_in(values)),
        ]
        return {name: values[name] for name in names if values.get(name)}

    def settings_to_resume(
        self, given: Mapping[str, Any], contents: Mapping[str, Any]
    ) -> tuple[Settings, Settings]:
        """Return the recorded settings, and a copy of them with `given` applied.

        Args:
            given: The settings that the resuming command gave.
            contents: The hashes of that command's input files.

        Raises:
            InputError: If the command describes a different run. Apart from `MAY_CHANGE`, only the
                run's length may change, and its learning rate after a NaN.
        """
        record, before = self.read_record(), settings_from(self.recorded_values())
        if before.steps == 0:
            raise InputError(
                f"{self.path} holds an unchanged pretrained model. Choose another --out."
            )
        if bool(before.folds) != bool(given.get("folds")):
            command = "check" if before.folds else "train"
            raise InputError(f"{self.path} is a folder of weam {command}. Choose another --out.")
        values = dataclasses.asdict(before)
        if given.get("epochs") or given.get("steps"):
            values.update(dict.fromkeys(LENGTHS))
        # The network is compared first, because it decides which options are valid.
        network = given.get("network", before.network)
        check_same(self.path, {"network": before.network}, {"network": network})
        now = settings_from({**values, **given})
        diverged = any(member.diverged.exists() for member in self.members(before.models))
        changeable = (*LENGTHS, "learning_rate") if diverged else LENGTHS
        # Once the data is cached, the flag of an input file may be left out.
        if self.data.exists():
            contents = {**record["contents"], **{name: x for name, x in contents.items() if x}}
        check_same(
            self.path,
            {**_settings_to_compare(before, changeable), **record["contents"]},
            {**_settings_to_compare(now, changeable), **contents},
        )
        return before, now

    def check_same_length(self, before: Settings, now: Settings) -> None:
        """Raise `InputError` if the two settings differ in epochs, steps or minutes."""
        advice = "A run can only be made longer, and only once it has finished."
        lengths = ({name: getattr(each, name) for name in LENGTHS} for each in (before, now))
        check_same(self.path, next(lengths), next(lengths), advice=advice)

    def change_rate(self, settings: Settings) -> None:
        """Record settings with a new learning rate, and let every member resume with it."""
        # The members that finished before the NaN must accept the new rate too.
        for member in self.members(settings.models):
            if member.path.exists():
                member.diverged.touch()
        self.change_settings(settings)

    def change_settings(self, settings: Settings) -> None:
        """Replace the settings in the record, keeping its hashes and origin."""
        record = self.read_record()
        self.write_record(settings, record["contents"], record.get("origin"))

    def write_record(self, settings: Settings, contents: Mapping[str, Any], origin: Any) -> None:
        """Write the run's record.

        Args:
            settings: The run's settings.
            contents: The hashes of its input files.
            origin: Where its pretrained weights came from, if it has any.
        """
        record = {
            "format_version": FORMAT_VERSION,
            "settings": dataclasses.asdict(settings),
            "contents": contents,
            **({"origin": dict(origin)} if origin else {}),
        }
        write_text(self.record, json.dumps(record, indent=2) + "\n")

    def read_record(self) -> dict[str, Any]:
        """Return the run's record as it is stored."""
        return record_of(self.path)


def _settings_to_compare(settings: Settings, leave_out: tuple[str, ...]) -> dict[str, Any]:
    values = dataclasses.asdict(settings)
    return {name: x for name, x in values.items() if name not in MAY_CHANGE + leave_out}
