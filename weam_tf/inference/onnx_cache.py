"""The ONNX copy of a finished model, with which the commands answer from a run without TensorFlow.

The copy's folder is named by the hash of the model's file, so a copy of any other model is never
found. This module loads without TensorFlow.
"""

import hashlib
import logging
import shutil
from pathlib import Path
from typing import Any

from weam_tf.answering.onnx.folder import Folder
from weam_tf.base.errors import InputError
from weam_tf.storage.model_file import RUN_MODEL, layout_of

CACHE = "onnx-cache"

log = logging.getLogger(__name__)


def read_cache(run: Path) -> Any:
    """Return the ONNX copy of a run's current model, or None if there is no intact one."""
    if not (run / CACHE).is_dir():
        return None
    from weam_tf.answering.onnx.exported_model import ExportedModel

    try:
        model = ExportedModel(Folder(_path_of_copy(run)))
    except (InputError, OSError):
        return None
    # These follow the run and this release, and not the release that made the copy.
    model.layout, model.options = layout_of(run), {}
    return model


def write_cache(run: Path) -> None:
    """Make the ONNX copy of a run's model, if it lacks one. The caller must hold the run's lock.

    A failure is only logged, since the run answers without the copy too.
    """
    from weam_tf.inference.text_model import read_text_model

    if read_cache(run):
        return
    log.info("The model is saved. Converting it to ONNX, so that the commands start sooner.")
    try:
        if (run / CACHE).exists():
            shutil.rmtree(run / CACHE)
        read_text_model([run / RUN_MODEL], fast=False).export(_path_of_copy(run), format="onnx")
    except Exception as error:  # the converter's libraries share no other base class
        log.warning(f"The commands will load this run with TensorFlow, which takes longer. {error}")


def _path_of_copy(run: Path) -> Path:
    with (run / RUN_MODEL).open("rb") as file:
        return run / CACHE / hashlib.file_digest(file, "sha256").hexdigest()[:32]
