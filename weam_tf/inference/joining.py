"""Several saved models as one ensemble."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from weam_tf.base.errors import InputError
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.inference import archive
from weam_tf.inference.graphs.text_graphs import Graphs
from weam_tf.models import NetworkModel
from weam_tf.networks.direction import is_backward
from weam_tf.networks.ensemble import Ensemble, Pool
from weam_tf.networks.network import Network


def read_together(paths: Sequence[Path]) -> Graphs:
    """Load the model files as one ensemble. Their tokenizers must be the same."""
    parts = list(map(archive.read, paths))
    for path, part in zip(paths[1:], parts[1:], strict=True):
        if _vocabularies(part) != _vocabularies(parts[0]):
            raise InputError(
                f"{paths[0]} and {path} cannot form an ensemble: their tokenizers differ, or only "
                f"one copies. Train them on the same pairs, or with weam train --ensemble."
            )
    network = joined([(part.model.for_inference().network, part.temperature) for part in parts])
    return dataclasses.replace(
        parts[0],
        model=NetworkModel(network, "teacher-forcing"),
        max_source_length=min(part.max_source_length for part in parts),
        temperature=1.0,
        ranks_by_raw_logits=False,
    )


def joined(members: list[tuple[Network, float]]) -> Ensemble:
    """Join networks, each with its temperature. Members of both directions make a `Pool`."""
    for pool, temperature in [member for member in members if isinstance(member[0], Pool)]:
        members.remove((pool, temperature))
        for half in (pool, pool.backward):
            members += zip(half.members, half.temperatures, strict=True)
    forward, backward = (
        list(zip(*(x for x in members if is_backward(x[0]) == way), strict=True))
        for way in (False, True)
    )
    if forward and backward:
        return Pool(*forward, backward=Ensemble(*backward, dtype="float32"), dtype="float32")
    return Ensemble(*(forward or backward), dtype="float32")


def _vocabularies(graphs: Graphs) -> tuple[object, ...]:
    sides = map(tokenizer_kinds.to_json, (graphs.source, graphs.target))
    # These change no id, so the first model decides them for all.
    ignored = {"strips_quotes": None, "tag_sets": None}
    return *(side | ignored for side in sides), graphs.model.network.spare_ids
