"""Whole sentences as sounds, and how running text is split into words."""

import random

import pytest

import weam_tf
from tests.helpers import EXPORT, tiny_translator
from tests.inference.test_unseen_characters import word_model
from tests.networks.own_parts import model_of
from tests.onnx_export.test_commands import weam
from tests.server.running import serving
from weam_tf import InputError
from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.normalizer import Normalizer
from weam_tf.answering.phrases import MAX_WORDS
from weam_tf.answering.running_text import WordSplitter, punctuation_between
from weam_tf.data import CharTokenizer, Pairs
from weam_tf.text.cleaning import clean

LATIN = "abcdefghijklmnopqrstuvwxyz"
BOTH = {"word_separator": " | ", "preserve_punctuation": True}
FLAGS = ("--word-separator", " | ", "--preserve-punctuation")


@pytest.fixture(scope="module")
def export():
    return weam_tf.load(EXPORT)


def splitter_of(alphabet, listed=(), case="lower"):
    source = CharTokenizer(alphabet)
    source.case = case
    normalizer = Normalizer(source)
    answers = {word: [(str(place), 1.0)] for place, word in enumerate(listed)}
    return WordSplitter(normalizer, Lexicon(answers, source, normalizer) if listed else None)


@pytest.mark.parametrize(
    ("known", "listed", "text", "words"),
    [
        ("", "", "“The dog,” (she) said…", "the dog she said"),
        ("", "", "Don’t 'go' black-bird a/b", "don't go black bird a b"),
        ("", "", "3.14, 1,000 mp3 AT&T <unk> — \u200b", "3.14 1,000 mp3 at&t <unk>"),
        ("", "", "ภาษา ไทย। 東京、大阪。", "ภาษา ไทย 東京 大阪"),
        ("'", "", "'n po’. ‘red teachers’ hat’", "'n po' red teachers' hat"),
        (".-", "", "A dog. Well–known, pre- and x--y...", "a dog well-known pre and x y"),
        (" ", "", "new york", "new york"),
        ("", "mr. [noise] a.m.", "(Mr. Li), [noise], at 9 a.m.!", "mr. li [noise] at 9 a.m."),
        ("", "black-bird", "a,black‑bird blue-bird", "a black-bird blue bird"),
        ("-", "black bird", "black-bird blue-bird", "black bird blue-bird"),
        ("", "the us US Paris", "The US THE Us Paris Rome", "the US the us Paris rome"),
        ("", "THE DOG", "The DOG dog Cat", "the dog dog cat"),
    ],
)
def test_words_keep_what_the_model_or_the_lexicon_has_inside_them(known, listed, text, words):
    splitter = splitter_of(LATIN + known, listed.split())
    assert [word.spelling for word in splitter.words(text)] == words.split()


def test_a_capital_finds_a_listed_word_even_if_the_model_keeps_case():
    splitter = splitter_of(LATIN + LATIN.upper(), ["the", "rasa"], case=None)
    assert [x.spelling for x in splitter.words("The raSa Rome")] == ["the", "raSa", "Rome"]


@pytest.mark.parametrize("known", ["", "'-."])
def test_no_letter_is_lost_and_the_words_do_not_overlap(known):
    rng, splitter = random.Random(0), splitter_of(LATIN + known, ["a.", "a-b", "(b)"])
    for _ in range(2000):
        text = "".join(rng.choices("aabbÉ1  '’‘-–.,()“\u00ad\t", k=rng.randint(0, 14)))
        words = list(splitter.words(text))
        places = [place for word in words for place in word[1:]]
        assert places == sorted(places) and all(word.spelling for word in words)
        assert not any(map(str.isalnum, "".join(punctuation_between(text, words)))), text
        kept = "".join(filter(str.isalnum, "".join(word.spelling for word in words)))
        assert kept == "".join(filter(str.isalnum, clean(text).lower())), text


