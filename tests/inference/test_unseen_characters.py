"""A word model is never given a character that it does not know, on any path."""

import functools
import itertools
import json
import math
import random
import tempfile

import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import EXPORT, quick, weam
from tests.inference.test_export import assert_stock_serving_can_run
from tests.networks.own_parts import model_of
from tests.saved_export import sounds_of
from weam_tf.answering.normalizer import Normalizer
from weam_tf.answering.phrases import MAX_WORDS
from weam_tf.answering.word_models import is_word_model
from weam_tf.data import CharTokenizer, LetterTokenizer, Pairs, WordTokenizer
from weam_tf.decoding.length_prior import LengthPrior

LATIN = "abcdefghijklmnopqrstuvwxyz"
SCRATCH = tempfile.TemporaryDirectory()


@pytest.fixture(scope="module")
def export():
    return weam_tf.load(EXPORT)


@pytest.mark.parametrize(
    ("alphabet", "typed", "read"),
    [
        (LATIN + "'", "don’t", "don't"),
        (LATIN + "'", "don´t", "don't"),
        (LATIN + "'", "teachers’", "teachers'"),
        (LATIN + "'", "‘teachers’’,", "teachers'"),
        (LATIN + "'", "‘don’t’", "don't"),
        (LATIN + "'", "`quoted'", "quoted"),
        (LATIN + "'", "«¿what?»", "what"),
        (LATIN + "’", "l'eau", "l’eau"),
        (LATIN + "ʻ", "‘a‘ole", "ʻaʻole"),
        (LATIN + "'’", "l’eau", "l’eau"),
        (LATIN, "'don't'", "dont"),
        (LATIN + "-", "well\u2011known", "well-known"),
        (LATIN + "-", "well–known.", "well-known"),
        (LATIN, "fin\u00adi\u200bs\ufeffh\u2060\ufe0f", "finish"),
        ("میخواه\u200c", "می\u200cخواهم\u200f", "می\u200cخواهم"),
        ("میخواه", "می\u200cخواهم", "میخواهم"),
        (LATIN, "ﬁniｓh…", "finish"),
        (LATIN, "Xerox", "xerox"),
        (LATIN + "ê", "café", "cafe"),
        ("молк", "молоко\u0301", "молоко"),
        ("كتب", "كَتَبَ", "كتب"),
        (LATIN + " ", "“new york/city”", "new york city"),
        *((LATIN + "'-", text, None) for text in ["1994", "mp3", ",", "’", "–", "кот", "at&t"]),
        *((LATIN, text, None) for text in ["c++", "acme™", "x²", "\u0301", "dog🐕", "<unk>"]),
        (LATIN + " -", "\u0301 -’", None),
        ("कतब", "किताब", None),  # a vowel sign is no accent
    ],
)
def test_text_is_rewritten_in_the_alphabet_or_not_at_all(alphabet, typed, read):
    assert Normalizer(CharTokenizer(alphabet)).read(typed).text == read


def test_a_letter_keeps_the_accents_that_are_known_and_hangul_is_read_by_its_letters():
    assert Normalizer(LetterTokenizer("vit\u0302e")).read("việt") == ("viêt", ["ệ"])
    korean = Normalizer(CharTokenizer.from_texts(["한", "나"]))
    assert korean.read("난!") == ("난", []) and korean.read("국").text is None


def test_an_unknown_phone_has_no_spelling():
    phones = Normalizer(WordTokenizer(["k", "a", "tʰ"]))
    assert phones.read("/k a tʰ/") == ("k a tʰ", [])
    assert phones.read("k a t") == (None, ["t"])


def test_known_text_is_never_changed():
    alphabet, rng = "ab'-.’\u200cﬁ&é", random.Random(0)
    normalizer = Normalizer(CharTokenizer(alphabet))
    for text in ("".join(rng.choices(alphabet, k=rng.randint(0, 5))) for _ in range(300)):
        assert normalizer.read(text) == (text, [])


@pytest.mark.parametrize(("extra", "read"), [("ab'", "don't"), ("'ab'", "'don't'")])
def test_straight_quotes_are_left_out_unless_a_training_word_has_them(extra, read, tmp_path):
    words = ["don't", "'t", "dot", "nod", extra]
    pairs = Pairs(words, (" ".join(word.upper()) for word in words))
    settings = {"tokenizer": "char", "target_tokenizer": "word", "copy": False, "width": 4}
    setup = weam_tf.prepare(pairs, pairs, network="lstm", layers=1, **settings)
    setup.translator.save(tmp_path / "model.keras")
    normalizer = weam_tf.load(tmp_path / "model.keras").normalizer
    assert [normalizer.read(x).text for x in ("'don't'", "'t", "ab'")] == [read, "'t", "ab'"]


