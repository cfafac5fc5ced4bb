"""Finds the pretrained lexicons that are most like a user's pairs."""

import collections
from collections.abc import Sequence

import numpy as np

from weam_tf.answering.multilingual.model import MultilingualModel
from weam_tf.answering.multilingual.words_file import WordsFile
from weam_tf.text.inventories import Inventory

# This many lexicons, chosen by their symbols, are each asked to score this many pairs.
CANDIDATES = 8
SCORED_PAIRS = 40
# A phone that a lexicon lacks costs no more than this, so that a few cannot decide the choice.
MIN_LOG_PROBABILITY = -6.0
# A lexicon's phone of rank r is taken to have a frequency of 1 / (r + RANK_OFFSET).
RANK_OFFSET = 5

# A word's letters in lower case with accents apart, and its phones.
Pair = tuple[str, Sequence[str]]


def nearest_lexicons(file: WordsFile, pairs: Sequence[Pair]) -> dict[str, float]:
    """Return weights that sum to 1 for the lexicons under which the pairs are likeliest.

    The result is empty if no lexicon shares both a letter and a phone with the pairs.
    """
    letters = collections.Counter(letter for word, _ in pairs for letter in word)
    phones = collections.Counter(phone for _, sounds in pairs for phone in sounds)
    overlaps = {each.name: _overlap(each, letters, phones) for each in file.inventories}
    names = sorted(filter(overlaps.get, overlaps), key=lambda name: -overlaps[name])[:CANDIDATES]
    if not names:
        return {}
    model, sample = MultilingualModel(file), pairs[:: -(-len(pairs) // SCORED_PAIRS)]
    words, targets = [word for word, _ in sample], [" ".join(sounds) for _, sounds in sample]

    def mean_log_probability(name: str) -> float:
        scores = model.for_lexicon(name).score(words, targets, warn=False)
        floored = [np.maximum(x.token_log_probabilities, MIN_LOG_PROBABILITY) for x in scores]
        return float(np.mean([each.sum() for each in floored]))

    fits = np.array(list(map(mean_log_probability, names)))
    weights = np.exp(fits - fits.max())
    return dict(zip(names, (weights / weights.sum()).tolist(), strict=True))


def _overlap(
    lexicon: Inventory, letters: collections.Counter[str], phones: collections.Counter[str]
) -> float:
    """Return the share of the letters that a lexicon has, times the likeness of the phones.

    That likeness is the Bhattacharyya coefficient of the two distributions over phones.
    """
    ours = np.array([phones[phone] for phone in lexicon.phones]) / phones.total()
    theirs = 1 / (np.arange(len(ours)) + RANK_OFFSET)
    known = sum(letters[letter] for letter in lexicon.letters) / letters.total()
    return known * float(np.sqrt(ours * theirs / theirs.sum()).sum())
