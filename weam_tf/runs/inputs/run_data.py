"""A run's tokenizers, token ids and validation pairs, made once and cached in its folder."""

import dataclasses
import logging
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from weam_tf.answering.word_models import CHARACTER_KINDS
from weam_tf.data import Pairs, Tokenizer
from weam_tf.data.corpus import Corpus
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.data.unknown_rate import report_unknown
from weam_tf.evaluation.trivial import baseline_memory
from weam_tf.runs.inputs.holding_out import folds_of, held_out
from weam_tf.runs.inputs.related import in_own_symbols
from weam_tf.runs.inputs.repeats import with_repeat_weights
from weam_tf.runs.inputs.vocabularies import tokenizers_for
from weam_tf.runs.settings import Settings
from weam_tf.starting_points.starting_point import Tokenizers
from weam_tf.storage.state_file import read_state, write_state
from weam_tf.storage.training_sources import SOURCE_HASHES, hashes_of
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
        related: The pairs of `--related` as token ids, if there are any.
        folds: In a check, the fold of each pair of `train`. `valid` is then the first fold.
        source_hashes: Those of the training sources, by which a test set's overlap is counted.
    """

    source: Tokenizer
    target: Tokenizer
    train: Corpus
    valid: Pairs
    memory: dict[str, Any] | None
    related: Corpus | None = None
    folds: np.ndarray | None = None
    source_hashes: np.ndarray | None = None

    @property
    def sizes(self) -> tuple[int, int]:
        """The source and target vocabulary sizes."""
        return self.source.vocabulary_size, self.target.vocabulary_size

    @classmethod
    def prepare(
        cls,
        settings: Settings,
        train: Pairs,
        valid: Pairs | None,
        inherited: Tokenizers | None,
        related: Pairs | None = None,
    ) -> "RunData":
        """Build the tokenizers and encode the training pairs.

        Args:
            settings: The run's settings.
            train: The training pairs.
            valid: The validation pairs, or None to hold out some of `train`.
            inherited: The starting point's tokenizers, if it has any.
            related: The pairs to learn from first, if there are any.
        """
        if settings.tags:  # before the split, so that the error has the pair's own number
            check_tags(train.sources, "Training pair")
            check_tags(valid.sources if valid else (), "Validation pair")
            check_tags(related.sources if related else (), "Related pair")
        if settings.folds:
            valid = train.at(np.flatnonzero(folds_of(train, settings.folds, settings.seed) == 0))
        elif valid is None:
            train, valid = held_out(train, settings.seed)
        if settings.valid_pairs and not settings.folds and len(valid) > settings.valid_pairs:
            given, (_, valid) = len(valid), valid.split(settings.valid_pairs)
            log.info(f"Validating on {len(valid):,} of the {given:,} pairs; see --valid-pairs.")
        # A word model must write only the user's own symbols. A sentence model needs more words.
        spells = bool(set(settings.tokenizer_names) & set(CHARACTER_KINDS))
        all_pairs = train if spells or not related else _joined(train, related)
        source, target = tokenizers_for(all_pairs, settings, inherited)
        pairs, weights = with_repeat_weights(train) if settings.weigh_repeats else (train, None)
        corpus = Corpus.encode(pairs, source, target, settings.max_length, weights, settings.copies)
        report_unknown(corpus, "training pairs", trains=True, always=True)
        memory = baseline_memory(train, valid.sources)
        data = cls(source, target, corpus, valid, memory, source_hashes=hashes_of(train.sources))
        if related and spells:
            related = in_own_symbols(related, train, (source, target), settings.copies)
        if related:
            encoded = Corpus.encode(
                related, source, target, settings.max_length, None, settings.copies
            )
            data = dataclasses.replace(data, related=encoded)
        if settings.folds:
            folds = folds_of(pairs, settings.folds, settings.seed)
            data = dataclasses.replace(data, folds=folds[corpus.kept])
        return data

    def save(self, path: Path) -> None:
        """Write the data to one file, which `load` reads."""
        state = {
            "tokenizers": [tokenizer_kinds.to_json(side) for side in (self.source, self.target)],
            "train": self.train.arrays(),
            "valid": [list(self.valid.sources), list(self.valid.targets)],
            "memory": self.memory,
            "related": self.related and self.related.arrays(),
            "folds": self.folds,
            SOURCE_HASHES: self.source_hashes,
        }
        write_state(path, state)

    @classmethod
    def load(cls, path: Path, copy: bool) -> "RunData":
        """Read the data that `save` wrote. `copy` says whether the network copies source tokens."""
        state = read_state(path)
        source, target = map(tokenizer_kinds.from_json, state["tokenizers"])
        copying, valid = target if copy else None, Pairs(*state["valid"])
        corpus = Corpus.from_arrays(state["train"], copying)
        related = Corpus.from_arrays(state["related"], copying) if state.get("related") else None
        memory, folds, hashes = map(state.get, ("memory", "folds", SOURCE_HASHES))
        return cls(source, target, corpus, valid, memory, related, folds, hashes)


def _joined(first: Pairs, second: Pairs) -> Pairs:
    return Pairs(chain(first.sources, second.sources), chain(first.targets, second.targets))
