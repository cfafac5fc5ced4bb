"""Finds the starting point that a run's settings name."""

from collections.abc import Mapping
from typing import Any

from weam_tf.runs.settings import FileFlags, family_of
from weam_tf.starting_points.embeddings import Embeddings
from weam_tf.starting_points.parent import Parent
from weam_tf.starting_points.pretrained_checkpoint import PretrainedCheckpoint
from weam_tf.starting_points.starting_point import StartingPoint


def starting_point(settings: Mapping[str, Any], contents: Mapping[str, Any]) -> StartingPoint:
    """Return what a run's model starts from.

    Args:
        settings: The settings that the user gave, or all of a run's.
        contents: The hashes of the run's inputs.
    """
    files = FileFlags.picked_from(settings)
    if files.init_from:
        return Parent(files.init_from, contents, family_of)
    if settings.get("pretrained"):
        return PretrainedCheckpoint(settings["pretrained"], settings.get("revision"))
    return Embeddings(files.embeddings) if files.embeddings else StartingPoint()
