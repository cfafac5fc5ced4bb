"""Word vectors as a starting point, for `--embeddings`."""

from collections.abc import Sequence

from weam_tf.base.errors import InputError
from weam_tf.data.corpus import Corpus
from weam_tf.data.word_vectors import WordVectors
from weam_tf.models import Method, NetworkModel
from weam_tf.networks.family import Family, Values
from weam_tf.starting_points.starting_point import StartingPoint, Tokenizers


class Embeddings(StartingPoint):
    """Random weights, except for the embeddings of the words that have pretrained vectors.

    Args:
        files: A file of vectors for both sides, or one for each.
    """

    def __init__(self, files: Sequence[str]) -> None:
        self._files = files
        self._vectors: list[WordVectors] = []

    def prepare(self, settings: Values, tokenizers: Tokenizers, corpus: Corpus) -> None:
        sides = tokenizers[:1] if settings["shared_vocab"] else tokenizers
        self._vectors = WordVectors.for_sides(self._files, sides)

    def model(
        self, family: Family, settings: Values, tokenizers: Tokenizers, method: Method, member: int
    ) -> NetworkModel:
        model = super().model(family, settings, tokenizers, method, member)
        if not (tables := family.word_tables(model.network)):
            raise InputError(f"The network {family.name} has no tables for --embeddings to fill.")
        for table, vectors in zip(tables, self._vectors, strict=False):
            table.assign(vectors.placed_in(table.numpy()))
        return model
