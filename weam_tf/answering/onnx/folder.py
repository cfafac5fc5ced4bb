"""The files of an ONNX export. The package's docstring describes them."""

import json
import zlib
from pathlib import Path
from typing import Any

from weam_tf.answering.answer_tables import AnswerTable, SortedAnswers
from weam_tf.answering.onnx.manifest import is_intact
from weam_tf.base.errors import InputError
from weam_tf.base.versions import ONNX_FORMAT_VERSION, check_not_newer
from weam_tf.text.layout import Layout

MANIFEST = "weam_onnx.json"
WEIGHTS = "weights.bin"
LEXICON = "lexicon.jsonl"
ALIASES = "lexicon-aliases.jsonl"
LEXICON_OF_FORMAT_1 = "lexicon.json"
SIDES = ("source", "target")


def is_export(path: Path) -> bool:
    """Return whether `path` is the folder of an ONNX export."""
    return (path / MANIFEST).is_file()


def fingerprint(file: Path) -> dict[str, int]:
    """Return a file's size and CRC-32."""
    return _fingerprint_of(file.read_bytes())


def _fingerprint_of(content: bytes) -> dict[str, int]:
    return {"bytes": len(content), "crc32": zlib.crc32(content)}


class Folder:
    """A verified copy in memory of an export's files.

    Each file is read once, and the bytes that were checked are the bytes that are used. A later
    change to the folder or to the working directory therefore cannot reach a loaded model.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.manifest = json.loads(self._load(MANIFEST))
            check_not_newer(self.manifest["format_version"], path, ONNX_FORMAT_VERSION)
            if not is_intact(self.manifest):
                raise self.damaged(MANIFEST)
            self.layout = Layout(**self.manifest["layout"])
            self._contents = {name: self._load(name) for name in self.manifest["files"]}
            for name, recorded in self.manifest["files"].items():
                if _fingerprint_of(self._contents[name]) != recorded:
                    raise self.damaged(name)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise self.damaged(MANIFEST) from None

    def has(self, name: str) -> bool:
        """Return whether the export has a file of this name."""
        return name in self._contents

    def content(self, name: str) -> bytes:
        """Return the bytes of one of the export's files."""
        if not self.has(name):
            raise self.damaged(MANIFEST)
        return self._contents[name]

    def read(self, name: str) -> Any:
        """Return the parsed content of one of the export's JSON files."""
        return json.loads(self.content(name))

    def lexicon_tables(self) -> tuple[AnswerTable, AnswerTable | None]:
        """Return the lexicon's answers, which may be empty, and its aliases if they are stored."""
        if self.has(LEXICON):
            return SortedAnswers(self.content(LEXICON)), SortedAnswers(self.content(ALIASES))
        return self.read(LEXICON_OF_FORMAT_1) if self.has(LEXICON_OF_FORMAT_1) else {}, None

    def damaged(self, name: str) -> InputError:
        """Return the error that reports the file `name` as damaged."""
        return InputError(f"{self.path} is truncated or damaged: {name} is not as it was exported.")

    def _load(self, name: str) -> bytes:
        file = self.path / name
        if not file.resolve().is_relative_to(self.path.resolve()):
            raise InputError(
                f"{self.path} points to {name!r} outside its folder, which is not read."
            )
        if not file.is_file():
            raise self.damaged(name)
        return file.read_bytes()
