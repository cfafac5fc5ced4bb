"""Finds the starting point that a run's settings name."""

from collections.abc import Mapping
from typing import Any

from weam_tf.answering.multilingual.words_file import is_words_model
from weam_tf.runs.settings import FileFlags, family_of, pretrained_in
from weam_tf.starting_points.embeddings import Embeddings
from weam_tf.starting_points.parent import Parent
from weam_tf.starting_points.pretrained_checkpoint import PretrainedCheckpoint
from weam_tf.starting_points.pretrained_words import PretrainedWords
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
    if name := pretrained_in(settings):
        if is_words_model(name):
            return PretrainedWords(name)
        return PretrainedCheckpoint(name, settings.get("revision"))
    return Embeddings(files.embeddings) if files.embeddings else StartingPoint()
