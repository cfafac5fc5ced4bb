"""A folder of lexicons as the training data of a `MultilingualTransducer`."""

import collections
import functools
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.data.batching import BatchPlan
from weam_tf.data.corpus import Corpus, EncodedTexts
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.networks.transducer.symbol_parts import (
    character_parts,
    common_parts,
    letter_parts,
    name_parts,
    phone_parts,
)
from weam_tf.text.cleaning import clean, folded
from weam_tf.text.inventories import RESERVED, Inventories, is_turkic, language_of
from weam_tf.text.pairs import Pairs
from weam_tf.text.reading import read_pairs

# A lexicon keeps its commonest phones. In WikiPron, 93 spell over 99% of the larger ones' words.
MAX_PHONES = 93
# The most letters of a word, and the most phones.
MAX_LENGTH = 30
# A part that fewer lexicons have gets no vector, since it would teach nothing about a new one.
MIN_LEXICONS_FOR_PART = 2
# Each language holds out this share of its words, but only about this many in its largest lexicon.
HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 450
VALIDATION_SHARE = 1 / 3  # of the held-out words; the others are for the test
# A language's share of the training is its number of pairs to this power, and likewise a lexicon's
# share of its language's.
SAMPLING_EXPONENT = 0.7

# The ids of a word's letters, and those of its phones.
Row = tuple[list[int], list[int]]


class Lexicon(NamedTuple):
    """One file's pairs, split into those for training, validation and the test."""

    name: str
    train: Pairs
    valid: Pairs
    test: Pairs


class Lexicons:
    """The lexicons in a folder, each with some words held out.

    A file's name, such as `eng_latn_us_broad.tsv`, begins with its language. A word is held out of
    all the lexicons of its language, or of none.

    Args:
        folder: Holds a file for each lexicon, of words and their phones with spaces between.

    Attributes:
        lexicons: Each file's pairs, in the order of their names.
        inventories: The letters and phones of their training pairs.
    """

    def __init__(self, folder: PathLike) -> None:
        files = sorted(x for x in Path(folder).glob("[!.]*") if x.is_file())
        if not files:
            raise InputError(f"{folder} is not a folder of lexicons, or it is empty.")
        read = {file.name.partition(".")[0]: read_pairs(file) for file in files}
        if len(read) < len(files):
            raise InputError(f"Two files in {folder} have the same name before their suffixes.")
        largest = collections.Counter[str]()
        for name, pairs in read.items():
            largest[language_of(name)] = max(largest[language_of(name)], len(pairs))
        self.lexicons = [
            _split(name, pairs, min(HELD_OUT_SHARE, MAX_HELD_OUT / largest[language_of(name)]))
            for name, pairs in read.items()
        ]
        self.inventories = Inventories(map(_inventory, self.lexicons))

    def parts(self) -> dict[str, list[str]]:
        """Return the parts of the letters, the phones and the lexicons' names that get vectors."""
        needed = min(MIN_LEXICONS_FOR_PART, len(self.lexicons))
        letters = ([*RESERVED, *each.letters] for each in self.inventories)
        phones = [[*RESERVED, *each.phones] for each in self.inventories]
        # Every character of a phone gets a vector, or two rare phones could not be told apart.
        characters = common_parts(character_parts, phones, 1)
        return {
            "letters": common_parts(letter_parts, letters, needed),
            "phones": sorted({*common_parts(phone_parts, phones, needed), *characters}),
            "names": common_parts(name_parts, ([x.name] for x in self.inventories), 1),
        }

    def batches(
        self, pairs: int, batch_tokens: int = 4096, buckets: int = 6, seed: int = 0
    ) -> tf.data.Dataset:
        """Return the batches of a whole pretraining, as one epoch.

        Args:
            pairs: About how many pairs to train on, repeats included. Small lexicons are repeated
                more often than large ones.
            batch_tokens, buckets, seed: As in `weam_tf.data.batches`.
        """
        random, rows = np.random.default_rng(seed), []
        for ids, share in zip(self._encoded, self._shares(), strict=True):
            chosen = np.resize(random.permutation(len(ids)), round(share * pairs))
            rows += [ids[place] for place in chosen]
        return BatchPlan(_corpus_of(rows), batch_tokens, buckets, seed).dataset()

    def length_prior(self) -> LengthPrior:
        """Return the counts of the training pairs' lengths."""
        lengths = np.array([list(map(len, row)) for rows in self._encoded for row in rows])
        return LengthPrior.count(*lengths.T)

    @functools.cached_property
    def _encoded(self) -> list[list[Row]]:
        """The ids of each lexicon's training pairs, without those that have a rare phone."""
        encoded = []
        for inventory, lexicon in zip(self.inventories, self.lexicons, strict=True):
            letters = self.inventories.letter_ids(inventory)
            phones = self.inventories.phone_ids(inventory)
            usable = (pair for pair in _tokens(lexicon.train) if phones.keys() >= set(pair[1]))
            encoded.append([([letters[x] for x in a], [phones[x] for x in b]) for a, b in usable])
        return encoded

    def _shares(self) -> np.ndarray:
        """Return each lexicon's share of the training."""
        sizes = list(map(len, self._encoded))
        _, language = np.unique([language_of(x.name) for x in self.lexicons], return_inverse=True)
        weights = np.power(sizes, SAMPLING_EXPONENT)
        totals = np.bincount(language, sizes) ** SAMPLING_EXPONENT
        return (totals / totals.sum() / np.bincount(language, weights))[language] * weights


def _corpus_of(rows: Sequence[Row]) -> Corpus:
    """Pack the ids of pairs into a `Corpus`."""

    def packed(side: int) -> EncodedTexts:
        ids = np.fromiter((id for row in rows for id in row[side]), np.int32)
        return EncodedTexts.of(ids, np.fromiter((len(row[side]) for row in rows), np.int32))

    return Corpus(packed(0), packed(1))


def _letters(word: str, turkic: bool = False) -> str:
    return unicodedata.normalize("NFD", folded(clean(word), "lower", turkic))


def _tokens(pairs: Pairs) -> Iterable[tuple[str, list[str]]]:
    turkic = is_turkic("".join(pairs.sources))
    tokens = ((_letters(word, turkic), clean(sounds).split()) for word, sounds in pairs)
    return (pair for pair in tokens if all(0 < len(side) <= MAX_LENGTH for side in pair))


def _split(name: str, pairs: Pairs, share: float) -> Lexicon:
    """Hold out a `share` of the words by their checksums, so that all lexicons agree on them."""
    draws = np.array([zlib.crc32(_letters(word).encode()) for word in pairs.sources]) / 2**32
    valid, test, train = (
        pairs.at(np.flatnonzero(np.digitize(draws, [VALIDATION_SHARE * share, share]) == part))
        for part in range(3)
    )
    return Lexicon(name, train, valid, test)


def _inventory(lexicon: Lexicon) -> dict[str, Any]:
    tokens = list(_tokens(lexicon.train))
    if not tokens:
        raise InputError(f"The lexicon {lexicon.name} has no word to train on.")
    phones = collections.Counter(phone for _, sounds in tokens for phone in sounds)
    return {
        "name": lexicon.name,
        "letters": sorted({letter for word, _ in tokens for letter in word}),
        "phones": [phone for phone, _ in phones.most_common(MAX_PHONES)],
    }
