"""Several saved models as one ensemble."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from weam_tf.base.errors import InputError
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.graphs.text_graphs import Graphs
from weam_tf.models import NetworkModel
from weam_tf.networks.ensemble import Ensemble
from weam_tf.storage import archive


def read_together(paths: Sequence[Path]) -> Graphs:
    parts = list(map(archive.read, paths))
    for path, part in zip(paths[1:], parts[1:], strict=True):
        if _vocabularies(part) != _vocabularies(parts[0]):
            raise InputError(
                f"{paths[0]} and {path} cannot form an ensemble: their tokenizers differ, or only "
                f"one copies. Train them on the same pairs, or with weam train --ensemble."
            )
    members = [part.model.for_inference().network for part in parts]
    network = Ensemble(members, [part.temperature for part in parts], dtype="float32")
    return dataclasses.replace(
        parts[0],
        model=NetworkModel(network, "teacher-forcing"),
        max_source_length=min(part.max_source_length for part in parts),
        temperature=1.0,
    )


def _vocabularies(graphs: Graphs) -> tuple[object, ...]:
    sides = map(tokenizer_kinds.to_json, (graphs.source, graphs.target))
    return *sides, graphs.model.network.spare_ids