def test_models_of_sentences_are_told_from_models_of_words():
    letters, spaced = CharTokenizer(LATIN), CharTokenizer(LATIN + " ")
    phones, words = WordTokenizer(["AA", "B"]), WordTokenizer(map(str, range(5000)))
    chinese = CharTokenizer(map(chr, range(0x4E00, 0x5200)))
    short, long = LengthPrior([[8, 7, 10]]), LengthPrior([[60, 70, 10]])
    for model in [(letters, phones, None), (spaced, letters, short), (phones, letters, short)]:
        assert is_word_model(*model)
    assert is_word_model(chinese, phones, short)
    for model in [(spaced, spaced, None), (letters, letters, long), (phones, phones, short)]:
        assert not is_word_model(*model)
    assert not is_word_model(chinese, chinese, short) and not is_word_model(chinese, words, short)


def test_an_export_of_the_first_format_gives_dirty_words_their_clean_answers(export):
    clean = export.search(["cab"], n_best=3)
    for text in ["“cab”", "cab,", "c\u00adab", "cab\u200b", "‘cab’", "ｃａｂ", "(cab)."]:
        assert export.search([text], n_best=3) == clean
        assert export.score([text], ["k ɑ b"]) == export.score(["cab"], ["k ɑ b"])


def test_a_line_is_answered_word_by_word_and_lexicon_first(export):
    texts = ["cab box", "cab-box!", "cab — box", "an oboe", "a “oboe”,", "cab 4 box", "cab"]
    two = f"{sounds_of('cab')} {sounds_of('box')}"
    listed = f"{export.generate(['a'])[0]} oʊ b oʊ"
    assert export.generate(texts) == [two, two, two, "", listed, "", sounds_of("cab")]
    assert export.generate(texts, window=1) == export.generate(texts, batch_size=2)
    assert export.generate(["cab box"], prefixes=["k"]) == [two]


def test_a_lines_best_answers_are_the_best_combinations_of_its_words(export):
    words = ["cab", "oboe", "ebb"]
    totals = {}
    for choice in itertools.product(*export.search(words, n_best=4)):
        text, total = " ".join(x.text for x in choice), sum(x.log_probability for x in choice)
        totals[text] = max(total, totals.get(text, -math.inf))
    (found,) = export.search([" ".join(words)], n_best=4, attention=True)
    assert [x.text for x in found] == sorted(totals, key=totals.get, reverse=True)[:4]
    assert [x.log_probability for x in found] == pytest.approx(
        [totals[x.text] for x in found], abs=1e-4
    )
    best = found[0]
    assert best.source_tokens == list("cab ebb") and not best.from_lexicon
    assert best.attention.shape == (len(best.tokens), 7)
    assert best.attention[:3, :3].sum() > 2.5 and best.attention[-3:, 4:].sum() > 2.5


def test_a_line_of_very_many_words_is_cut_aloud(export, caplog):
    first, long, last = export.search(["cab", "box " * 50_000, "cab"])
    assert first == last and long[0].truncated and "Line 2 was cut" in caplog.text
    assert long[0].text == " ".join([sounds_of("box")] * MAX_WORDS)


def test_the_command_counts_and_names_what_it_cannot_read():
    lines = ["cab", *(f"b{digit}x" for digit in "77788" * 60), ",", "box’"]
    done = weam("generate", EXPORT, stdin="\n".join(lines).encode())
    assert done.stdout.split("\n") == [sounds_of("cab"), *[""] * 301, sounds_of("box"), ""]
    assert "302 lines: '7' (DIGIT SEVEN) in 180, '8' (DIGIT EIGHT) in 120" in done.stderr
    assert "no answer for 301 of 303 lines" in done.stderr and "first is line 2" in done.stderr
    done = weam("generate", EXPORT, "--format", "lexicon", stdin=b"1994\ncab\nbox3\n")
    assert done.stdout == f"cab\t{sounds_of('cab')}\n"
    (found,) = json.loads(weam("generate", EXPORT, "--json", stdin=b"box3").stdout)
    assert (found["text"], found["unreadable"], found["unknown"]) == ("", True, ["3"])


def test_a_word_models_answers_come_likeliest_first(export):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcexo", k=rng.randint(1, 6))) for _ in range(60)]

    def in_order(**options):
        found = export.search(words, n_best=5, **options)
        totals = [[x.log_probability for x in each] for each in found]
        return all(each == sorted(each, reverse=True) for each in totals)

    assert in_order() and not in_order(length_rule="mean")


def test_a_model_that_copies_keeps_its_unknown_characters():
    letters = CharTokenizer("abc")
    model = model_of("transducer", "teacher-forcing", *[letters.vocabulary_size] * 2)
    ((best,),) = weam_tf.TextModel(model, letters, letters).search(["a’4 b"])
    assert best.source_tokens == list("a’4 b") and not best.unreadable


