"""Tells whether a SavedModel's files belong together, which they do not in the middle of a copy.

TensorFlow checks the variables against their index, but would load them under any graph that fits.
"""

import json
from pathlib import Path

import tensorflow as tf

from weam_tf.answering.onnx.folder import fingerprint
from weam_tf.storage.model_file import SAVED_MODEL

INDEX = "variables/variables.index"
RECORD = "assets.extra/weam_files.json"


def fingerprints(export: Path) -> dict[str, dict[str, int]]:
    """Return the size and CRC-32 of a SavedModel's graph and of its variables' index."""
    return {name: fingerprint(export / name) for name in (SAVED_MODEL, INDEX)}


def record_fingerprints(export: Path) -> None:
    """Store the fingerprints in the SavedModel, for `files_belong_together`."""
    (export / RECORD).write_text(json.dumps(fingerprints(export)), encoding="utf-8")


def files_belong_together(export: Path) -> bool:
    """Return whether the graph and the variables' index come from the same export.

    An export of release 0.3.0 has only TensorFlow's own hash of the index to go by.
    """
    index_hash = tf.fingerprint([(export / INDEX).read_bytes()]).numpy().tobytes()
    recorded = tf.saved_model.experimental.read_fingerprint(str(export)).checkpoint_hash
    if int.from_bytes(index_hash, "little") != recorded:
        return False
    record = export / RECORD
    return not record.exists() or json.loads(record.read_bytes()) == fingerprints(export)
