"""The input limit that a run chooses from its training texts."""

import random

import pytest

from tests.helpers import number_pairs
from weam_tf.runs.choosing.measured import SampleStatistics


def limit_for(sources):
    measured = SampleStatistics([(x, " ".join(x.upper())) for x in sources], len(sources))
    return measured.length_limit(measured.natural, tags=0)


def words(longest, count=300):
    rng = random.Random(0)
    return ["".join(rng.choices("abcdefgh", k=rng.randint(2, longest))) for _ in range(count)]


@pytest.mark.parametrize(("longest", "limit"), [(5, 50), (15, 50), (30, 90)])
def test_a_word_models_limit_follows_its_words_and_not_a_stray(longest, limit):
    assert limit_for([*words(longest), "ab" * 90]) == limit


def test_sentences_keep_their_wider_limit():
    rng, vocabulary = random.Random(0), words(8, count=2000)
    sentences = [" ".join(rng.choices(vocabulary, k=9)) for _ in range(600)]
    measured = SampleStatistics(list(zip(sentences[::2], sentences[1::2], strict=True)), 300)
    assert measured.length_limit(("word", "word"), tags=0) == 200


def test_sentences_of_few_distinct_words_are_not_taken_for_words():
    pairs = list(dict.fromkeys(number_pairs(300)))
    assert SampleStatistics(pairs, len(pairs)).length_limit(("word", "word"), tags=0) == 200
