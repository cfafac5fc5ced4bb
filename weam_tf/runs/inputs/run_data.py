"""A run's tokenizers, token ids and validation pairs, made once and cached in its folder."""

import dataclasses
import logging
from pathlib import Path
from typing import Any

from weam_tf.data import Pairs, Tokenizer
from weam_tf.data.corpus import Corpus
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.data.unknown_rate import report_unknown
from weam_tf.evaluation.trivial import baseline_memory
from weam_tf.runs.inputs.holding_out import held_out
from weam_tf.runs.inputs.repeats import with_repeat_weights
from weam_tf.runs.inputs.vocabularies import tokenizers_for
from weam_tf.runs.settings import Settings
from weam_tf.starting_points.starting_point import Tokenizers
from weam_tf.storage.state_file import read_state, write_state
from weam_tf.text.tags import check_tags

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class RunData:
    """The data that a run trains and validates on.

    Attributes:
        source: The source's tokenizer.
        target: The target's tokenizer.
        train: The training pairs as token ids.
        valid: The validation pairs as text.
        memory: What the trivial baselines need to know about the training pairs. It is None in a
            run of format 2, which did not store it.
    """

    source: Tokenizer
    target: Tokenizer
    train: Corpus
    valid: Pairs
    memory: dict[str, Any] | None

    @property
    def sizes(self) -> tuple[int, int]:
        """The source and target vocabulary sizes."""
        return self.source.vocabulary_size, self.target.vocabulary_size

    @classmethod
    def prepare(
        cls, settings: Settings, train: Pairs, valid: Pairs | None, inherited: Tokenizers | None
    ) -> "RunData":
        """Build the tokenizers and encode the training pairs.

        Args:
            settings: The run's settings.
            train: The training pairs.
            valid: The validation pairs, or None to hold out some of `train`.
            inherited: The starting point's tokenizers, if it has any.
        """
        if settings.tags:  # before the split, so that the error has the pair's own number
            check_tags(train.sources, "Training pair")
            check_tags(valid.sources if valid else (), "Validation pair")
        if valid is None:
            train, valid = held_out(train, settings.seed)
        if settings.valid_pairs and len(valid) > settings.valid_pairs:
            given, (_, valid) = len(valid), valid.split(settings.valid_pairs)
            log.info(f"Validating on {len(valid):,} of the {given:,} pairs; see --valid-pairs.")
        source, target = tokenizers_for(train, settings, inherited)
        pairs, weights = with_repeat_weights(train) if settings.weigh_repeats else (train, None)
        corpus = Corpus.encode(pairs, source, target, settings.max_length, weights, settings.copies)
        report_unknown(corpus, "training pairs", trains=True, always=True)
        return cls(source, target, corpus, valid, baseline_memory(train, valid.sources))

    def save(self, path: Path) -> None:
        """Write the data to one file, which `load` reads."""
        state = {
            "tokenizers": [tokenizer_kinds.to_json(side) for side in (self.source, self.target)],
            "train": self.train.arrays(),
            "valid": [list(self.valid.sources), list(self.valid.targets)],
            "memory": self.memory,
        }
        write_state(path, state)

    @classmethod
    def load(cls, path: Path, copy: bool) -> "RunData":
        """Read the data that `save` wrote. `copy` says whether the network copies source tokens."""
        state = read_state(path)
        source, target = map(tokenizer_kinds.from_json, state["tokenizers"])
        corpus = Corpus.from_arrays(state["train"], target if copy else None)
        return cls(source, target, corpus, Pairs(*state["valid"]), state.get("memory"))
