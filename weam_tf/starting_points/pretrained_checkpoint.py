"""A published T5 or BART as a starting point, for `--pretrained NAME`."""

import dataclasses
import functools
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.models import Method, NetworkModel
from weam_tf.networks.family import Family, Values
from weam_tf.networks.pretrained.checkpoint import Checkpoint
from weam_tf.networks.pretrained.loading import load_weights
from weam_tf.networks.pretrained.vocabulary import check_same_ids, tokenizer_of
from weam_tf.networks.task import Task
from weam_tf.starting_points.starting_point import StartingPoint, Tokenizers

MAX_LENGTH = 1024  # the upper limit on the default `max_length`, in tokens
FRAMING_TOKENS = 2  # positions reserved for the special tokens around a text


class PretrainedCheckpoint(StartingPoint):
    """A checkpoint that gives a model its shape, its one tokenizer and all of its weights.

    Args:
        name: A model's name on the Hugging Face Hub, or a folder.
        revision: A branch, tag or commit on the Hub, or None for the default branch.
    """

    def __init__(self, name: str, revision: str | None) -> None:
        self.name = name
        self._checkpoint = Checkpoint(name, revision)

    @functools.cached_property
    def _tokenizer(self) -> Any:
        return tokenizer_of(self._checkpoint)

    @property
    def max_length(self) -> int:
        """The default limit on a text's tokens, which fits any position embeddings of the model."""
        positions = self._checkpoint.stated.positions
        return min(positions - FRAMING_TOKENS, MAX_LENGTH) if positions else MAX_LENGTH

    def changed_defaults(self, task: Task, chosen: Values, given: Values) -> dict[str, Any]:
        return {
            "revision": self._checkpoint.files.revision,
            "learning_rate": self._checkpoint.architecture.LEARNING_RATE,
            "max_length": self.max_length,
        }

    def tokenizers(self) -> Tokenizers:
        check_same_ids(self._checkpoint, self._tokenizer)
        return self._tokenizer, self._tokenizer

    def width(self, family: Family, settings: Values) -> int:
        return self._checkpoint.stated.width

    def min_weights(self, family: Family, settings: Values, sizes: tuple[int, int]) -> int:
        return self._checkpoint.size

    def model(
        self, family: Family, settings: Values, tokenizers: Tokenizers, method: Method, member: int
    ) -> NetworkModel:
        model = super().model(family, settings, tokenizers, method, member)
        load_weights(model.network, self._checkpoint, self._tokenizer.original_ids)
        return model

    def _arguments(self, family: Family, settings: Values) -> dict[str, Any]:
        checkpoint, ids = self._checkpoint, self._tokenizer.original_ids
        if 0 < (positions := checkpoint.stated.positions) < settings["max_length"] + FRAMING_TOKENS:
            raise InputError(
                f"--max-length can be at most {positions - FRAMING_TOKENS} for this model."
            )
        openings = checkpoint.openings(settings["force_bos"])
        if unknown := [id for opening in openings for id in opening if id not in ids]:
            raise InputError(
                f"The config of {checkpoint.files.name} starts each text with the id {unknown[0]}, "
                f"which its tokenizer does not have."
            )
        source, target = ([ids.index(id) for id in opening] for opening in openings)
        return {
            **family.arguments(settings),
            "shape": dataclasses.asdict(checkpoint.shape),
            "source_opening": source,
            "target_opening": target,
            "origin": checkpoint.origin,
        }
