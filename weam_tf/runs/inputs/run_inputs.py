"""Where a run's pairs come from, and the hashes that identify them when the run is resumed."""

import dataclasses
import hashlib
import json
import logging
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from weam_tf.answering.multilingual.words_file import is_words_model, words_path
from weam_tf.base.errors import InputError
from weam_tf.data import Pairs
from weam_tf.runs.inputs.distillation import distilled
from weam_tf.runs.inputs.files import layout_to_keep, read_files
from weam_tf.runs.inputs.holding_out import held_out
from weam_tf.runs.settings import FileFlags, TeacherFlags, pretrained_in
from weam_tf.storage.model_file import RUN_MODEL

# A corpus that is listed several times over is read once. But if the user gave `--epochs` and there
# are more copies than this, the long epochs are taken to be deliberate.
MAX_ACCIDENTAL_COPIES = 3

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Inputs:
    """The hashes of a run's inputs, and a function that reads its pairs.

    Attributes:
        contents: The hashes of each kind of input, under keys such as "the hash of train".
        read: Returns the training pairs, and the validation pairs or None. A resumed run that has
            cached its data does not call it.
        read_related: Returns the related pairs, or None, given the training pairs.
    """

    contents: dict[str, list[str]]
    read: Callable[[], tuple[Pairs, Pairs | None]]
    read_related: Callable[[Pairs], Pairs | None]

    def __post_init__(self) -> None:
        train, valid, related = (
            set(self.contents.get(f"the hash of {name}", ()))
            for name in ("train", "valid", "related")
        )
        if related & (train | valid):
            raise InputError(
                "--related has a file of your own pairs, so the score would be too high. Give it "
                "only the other data."
            )

    @classmethod
    def of_files(cls, given: Mapping[str, Any]) -> Self:
        """Return the inputs in the files that the `given` settings name."""
        files = FileFlags.picked_from(given)

        def read() -> tuple[Pairs, Pairs | None]:
            train = _non_empty(read_files(files.train, files), "usable", files.train[0])
            source, target = next(iter(train))
            log.info(f"Read {len(train):,} pairs. The first is {source[:60]!r} -> {target[:60]!r}.")
            if not files.valid:
                return train, None
            valid = read_files(files.valid, files, found=layout_to_keep(train))
            return train, _non_empty(valid, "validation", files.valid[0])

        def read_related(train: Pairs) -> Pairs | None:
            if not files.related:
                return None
            related = read_files(files.related, files, found=layout_to_keep(train))
            return _non_empty(related, "related", files.related[0])

        return cls(_contents(given), read, read_related)._without_copies(given)._with_teacher(given)

    @classmethod
    def of_pairs(
        cls,
        train: Pairs | None,
        valid: Pairs | None,
        related: Pairs | None,
        given: Mapping[str, Any],
    ) -> Self:
        """Return the inputs for training, validation and related pairs that are in memory."""
        others = [x for x in (valid, related) if x is not None]
        if not isinstance(train, Pairs) or not all(isinstance(x, Pairs) for x in others):
            raise InputError("Expected weam_tf.data.Pairs, such as read_pairs returns.")
        contents = _contents(given)
        contents["the hash of train"] = [_pairs_digest(_non_empty(train, "usable", "the corpus"))]
        for name, kind, pairs in [("valid", "validation", valid), ("related", "related", related)]:
            if pairs is not None:
                contents[f"the hash of {name}"] = [_pairs_digest(_non_empty(pairs, kind, name))]
        inputs = cls(contents, lambda: (train, valid), lambda _: related)
        return inputs._without_copies(given)._with_teacher(given)

    def _without_copies(self, given: Mapping[str, Any]) -> Self:
        """Read a corpus once if all of it is listed several times, except in the paper preset."""

        def read() -> tuple[Pairs, Pairs | None]:
            listed, valid = self.read()
            train = listed.without_doubling(
                MAX_ACCIDENTAL_COPIES if given.get("epochs") else math.inf
            )
            if (times := len(listed) // len(train)) > 1:
                log.info(f"The pairs are listed {times:,} times over, and are read once.")
            return train, valid and valid.without_doubling()

        return self if given.get("preset") == "paper" else dataclasses.replace(self, read=read)

    def _with_teacher(self, given: Mapping[str, Any]) -> Self:
        """Have the teacher write the training targets, if the run has a teacher."""
        flags, seed = TeacherFlags.picked_from(given), given.get("seed", 0)

        def read() -> tuple[Pairs, Pairs]:
            train, valid = self.read()
            if valid is None:  # validation needs real targets
                train, valid = held_out(train, seed)
            encoding = FileFlags.picked_from(given).encoding.split(",")[0]
            return distilled(train, flags, encoding, seed), valid

        return dataclasses.replace(self, read=read) if flags.teacher else self


def _non_empty(pairs: Pairs, kind: str, name: str) -> Pairs:
    if not len(pairs):
        raise InputError(f"There is no {kind} pair: {name} is empty.")
    return pairs


def _contents(given: Mapping[str, Any]) -> dict[str, list[str]]:
    """Hash the files that the `given` settings name."""
    files, flags = FileFlags.picked_from(given), TeacherFlags.picked_from(given)
    named = {name: getattr(files, name) for name in ("train", "valid", "tokenizer_files")}
    pretrained = pretrained_in(given) or ""
    if_given = {
        "pretrained": [str(words_path(pretrained))] if is_words_model(pretrained) else [],
        "init_from": [_model_file(files.init_from)] if files.init_from else [],
        "embeddings": files.embeddings,
        "related": files.related,
        "teacher": list(map(_model_file, flags.teacher)),
        "unlabelled": flags.unlabelled,
    }
    named.update({name: paths for name, paths in if_given.items() if paths})
    return {f"the hash of {name}": list(map(_file_digest, paths)) for name, paths in named.items()}


def _model_file(run: str) -> str:
    return str(Path(run, RUN_MODEL)) if Path(run).is_dir() else run


def _file_digest(path: str) -> str:
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path} is not a regular file, which a run needs so that it can resume.")
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _pairs_digest(pairs: Pairs) -> str:
    digest = hashlib.sha256()
    for pair in pairs:
        digest.update(json.dumps(pair).encode())
    return digest.hexdigest()[:16]
