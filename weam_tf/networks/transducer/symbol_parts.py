"""Letters, phones and lexicons' names as sums of parts, so that unseen ones have vectors too.

This module loads without TensorFlow.
"""

import collections
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

Split = Callable[[str], list[str]]


def letter_parts(letter: str) -> list[str]:
    """Return a letter itself and the words of its Unicode name, which link the scripts.

    >>> letter_parts("\u0915")
    ['\u0915', 'name DEVANAGARI', 'name KA']
    """
    letter = letter.lower()
    words = re.split("[ -]", unicodedata.name(letter, "")) if len(letter) == 1 else []
    return [letter, *(f"name {word}" for word in words if word not in ("", "SMALL", "LETTER"))]


def phone_parts(phone: str) -> list[str]:
    """Return a phone itself and its characters. Its first letter is told apart from later ones.

    >>> phone_parts("ai\u02d0")
    ['ai\u02d0', 'first a', 'later i', 'mark \u02d0']
    """
    parts, role = [unicodedata.normalize("NFD", phone)], "first"
    for character in parts[0].lower():
        is_letter = unicodedata.category(character) in ("Ll", "Lo")
        parts.append(f"{role if is_letter else 'mark'} {character}")
        role = "later" if is_letter else role
    return parts


def name_parts(name: str) -> list[str]:
    """Return a lexicon's name and the pieces between its underscores.

    >>> name_parts("eng_latn_broad")
    ['eng_latn_broad', 'piece eng', 'piece latn', 'piece broad']
    """
    return [name, *(f"piece {piece}" for piece in name.split("_"))]


def character_parts(phone: str) -> list[str]:
    """Return the `phone_parts` other than the phone itself."""
    return phone_parts(phone)[1:]


def common_parts(split: Split, groups: Iterable[Iterable[str]], min_groups: int) -> list[str]:
    """Return the parts that the symbols of at least `min_groups` of the groups have, in order."""
    counts = collections.Counter(
        part for group in groups for part in {x for symbol in group for x in split(symbol)}
    )
    return sorted(part for part, count in counts.items() if count >= min_groups)


def part_ids(split: Split, known: Sequence[str], symbols: Sequence[str]) -> np.ndarray:
    """Return the ids of each symbol's `known` parts, `(symbols, parts)`, padded with -1."""
    id_of = {part: id for id, part in enumerate(known)}
    rows = [[id_of[part] for part in dict.fromkeys(split(x)) if part in id_of] for x in symbols]
    width = max(1, *map(len, rows))
    return np.array([row + [-1] * (width - len(row)) for row in rows], np.int32)
