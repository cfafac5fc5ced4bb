"""The part of a `TextModel`'s file that can be read without TensorFlow."""

import json
import logging
import zipfile
import zlib
from pathlib import Path
from typing import Any

from weam_tf.answering.onnx.folder import MANIFEST
from weam_tf.base.errors import InputError
from weam_tf.base.versions import check_not_newer
from weam_tf.text.layout import Layout
from weam_tf.text.lines import uncompressed_name

# The member that a `TextModel` adds to the Keras archive, to describe itself and its tokenizers.
MEMBER = "weam_tf.json"
# The names of the model, the encoded pairs and the record of settings in a run's folder.
RUN_MODEL = "model.keras"
RUN_DATA = "data.npz"
RUN_RECORD = "run.json"
# The key of the training data's hashes, in the `contents` of a run's record.
TRAINING_DATA = "the hash of train"
# The file that marks a folder as a SavedModel.
SAVED_MODEL = "saved_model.pb"

log = logging.getLogger(__name__)


def model_files(path: Path) -> list[Path]:
    """Return the files to load `path` from, and warn if they are only part of an ensemble."""
    if members := members_so_far(path):
        log.warning(
            f"{path} is an unfinished ensemble: {members} exist, and only those are used. "
            f"To finish it, run its weam train command again."
        )
    return existing_files(path)


def existing_files(path: Path) -> list[Path]:
    """Return the model file of a run's folder, or `path` itself if it is not a folder.

    An unfinished ensemble has no joined model yet, so the files of its members are returned.
    """
    if not path.is_dir():
        return [path]
    return _unjoined_members(path) or [path / RUN_MODEL]


def members_so_far(path: Path) -> str | None:
    """Return "2 of 4 members", if `path` is a run that has not yet joined its ensemble."""
    if not (files := _unjoined_members(path)) or not (path / RUN_RECORD).is_file():
        return None
    return f"{len(files)} of {record_of(path)['settings']['ensemble']} members"


def member_path(run: Path, member: int) -> Path:
    """Return the folder of an ensemble's member, which is counted from 0."""
    return run / f"member-{member + 1}"


def _unjoined_members(run: Path) -> list[Path]:
    return [] if (run / RUN_MODEL).exists() else sorted(run.glob(f"member-*/{RUN_MODEL}"))


def record_of(run: Path) -> dict[str, Any]:
    """Return the record in a run's folder. A damaged or newer one raises `InputError`."""
    try:
        record = json.loads((run / RUN_RECORD).read_text(encoding="utf-8"))
        version = int(record["format_version"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{run / RUN_RECORD} is damaged, or is not a run's record.") from None
    check_not_newer(version, run)
    return record


def layout_of(path: Path) -> Layout:
    """Return the layout of the training file if `path` is a run or its model, else the default."""
    run = path.parent if path.name == RUN_MODEL else path
    if not (run / RUN_RECORD).is_file():
        return Layout()
    settings = record_of(run)["settings"]
    single = [files[0] for name in ("train", "valid") if len(files := settings[name]) == 1]
    # If one split is two aligned files, the columns describe the other split's single file.
    described = settings["train"] if len(settings["train"]) > 2 else single or settings["train"]
    suffix = uncompressed_name(described[0]).suffix if described else Layout().suffix
    return Layout(suffix, settings.get("columns"), settings.get("delimiter"))


def check_exists(path: Path) -> None:
    """Raise `InputError` if there is no model at `path`, naming any export found in its place."""
    if path.exists():
        return
    if path.name == RUN_MODEL and any(path.parent.glob("*-step.onnx")):
        raise InputError(f"{path.parent} is a truncated ONNX export: it has no {MANIFEST}.")
    if path.name == RUN_MODEL and saved_model_in(path.parent):
        raise InputError(f"{path.parent} is a SavedModel, which only a server opens. Give its run.")
    raise InputError(f"There is no model at {path}.")


def saved_model_in(folder: Path) -> Path | None:
    """Return the folder if it is a SavedModel, or else its latest numbered version, or None."""
    found = [x.parent for x in folder.glob(f"*/{SAVED_MODEL}") if x.parent.name.isdecimal()]
    latest = max(found, key=lambda x: int(x.name), default=None)
    return folder if (folder / SAVED_MODEL).exists() else latest


def description_of(path: Path) -> dict:
    """Return the description in a `TextModel`'s file, after checking the archive for damage."""
    check_exists(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
            return json.loads(archive.read(MEMBER))
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{path} is truncated or damaged, or is not a model.") from None
    except KeyError:
        raise InputError(
            f"{path} has no tokenizers. Save it with TextModel.save, or open it with Keras."
        ) from None
