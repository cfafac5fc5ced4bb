"""The part of a `TextModel`'s file that can be read without TensorFlow."""

import json
import zipfile
import zlib
from pathlib import Path

from weam_tf.base.errors import InputError

MEMBER = "weam_tf.json"
RUN_MODEL = "model.keras"


def model_files(path: Path) -> list[Path]:
    """That of a run, or `path` itself. An unfinished ensemble has only those of its members."""
    if not path.is_dir():
        return [path]
    members = [] if (path / RUN_MODEL).exists() else sorted(path.glob(f"member-*/{RUN_MODEL}"))
    return members or [path / RUN_MODEL]


def description_of(path: Path) -> dict:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
            return json.loads(archive.read(MEMBER))
    except FileNotFoundError:
        raise InputError(f"There is no model at {path}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{path} is truncated or damaged, or is not a model.") from None
    except KeyError:
        raise InputError(
            f"{path} has no tokenizers. Save it with TextModel.save, or open it with Keras."
        ) from None
