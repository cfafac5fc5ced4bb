"""A run's tokenizers, token ids and validation pairs, made once and cached in its folder."""

import dataclasses
import hashlib
import itertools
import logging
from pathlib import Path
from typing import Any

from weam_tf.data import Pairs, Tokenizer, read_pairs, tokenizer_kinds
from weam_tf.data.corpus import Corpus
from weam_tf.errors import InputError
from weam_tf.inference import TextModel
from weam_tf.training.settings import Settings
from weam_tf.training.state_file import read_state, write_state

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
    def prepare(cls, settings: Settings, parent: TextModel | None) -> "RunData":
        train = read_files(settings.train, settings)
        if not len(train):
            raise InputError(f"There is no usable pair: {settings.train[0]} is empty.")
        log.info(f"Read {len(train):,} pairs. The first is {_preview(*next(iter(train)))}.")
        if settings.valid:
            valid = read_files(settings.valid, settings)
            if not len(valid):
                raise InputError(f"There is no validation pair: {settings.valid[0]} is empty.")
        else:
            size = max(1, min(MAX_HELD_OUT, int(HELD_OUT_SHARE * len(train))))
            train, valid = train.split(size, settings.seed)
            log.info(f"Held out {len(valid):,} of them for validation.")
        source, target = (parent.source, parent.target) if parent else _tokenizers(train, settings)
        return cls(source, target, Corpus.encode(train, source, target, settings.max_length), valid)

    def save(self, path: Path) -> None:
        state = {
            "tokenizers": [tokenizer_kinds.to_json(side) for side in (self.source, self.target)],
            "train": self.train.arrays(),
            "valid": [list(self.valid.sources), list(self.valid.targets)],
        }
        write_state(path, state)

    @classmethod
    def load(cls, path: Path) -> "RunData":
        state = read_state(path)
        source, target = map(tokenizer_kinds.from_json, state["tokenizers"])
        return cls(source, target, Corpus.from_arrays(state["train"]), Pairs(*state["valid"]))


def read_files(paths: tuple[str, ...], settings: Settings) -> Pairs:
    layout: dict[str, Any] = {}
    # With aligned training files, the layout may be that of the validation file, and the reverse.
    if len(paths) == 1 or 1 not in (len(settings.train), len(settings.valid)):
        layout["delimiter"] = settings.delimiter
        if settings.columns:
            names = map(str.strip, settings.columns.split(","))
            layout["columns"] = [int(name) if name.isdecimal() else name for name in names]
    return read_pairs(*paths, encoding=settings.encoding, **layout)


def file_digest(path: str) -> str:
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path} is not a regular file, which a run needs so that it can resume.")
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _tokenizers(pairs: Pairs, settings: Settings) -> tuple[Tokenizer, Tokenizer]:
    kinds = [tokenizer_kinds.KINDS[name] for name in settings.tokenizer_names]
    if files := settings.tokenizer_files:
        return kinds[0].from_file(files[0]), kinds[1].from_file(files[-1])
    limits = (settings.min_count, settings.vocab_size)
    if settings.shared_vocab:
        shared = kinds[0].from_texts(itertools.chain(pairs.sources, pairs.targets), *limits)
        return shared, shared
    return kinds[0].from_texts(pairs.sources, *limits), kinds[1].from_texts(pairs.targets, *limits)


def _preview(source: str, target: str) -> str:
    return f"{source[:60]!r} -> {target[:60]!r}"
