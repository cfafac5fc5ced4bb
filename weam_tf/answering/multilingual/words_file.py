"""The one file of a pretrained model for words: a NumPy archive with no pickled object.

- `description` is JSON with the format version, the licence, the network's shape, each lexicon's
  symbols and scores, and the parts that have vectors.
- `forward/...` and `backward/...` are each direction's weights in 16 bits, by their names.
- `export/...` are the files of an ONNX export of both directions. In its `weights.bin` the weights
  above are replaced by zeros, and the description has their offsets.
"""

import importlib.util
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from weam_tf.answering.onnx.folder import WEIGHTS
from weam_tf.base.errors import InputError
from weam_tf.base.versions import WORDS_FORMAT_VERSION, check_not_newer
from weam_tf.text.inventories import Inventories

# The name by which users ask for the model in the package `PACKAGE`.
WORDS = "words"
PACKAGE = "weam_tf_words"
PACKAGE_FILE = "words.npz"
SUFFIX = ".npz"
DIRECTIONS = ("forward", "backward")
# The names of the archive's arrays, or their prefixes.
DESCRIPTION = "description"
EXPORT = "export/"


def is_words_model(name: Any) -> bool:
    """Return whether `--pretrained NAME` means a model for words, and not a T5 or a BART."""
    is_checkpoint = Path(WORDS, "config.json").is_file()
    return str(name).endswith(SUFFIX) or (name == WORDS and not is_checkpoint)


def words_path(name: str) -> Path:
    """Return the file of the model that `name` means. The package is found without importing it."""
    if name != WORDS:
        return Path(name)
    if not (package := importlib.util.find_spec(PACKAGE)) or not package.origin:
        raise InputError(
            "The pretrained model for words is a package of its own, under CC BY-SA 4.0. "
            "To install it, run `pip install ./pretrained/words` in a clone of weam_tf."
        )
    return Path(package.origin).with_name(PACKAGE_FILE)


class WordsFile:
    """A pretrained model's arrays, in memory. Reading them runs no stored code.

    Args:
        name: `"words"` for the installed package, or the path of a file.

    Attributes:
        path: The file.
        description: Its JSON description.
        inventories: The letters and phones of the lexicons that the model knows.
    """

    def __init__(self, name: str) -> None:
        self.path = words_path(name)
        if not self.path.is_file():
            raise InputError(f"There is no model at {self.path}.")
        try:
            with np.load(self.path, allow_pickle=False) as archive:
                self._arrays = dict(archive)
            self.description = json.loads(self._arrays[DESCRIPTION].tobytes())
            version = int(self.description["format_version"])
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path} is truncated or damaged, or is not a pretrained model for words."
            ) from None
        check_not_newer(version, self.path, WORDS_FORMAT_VERSION)
        self.inventories = Inventories(self.description["inventories"])

    def weights(self, direction: str) -> dict[str, np.ndarray]:
        """Return the weights of one direction's network in 32 bits, by their names within it."""
        prefix = f"{direction}/network/"
        return {
            name.removeprefix(prefix): values.astype(np.float32)
            for name, values in self._arrays.items()
            if name.startswith(prefix)
        }

    def export_file(self, name: str) -> bytes:
        """Return a file of the model's ONNX export, putting back what `arrays_of` took out."""
        content = bytearray(self._arrays[EXPORT + name])
        for weight, offset in self.description["offsets"].items() if name == WEIGHTS else ():
            values = self._arrays[weight].astype("<f4").tobytes()
            content[offset : offset + len(values)] = values
        return bytes(content)


def arrays_of(
    description: Mapping[str, Any], weights: Mapping[str, np.ndarray], export: Path
) -> dict[str, Any]:
    """Return the arrays of a file that `WordsFile` reads.

    The export holds most weights unchanged. Those are stored only once, which halves the file.

    Args:
        description: JSON values, with the `inventories` among them.
        weights: Both directions' weights in 16 bits, by direction and name.
        export: The folder of the ONNX export that has those weights.
    """
    files, offsets = {file.name: bytearray(file.read_bytes()) for file in export.iterdir()}, {}
    for name, values in weights.items():
        exported = values.astype("<f4").tobytes()
        if values.any() and (offset := files[WEIGHTS].find(exported)) >= 0:
            files[WEIGHTS][offset : offset + len(exported)] = bytes(len(exported))
            offsets[name] = offset
    whole = {"format_version": WORDS_FORMAT_VERSION, **description, "offsets": offsets}
    return {
        DESCRIPTION: np.frombuffer(json.dumps(whole, ensure_ascii=False).encode(), np.uint8),
        **weights,
        **{EXPORT + name: np.frombuffer(content, np.uint8) for name, content in files.items()},
    }