# What phonemizer 3.6 gives with `--strip` and a space between phones.
@pytest.mark.parametrize(
    ("text", "plain", "punctuated"),
    [
        ("cab, box!", "k ɑ b | b ɔ k s", "k ɑ b, | b ɔ k s!"),
        ('"cab" (box)... cab', "k ɑ b | b ɔ k s | k ɑ b", '"k ɑ b" | (b ɔ k s)... | k ɑ b'),
        ("cab , box", "k ɑ b | b ɔ k s", "k ɑ b | , | b ɔ k s"),
        ("cab,box", "k ɑ b | b ɔ k s", "k ɑ b,b ɔ k s"),
        ("— cab", "k ɑ b", "— | k ɑ b"),
        ("...", "", "..."),
    ],
)
def test_the_options_mean_what_they_do_in_phonemizer(text, plain, punctuated, export):
    assert export.generate([text], word_separator=" | ") == [plain]
    assert export.generate([text], **BOTH) == [punctuated]


def test_each_line_keeps_its_place_whatever_it_holds(export, caplog):
    texts = ["Oboe!", "", "cab 1994.", "  cab-box  ", "cab," * (MAX_WORDS + 1), "?", "box"]
    listed, empty, unread, compound, cut, mark, last = (x[0] for x in export.search(texts, **BOTH))
    assert listed.text == "oʊ b oʊ!" and listed.from_lexicon
    assert empty.text == unread.text == "" and unread.unreadable and not empty.unreadable
    assert compound.text == "k ɑ b | b ɔ k s" and (mark.text, last.text) == ("?", "b ɔ k s")
    assert cut.truncated and cut.text.count("k ɑ b,") == MAX_WORDS
    assert "Line 5 was cut" in caplog.text and "left out" not in caplog.text


def test_either_option_works_alone_and_with_several_answers(export):
    assert export.generate(["cab, box"], preserve_punctuation=True) == ["k ɑ b, b ɔ k s"]
    assert export.generate(["cab, box"], word_separator="") == ["k ɑ bb ɔ k s"]
    (found,) = export.search(["(oboe) cab"], n_best=2, **BOTH)
    assert [x.text for x in found] == ["(oʊ b oʊ) | k ɑ b", "(o b o) | k ɑ b"]


def test_a_text_model_answers_tagged_sentences_word_by_word():
    model = word_model("tagged")
    first, second = model.generate(["ab\tN", "ba\tN"], max_length=3)
    found = model.generate(["“ab, ba.”\tN", "!\tN"], max_length=3, **BOTH)
    assert found == [f"“{first}, | {second}.”", "!"]
    with pytest.raises(InputError, match="needs tags"):
        weam_tf.write_lexicon(model, ["ab"], "never-written.tsv")


def test_a_model_that_copies_answers_running_text_too():
    letters = CharTokenizer("abc")
    network = model_of("transducer", "teacher-forcing", *[letters.vocabulary_size] * 2)
    model = weam_tf.TextModel(network, letters, letters)
    first, second = model.generate(["ab", "c4"], max_length=3)
    assert model.generate(["ab, c4!"], max_length=3, **BOTH) == [f"{first}, | {second}!"]


def test_what_cannot_be_answered_word_by_word_is_refused(export):
    with pytest.raises(InputError, match="trained on sentences"):
        tiny_translator(pairs=Pairs(["a b"], ["c d"])).generate(["a b"], **BOTH)
    with pytest.raises(InputError, match="no prefixes"):
        export.generate(["cab"], prefixes=["k"], **BOTH)
    with pytest.raises(InputError, match="line break"):
        export.generate(["cab"], word_separator="\n")


def test_the_command_and_the_server_give_the_same_sentences():
    texts, expected = ["Cab, box?", "oboe!"], ["k ɑ b, | b ɔ k s?", "oʊ b oʊ!"]
    assert weam("generate", EXPORT, *FLAGS, stdin="\n".join(texts)).stdout.splitlines() == expected
    with serving(EXPORT, *FLAGS) as server:
        predictions = server.ask({"instances": texts})[1]["predictions"]
        assert [x["text"] for x in predictions] == expected
        for_page = server.ask({"instances": texts}, "/answers")[1]
        assert [x[0]["text"] for x in for_page] == expected
