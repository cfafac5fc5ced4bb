"""The letters and phones of each lexicon that a multilingual model knows, and their ids."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from weam_tf.base.ids import FIRST_WORD, UNKNOWN_WORD

# The tokens of the ids below `FIRST_WORD`.
RESERVED = ("<pad>", "</s>", UNKNOWN_WORD)


class Inventory(NamedTuple):
    """One lexicon's name and symbols. The letters are in lower case, with accents apart."""

    name: str
    letters: Sequence[str]
    phones: Sequence[str]


class Inventories:
    """The inventories of several lexicons.

    Each lexicon's letters have source ids of their own, after those of the earlier lexicons. All
    lexicons share the target ids, which are places in their own lists of phones.

    Args:
        lexicons: The fields of each lexicon's `Inventory`.

    Attributes:
        source_ids: The number of source ids.
        target_ids: The number of target ids.
    """

    def __init__(self, lexicons: Iterable[Mapping[str, Any]]) -> None:
        self._lexicons = [Inventory(**fields) for fields in lexicons]
        sizes = (len(lexicon.letters) for lexicon in self)
        *firsts, self.source_ids = itertools.accumulate(sizes, initial=FIRST_WORD)
        self._first_ids = {x.name: first for x, first in zip(self, firsts, strict=True)}
        self.target_ids = FIRST_WORD + max(len(lexicon.phones) for lexicon in self)

    def __iter__(self) -> Iterator[Inventory]:
        return iter(self._lexicons)

    def __getitem__(self, name: str) -> Inventory:
        return next(lexicon for lexicon in self if lexicon.name == name)

    def __len__(self) -> int:
        return len(self._lexicons)

    def letter_ids(self, lexicon: Inventory) -> dict[str, int]:
        """Return the source id of each of a lexicon's letters."""
        return dict(zip(lexicon.letters, itertools.count(self._first_ids[lexicon.name])))

    def phone_ids(self, lexicon: Inventory) -> dict[str, int]:
        """Return the target id of each of a lexicon's phones."""
        return dict(zip(lexicon.phones, itertools.count(FIRST_WORD)))

    def config(self) -> list[dict[str, Any]]:
        """Return the argument that makes these inventories, as JSON values."""
        return [lexicon._asdict() for lexicon in self]


def language_of(name: str) -> str:
    """Return the language of the lexicon with this name."""
    return name.partition("_")[0]


def is_turkic(letters: Iterable[str]) -> bool:
    """Return whether a lexicon with these letters has a dotless i, whose capital is I."""
    return "\u0131" in letters
