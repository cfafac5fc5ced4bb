"""The spellings under which a lexicon's entries are found."""

import pytest

from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.normalizer import Normalizer
from weam_tf.data import CharTokenizer, Pairs

LETTERS = "abcdefghijklmnopqrstuvwxyz'"


def found_in(entries, texts, case="lower"):
    """The entry that each text finds, or None."""
    source = CharTokenizer(getattr(LETTERS, case)()).reading(case)
    lexicon = Lexicon.of(Pairs(entries, map(str, range(len(entries)))), source, Normalizer(source))
    return [entries[int(x[0].text)] if x else None for x in map(lexicon.look_up, texts)]


@pytest.mark.parametrize("case", ["lower", "upper"])
def test_a_word_never_gets_the_answer_of_an_acronym_or_a_name(case):
    entries = ["the", "cat", "US", "WHO", "Polish", "Nice", "nice"]
    assert found_in(entries, ["us", "Us", "who", "polish"], case) == [None] * 4
    texts = ["US", "The", "CAT", "POLISH", "Nice", "NICE"]
    assert found_in(entries, texts, case) == ["US", "the", "cat", "Polish", "Nice", "nice"]


@pytest.mark.parametrize("case", ["lower", "upper"])
def test_a_lexicon_without_words_in_lower_case_is_folded(case):
    assert found_in(["THE", "US"], ["the", "Us", "US"], case) == ["THE", "US", "US"]
    assert found_in(["Anna", "McKay"], ["anna", "MCKAY", "Mckay"], case) == ["Anna", *["McKay"] * 2]


def test_an_entry_is_found_however_its_apostrophes_and_hyphens_are_typed():
    entries = ["don't", "isn’t", "black-bird", "1994", "café"]
    texts = ["Don’t", "isn't", "“black\u2011bird,”", "(1994)", "caf\u00adé."]
    assert found_in(entries, texts) == entries


def test_the_punctuation_and_accents_of_an_entry_count():
    entries = ["in.", "résumé", "‘n’", "dog"]
    assert found_in(entries, ["in", "resume", "n", "In.", "dog3"]) == [None] * 3 + ["in.", None]
