"""Turns the weights of a `MultilingualTransducer` into those of a `Transducer` for one lexicon."""

from collections.abc import Mapping, Sequence

import numpy as np

from weam_tf.networks.transducer.symbol_parts import (
    Split,
    letter_parts,
    name_parts,
    part_ids,
    phone_parts,
)
from weam_tf.text.inventories import RESERVED, Inventories

Weights = dict[str, np.ndarray]

# The layers and weights that both networks have, with the same shapes.
SHARED = ("encoder", "decoder", "from_source", "from_target", "gates")


def specialised(
    pretrained: Weights,
    inventories: Inventories,
    parts: Mapping[str, Sequence[str]],
    vocabularies: tuple[Sequence[str], Sequence[str]],
    mixture: Mapping[str, float],
) -> Weights:
    """Return a transducer's weights, by their names within the network.

    If `mixture` is one lexicon and the vocabularies are its own, the transducer computes exactly
    what the multilingual network does for that lexicon. A symbol with no known part gets zeros.

    Args:
        pretrained: The multilingual network's weights, by their names within it.
        inventories, parts: The arguments of that network.
        vocabularies: The token of each source id, and of each target id.
        mixture: The weight of each lexicon that the new one is taken to be like.
    """

    def vectors(table: str, split: Split, kind: str, symbols: Sequence[str]) -> np.ndarray:
        ids = part_ids(split, parts[kind], symbols)
        return (pretrained[table][ids] * (ids >= 0)[..., None]).sum(axis=1)

    letters, phones = vocabularies
    reserved = {token: id for id, token in enumerate(RESERVED)}
    codes = np.zeros((len(letters), pretrained["letter_codes"].shape[1]), np.float32)
    bias = np.zeros(len(phones), np.float32)
    tag = np.zeros(pretrained["name_vectors"].shape[1], np.float32)
    for number, lexicon in enumerate(inventories):
        if share := mixture.get(lexicon.name):
            letter_ids = reserved | inventories.letter_ids(lexicon)
            codes += share * _rows(
                pretrained["letter_codes"], letter_ids, list(map(str.lower, letters))
            )
            phone_ids = reserved | inventories.phone_ids(lexicon)
            bias += share * _rows(pretrained["bias"][number], phone_ids, phones)
            tag += share * vectors("name_vectors", name_parts, "names", [lexicon.name])[0]

    sources = vectors("letter_vectors", letter_parts, "letters", letters)
    # The lexicon's vector is a constant now, so it moves into the embeddings and into a bias.
    summary = len(tag) ** 0.5 * tag @ pretrained["from_target/kernel"][-len(tag) :]
    return {
        **{name: x for name, x in pretrained.items() if name.startswith(SHARED)},
        "source_embedding/table": sources + codes @ pretrained["from_code"] + tag,
        "target_embedding/table": vectors("phone_vectors", phone_parts, "phones", phones) + tag,
        "from_source/bias": pretrained["from_source/bias"] + summary,
        "kernel": vectors("phone_outputs", phone_parts, "phones", phones).T,
        "bias": bias,
    }


def _rows(table: np.ndarray, ids: Mapping[str, int], symbols: Sequence[str]) -> np.ndarray:
    """Return the table's row for each symbol, or zeros for one that has no id."""
    return np.array([table[ids[x]] if x in ids else np.zeros_like(table[0]) for x in symbols])