LISTED = ["1994", "Mr.", "a-b", "b’c", "US", "Bac", "a b", "café", "ab", "ab"]
PIECES = [*"aabbcc   -'’‘“,./éÉA\u00ad\u200b\u0301ﬀ4&", "us", "BAC", *LISTED]
SOURCES = {
    "folded": lambda: CharTokenizer("abcf'").reading("lower"),
    "tagged": lambda: LetterTokenizer("abc-\u0301").with_tags(["a\tN;V"]),
    "capitals": lambda: CharTokenizer("ABC’").reading("upper"),
    "spaced": lambda: CharTokenizer("abc -"),
    "phones": lambda: WordTokenizer(["a", "b", "c", "ab", "'"]),
}


def dirty_texts(tagged):
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.randint(1, 6))) for _ in range(400)]
    texts += [
        *LISTED,
        "a " * (MAX_WORDS + 5),
        "c" * 40,
        "4" * 40,
        "'",
        "‘a’ ‘b’",
        "'a'b'",
        "'ab' 'c',",
    ]
    return ["", *(f"{x}\t{rng.choice(['N', 'V;N', 'Q'])}" if tagged else x for x in texts)]


@functools.cache
def word_model(name):
    source, target = SOURCES[name](), CharTokenizer("xyz")
    source.strips_quotes = True
    sizes = source.vocabulary_size, target.vocabulary_size
    translator = weam_tf.TextModel(model_of("lstm", "teacher-forcing", *sizes), source, target, 12)
    translator.length_prior = LengthPrior([[3, 3, 10]])
    sources = [f"{x}\tN" if source.tagged else x for x in LISTED]
    translator.lexicon = translator.lexicon_of(Pairs(sources, [*"PQRSTUVWXY"]))
    return translator


@pytest.mark.parametrize("name", quick("folded", "tagged", of=list(SOURCES)))
def test_a_saved_model_answers_dirty_text_as_python_does(name):
    translator, options = word_model(name), {"beam_size": 3, "n_best": 3, "max_length": 3}
    path = translator.export(f"{SCRATCH.name}/{name}", **options)
    assert_stock_serving_can_run(path)
    signatures = tf.saved_model.load(path).signatures
    texts = dirty_texts(translator.source.tagged)
    outputs = {n: x.numpy() for n, x in signatures["n_best"](text=tf.constant(texts)).items()}
    results = translator.search(texts, warn=False, **options)
    for row, (text, found) in enumerate(zip(texts, results, strict=True)):
        served = {name: x[row] for name, x in outputs.items()}
        count, best = len(found), found[0]
        assert served["log_probability"][:count] == pytest.approx(
            [x.log_probability for x in found], abs=1e-3
        ), text
        assert (served["score"][count:] == -1e9).all(), text
        # Combinations of a repeated word's answers tie, but the best does not.
        assert (served["text"][0].decode(), served["finished"][0]) == (best.text, best.finished)
        flags = ["truncated", "from_lexicon", "unreadable"]
        assert [served[x] for x in flags] == [getattr(best, x) for x in flags], text
        assert served["unknown"] == len(best.unknown), text
    for flag in ("from_lexicon", "unreadable"):
        assert 5 < outputs[flag].sum() < len(texts) - 20

    targets = ["xy"] * len(texts)
    scored = signatures["score"](source=tf.constant(texts), target=tf.constant(targets))
    scores = translator.score(texts, targets, warn=False)
    np.testing.assert_allclose(
        scored["log_probability"], [x.log_probability for x in scores], atol=1e-4
    )
    assert scored["unknown"].numpy().tolist() == [len(x.unknown) for x in scores]


def test_an_onnx_export_answers_dirty_text_as_its_model_does():
    translator, texts = word_model("folded"), dirty_texts(False)
    path = translator.export(f"{SCRATCH.name}/onnx", format="onnx", length_rule="mean")
    ours = weam_tf.load(path).generate(texts, warn=False)
    assert ours == translator.generate(texts, length_rule="mean", warn=False)
    assert ours != translator.generate(texts, warn=False)


@pytest.mark.slow
@pytest.mark.parametrize("xla", [False, True])
def test_a_saved_model_samples_each_word_of_a_line(xla, tmp_path):
    path = word_model("folded").export(tmp_path, xla=xla, sample=True, n_best=8, max_length=2)
    served = tf.saved_model.load(path).signatures["n_best"](text=tf.constant(["Mr. c", "c 4"]))
    first, second = served["text"].numpy()
    assert all(x.startswith(b"Q ") for x in first) and len(set(first)) > 1 and not any(second)
    (found,) = word_model("folded").search(["Mr. c"], sample=True, n_best=8, max_length=2)
    assert len(found) == 8 and all(x.text.startswith("Q ") for x in found)
