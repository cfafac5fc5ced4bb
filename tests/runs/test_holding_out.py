import random

import pytest

from weam_tf.data import Pairs
from weam_tf.runs.inputs.holding_out import held_out


def lexicon(rng):
    """Each of twenty entries has a letter, a phone or a tag that no other entry has."""
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(200)]
    rows = [[word, "N;SG", " ".join(word)] for word in words]
    for number, row in enumerate(rng.sample(rows, 20)):
        row[number % 3] += [chr(0x430 + number), f";X{number}", f" a{'b' * number}"][number % 3]
    return Pairs([f"{word}\t{tags}" for word, tags, _ in rows], [row[2] for row in rows])


def symbols(pairs):
    words, tags = zip(*(source.split("\t") for source in pairs.sources), strict=True)
    return set("".join(words)), set(";".join(tags).split(";")), set(" ".join(pairs.targets).split())


@pytest.mark.parametrize("seed", range(10))
def test_every_symbol_stays_in_training(seed):
    pairs = lexicon(random.Random(seed))
    train, valid = held_out(pairs, seed)
    assert symbols(train) == symbols(pairs)
    assert len(valid) == 10 and sorted([*train, *valid]) == sorted(pairs)


def test_pairs_that_each_have_a_symbol_of_their_own_are_still_split():
    pairs = Pairs([chr(0x4E00 + n) for n in range(40)], ["x"] * 40)
    assert list(map(len, held_out(pairs, 0))) == [38, 2]


def test_phones_stay_in_training_when_the_words_are_too_few_to_hold_them_all():
    rng = random.Random(0)
    phones = [letter + mark for letter in "aeioubdgkmnprst" for mark in ("", "ː", "ʰ", "ʲ", "ʷ")]
    weights = [1 / (1 + rank) for rank in range(len(phones))]
    targets = [" ".join(rng.choices(phones, weights, k=5)) for _ in range(100)]
    pairs = Pairs(["".join(rng.choices("abcdefgh", k=6)) for _ in targets], targets)
    for seed in range(10):
        train, _ = held_out(pairs, seed)
        assert set(" ".join(train.targets).split()) == set(" ".join(targets).split())
