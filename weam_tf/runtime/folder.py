"""The files of an ONNX export. docs/shipping.md describes them."""

import json
import zlib
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.versions import ONNX_FORMAT_VERSION, check_not_newer
from weam_tf.text.layout import Layout

MANIFEST, WEIGHTS, LEXICON = "weam_onnx.json", "weights.bin", "lexicon.json"
SIDES = ("source", "target")
CHUNK_BYTES = 2**20


def is_export(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def fingerprint(file: Path) -> dict[str, int]:
    checksum = 0
    with file.open("rb") as stream:
        while chunk := stream.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return {"bytes": file.stat().st_size, "crc32": checksum}


class Folder:
    """An export that is whole, and in a format that we know."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.manifest = json.loads(self._inside(MANIFEST).read_bytes())
            check_not_newer(self.manifest["format_version"], path, ONNX_FORMAT_VERSION)
            self.layout = Layout(**self.manifest["layout"])
            for name, recorded in self.manifest["files"].items():
                if not (file := self._inside(name)).is_file() or fingerprint(file) != recorded:
                    raise self.damaged(name)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise self.damaged(MANIFEST) from None

    def has(self, name: str) -> bool:
        return name in self.manifest["files"]

    def file(self, name: str) -> Path:
        if not self.has(name):
            raise self.damaged(MANIFEST)
        return self.path / name

    def read(self, name: str) -> Any:
        return json.loads(self.file(name).read_bytes())

    def damaged(self, name: str) -> InputError:
        return InputError(f"{self.path} is truncated or damaged: {name} is not as it was exported.")

    def _inside(self, name: str) -> Path:
        if (self.path / name).resolve().is_relative_to(self.path.resolve()):
            return self.path / name
        raise InputError(f"{self.path} points to {name!r} outside its folder, which is not read.")
