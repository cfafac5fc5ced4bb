"""A run's tokenizers, token ids and validation pairs, made once and cached in its folder."""

import dataclasses
import itertools
import logging
from pathlib import Path
from typing import Any

from weam_tf.data import Pairs, Tokenizer
from weam_tf.data.corpus import Corpus
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.data.tokenizers.tokenizer import alphabet_of
from weam_tf.data.unknown_rate import report_unknown
from weam_tf.inference import TextModel
from weam_tf.runs.settings import SUBWORDS, Settings
from weam_tf.storage.state_file import read_state, write_state
from weam_tf.text.pairs import Texts

MAX_HELD_OUT = 1000
HELD_OUT_SHARE = 0.05

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class RunData:
    source: Tokenizer
    target: Tokenizer
    train: Corpus
    valid: Pairs

    @classmethod
    def prepare(
        cls, settings: Settings, train: Pairs, valid: Pairs | None, parent: TextModel | None
    ) -> "RunData":
        if valid is None:
            train, valid = held_out(train, settings.seed)
        if settings.valid_pairs and len(valid) > settings.valid_pairs:
            given, (_, valid) = len(valid), valid.split(settings.valid_pairs)
            log.info(f"Validating on {len(valid):,} of the {given:,} pairs; see --valid-pairs.")
        source, target = _inherited(train, settings, parent) if parent else _new(train, settings)
        corpus = Corpus.encode(train, source, target, settings.max_length, copy=settings.copy)
        report_unknown(corpus, "training pairs", trains=True, always=True)
        return cls(source, target, corpus, valid)

    def save(self, path: Path) -> None:
        state = {
            "tokenizers": [tokenizer_kinds.to_json(side) for side in (self.source, self.target)],
            "train": self.train.arrays(),
            "valid": [list(self.valid.sources), list(self.valid.targets)],
        }
        write_state(path, state)

    @classmethod
    def load(cls, path: Path, copy: bool) -> "RunData":
        state = read_state(path)
        source, target = map(tokenizer_kinds.from_json, state["tokenizers"])
        corpus = Corpus.from_arrays(state["train"], target.vocabulary_size if copy else None)
        return cls(source, target, corpus, Pairs(*state["valid"]))


def held_out(pairs: Pairs, seed: int) -> tuple[Pairs, Pairs]:
    """The training and the validation pairs, where a run is given none of the latter."""
    train, valid = pairs.split(max(1, min(MAX_HELD_OUT, int(HELD_OUT_SHARE * len(pairs)))), seed)
    log.info(f"Held out {len(valid):,} of them for validation.")
    return train, valid


def _new(pairs: Pairs, settings: Settings) -> tuple[Tokenizer, Tokenizer]:
    kinds = [tokenizer_kinds.KINDS[name] for name in settings.tokenizer_names]
    if files := settings.tokenizer_files:
        return kinds[0].from_file(files[0]), kinds[1].from_file(files[-1])

    def learn(kind: Any, *sides: Texts) -> Tokenizer:
        size = settings.vocab_size
        if size is None and settings.subwords and kind.kind in SUBWORDS:
            size = settings.subwords + len(alphabet_of(itertools.chain(*sides)))
        texts = sides[0] if len(sides) == 1 else itertools.chain(*sides)
        return kind.from_texts(texts, settings.min_count, size)

    if settings.shared_vocab:
        shared = learn(kinds[0], pairs.sources, pairs.targets)
        return shared, shared
    return learn(kinds[0], pairs.sources), learn(kinds[1], pairs.targets)


def _inherited(pairs: Pairs, settings: Settings, parent: TextModel) -> tuple[Tokenizer, Tokenizer]:
    if not settings.add_words:
        return parent.source, parent.target
    limits = (settings.min_count, settings.vocab_size)
    if settings.shared_vocab:
        both = itertools.chain(pairs.sources, pairs.targets)
        source = target = parent.source.extended(both, *limits)
    else:
        source = parent.source.extended(pairs.sources, *limits)
        target = parent.target.extended(pairs.targets, *limits)
    log.info(
        f"The vocabularies gain {source.vocabulary_size - parent.source.vocabulary_size:,} and "
        f"{target.vocabulary_size - parent.target.vocabulary_size:,} ids."
    )
    return source, target
