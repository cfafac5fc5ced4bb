"""The interface between a run and whatever gives its model a shape, tokenizers or weights."""

from typing import Any

import numpy as np

from weam_tf.data import Tokenizer
from weam_tf.data.corpus import Corpus
from weam_tf.models import Method, NetworkModel
from weam_tf.models.building import new_model
from weam_tf.networks.family import Family, Values
from weam_tf.networks.task import Task

# The source's tokenizer and the target's.
Tokenizers = tuple[Tokenizer, Tokenizer]


class StartingPoint:
    """Random weights, with the shape and the tokenizers that the run chooses.

    A subclass overrides the methods for the parts that it gives to a new model. In the methods,
    `given` holds the settings that are already fixed, and `settings` holds all of a run's.

    Attributes:
        name: What messages call the starting point.
        family: The family that the run's network must have, or None if the run may choose.
        fixes_directions: Whether a member keeps the direction of the weights that it starts from.
    """

    name = ""
    family: Family | None = None
    fixes_directions = False

    def inherited_settings(self, given: Values, automatic: bool) -> dict[str, Any]:
        """Return the settings that the run takes over, and refuse given ones that conflict.

        `automatic` says whether the preset is `auto`.
        """
        return {}

    def tokenizer_kinds(self, suited: tuple[str, str], has_phones: bool) -> tuple[str, str]:
        """Return the default tokenizers' names, given the two that suit a new model.

        `has_phones` says whether the targets are recurring symbols with spaces between them.
        """
        return suited

    def changed_defaults(self, task: Task, chosen: Values, given: Values) -> dict[str, Any]:
        """Return changes to the settings that were `chosen` for the task."""
        return {}

    def tokenizers(self) -> Tokenizers | None:
        """Return the tokenizers that the run extends, or None if it is to learn its own."""
        return None

    def prepare(self, settings: Values, tokenizers: Tokenizers, corpus: Corpus) -> None:
        """Do the work that all members share, once the run's training `corpus` is encoded."""

    def width(self, family: Family, settings: Values) -> int | None:
        """Return the width of the network's matrix products, as in `Family.width`."""
        return family.width(settings)

    def min_weights(self, family: Family, settings: Values, sizes: tuple[int, int]) -> int:
        """Return a lower bound on the number of weights, as in `Family.min_weights`."""
        return family.min_weights(settings, sizes)

    def model(
        self, family: Family, settings: Values, tokenizers: Tokenizers, method: Method, member: int
    ) -> NetworkModel:
        """Return the uncompiled model that an ensemble's member starts training with.

        Args:
            family: The family of the member's network.
            settings: The member's settings.
            tokenizers: The run's tokenizers.
            method: The method that the model trains by.
            member: The member's number, counted from 0.
        """
        arguments = self._arguments(family, settings) | tag_arguments(family, tokenizers)
        kind, precision = family.network_class(), settings["precision"]
        return new_model(kind, sizes_of(tokenizers), method, precision, **arguments)

    def _arguments(self, family: Family, settings: Values) -> dict[str, Any]:
        """Return the arguments of the network's class, other than the sizes and the tags."""
        return family.arguments(settings)


def sizes_of(tokenizers: Tokenizers) -> tuple[int, int]:
    """Return the source and target vocabulary sizes."""
    return tokenizers[0].vocabulary_size, tokenizers[1].vocabulary_size


def tag_arguments(family: Family, tokenizers: Tokenizers) -> dict[str, Any]:
    """Return the arguments that tell a family's network which source ids are tags."""
    return family.tag_arguments(np.flatnonzero(tokenizers[0].tag_mask).tolist())
