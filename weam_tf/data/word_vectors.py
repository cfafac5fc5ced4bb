"""Embeddings from the text files of word2vec, GloVe and fastText."""

import dataclasses
import io
import logging
import unicodedata
from collections.abc import Container, Iterator, Sequence
from typing import Self

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.base.ids import FIRST_WORD, JOINER
from weam_tf.data.tokenizers.tokenizer import Tokenizer
from weam_tf.text.lines import opened, uncompressed_name

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class WordVectors:
    """The vectors of some of a vocabulary's ids."""

    ids: list[int]
    vectors: list[np.ndarray]

    @classmethod
    def for_sides(cls, paths: Sequence[PathLike], sides: Sequence[Tokenizer]) -> list[Self]:
        """Read the vectors for each side's tokenizer, from a file each or from one for both."""
        if len(paths) > len(sides):
            raise InputError("A shared vocabulary takes one file of --embeddings, not two.")
        if len(paths) == len(sides) > 1:
            return [cls.for_sides([p], [side])[0] for p, side in zip(paths, sides, strict=True)]
        spellings = [[_spellings(token) for token in side.vocabulary] for side in sides]
        known = read_vectors(paths[0], {x for side in spellings for each in side for x in each})
        found = []
        for side in spellings:
            best = (next((known[x] for x in each if x in known), None) for each in side)
            held = {i: x for i, x in enumerate(best) if x is not None and i >= FIRST_WORD}
            log.info(f"{paths[0]} has {len(held):,} of {len(side) - FIRST_WORD:,} words.")
            found.append(cls(list(held), list(held.values())))
        if not any(each.ids for each in found):
            raise InputError(f"{paths[0]} has no word of the vocabulary.")
        return found

    def placed_in(self, table: np.ndarray) -> np.ndarray:
        """Return an embedding `table`, `(vocabulary, width)`, with these vectors in their rows.

        Wider vectors are projected onto their principal directions, and narrower ones fill the
        first columns. The vectors are scaled to the standard deviation of the table.
        """
        if not self.ids:
            return table
        vectors, width = np.stack(self.vectors), table.shape[1]
        if vectors.shape[1] > width:
            _, directions = np.linalg.eigh(vectors.T @ vectors)
            vectors = vectors @ directions[:, : -width - 1 : -1]
        size = np.sqrt(np.mean(np.square(vectors))) or 1.0
        table = table.copy()
        table[self.ids, : vectors.shape[1]] = vectors * (table.std() / size)
        return table


def read_vectors(path: PathLike, wanted: Container[str]) -> dict[str, np.ndarray]:
    """Return the first vector of each wanted word, from lines of a word and its numbers."""
    if uncompressed_name(path).suffix == ".bin":
        raise InputError(f"{path} is binary. Use the text file: .vec or .txt.")
    found: dict[str, np.ndarray] = {}
    size = broken = 0
    for number, line in enumerate(_lines(path), start=1):
        line = line.replace("\t", " ").rstrip(" \r\n")
        if not line:
            continue
        if not size:
            first = line.split(" ")
            is_header = len(first) == 2 and all(map(str.isdecimal, first))
            size = int(first[1]) if is_header else len(first) - 1
            if is_header:
                continue
        if not size or line.count(" ") < size:
            raise InputError(f"{path}, line {number}, is not a word and {size or 'its'} numbers.")
        # Some of GloVe's words hold spaces, and no token does.
        word, _, rest = line.partition(" ")
        word = unicodedata.normalize("NFC", word)
        broken += "\ufffd" in word
        if word in wanted and word not in found and rest.count(" ") == size - 1:
            found[word] = _numbers(rest, f"{path}, line {number},")
    if broken:
        log.warning(f"Skipped {broken:,} words of {path} that are not whole UTF-8.")
    return found


def _lines(path: PathLike) -> Iterator[str]:
    """Yield the file's lines, with invalid UTF-8 replaced.

    word2vec truncates a long word at a byte, which may be in the middle of a character.
    """
    with opened(path) as stream:
        yield from io.TextIOWrapper(stream, "utf-8-sig", errors="replace", newline="\n")


def _numbers(text: str, place: str) -> np.ndarray:
    try:
        return np.asarray_chkfinite(text.split(" "), np.float32)
    except ValueError:
        raise InputError(f"{place} holds something that is not a finite number.") from None


def _spellings(token: str) -> tuple[str, str]:
    """Return the token without its tokenizer's marks, and also in lower case, as in many files."""
    word = token.strip(f"{JOINER}\u2581")
    return word, word.lower()
