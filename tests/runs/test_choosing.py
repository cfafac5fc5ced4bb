"""The settings that each kind of corpus gets, and what flags do to them."""

import dataclasses
import json
import random

import pytest

from tests.helpers import ROOT, corpus
from weam_tf.data import Pairs, read_pairs
from weam_tf.runs.choosing.choose import choose
from weam_tf.runs.choosing.corpus_statistics import Statistics
from weam_tf.runs.choosing.rules import suited_settings
from weam_tf.runs.settings import CHOSEN, Settings, check_given

LATIN, GREEK = "abcdefghijklmnop", "αβγδεζηθικλμνξοπ"
HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 2000)))
HANGUL = "".join(map(chr, range(0xAC00, 0xAC00 + 11000, 13)))


def made_up(kind, count=800):
    rng = random.Random(0)

    def word(alphabet=LATIN, size=6):
        return "".join(rng.choices(alphabet, k=size))

    def sentence(alphabet=LATIN):
        return " ".join(word(alphabet) for _ in range(12))

    make = {
        "lexicon": lambda: (word(), " ".join(word(GREEK))),
        "syllables": lambda: (word(HANGUL, 3), " ".join(word(GREEK))),
        "transliteration": lambda: (f"{word()} {word()}", f"{word(GREEK)} {word(GREEK)}"),
        "inflection": lambda: (f"{(stem := word())} PAST", f"{stem}ed"),
        "translation": lambda: (sentence(), sentence(GREEK)),
        "unspaced": lambda: (sentence(), word(HAN, 25)),
        "headlines": lambda: ((text := sentence()), text[:27]),
    }[kind]
    return Pairs(*zip(*(make() for _ in range(count)), strict=True))


def chosen(kind, count=800, **given):
    check_given(given)
    return choose(given, made_up(kind, count), None, 1)


def summary(settings):
    return (*settings.tokenizer_names, settings.shared_vocab, settings.copy, settings.metric)


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("lexicon", ("char", "word", False, False, "token_error_rate")),
        ("syllables", ("letter", "word", False, False, "token_error_rate")),
        ("transliteration", ("char", "char", False, False, "token_error_rate")),
        ("inflection", ("char", "char", True, True, "token_error_rate")),
        ("translation", ("sentencepiece", "sentencepiece", True, False, "chrf")),
        ("unspaced", ("sentencepiece", "char", False, False, "chrf")),
        ("headlines", ("sentencepiece", "sentencepiece", True, True, "rougeL")),
    ],
)
def test_each_kind_of_corpus(kind, wanted):
    assert summary(chosen(kind)) == wanted


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ("g2p-2021/low/ady_train.tsv", ("char", "word", False, False, "token_error_rate")),
        ("g2p-2021/medium/kor_train.tsv", ("letter", "word", False, False, "token_error_rate")),
        (
            "multi30k/tok/train.de multi30k/tok/train.en",
            (*["sentencepiece"] * 2, True, False, "bleu"),
        ),
        (
            "sentence-compression/train.src sentence-compression/train.tgt",
            (*["sentencepiece"] * 2, True, True, "rougeL"),
        ),
    ],
)
def test_real_corpora(files, wanted):
    assert summary(choose({}, read_pairs(*map(corpus, files.split())), None, 1)) == wanted


def test_more_pairs_get_a_larger_model_and_fewer_epochs():
    small, large = chosen("translation", 500), chosen("translation", 20_000)
    assert small.width * small.layers < large.width * large.layers and small.epochs > large.epochs
    assert small.subwords < large.subwords and large.metric == "bleu"


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"width": 6, "dropout": 0.0}, {"width": 6, "dropout": 0.0}),
        ({"steps": 5}, {"epochs": None}),
        ({"min_count": 2}, {"tokenizer": "word", "target_tokenizer": None}),
        ({"vocab_size": 9}, {"tokenizer": "word"}),
        ({"max_length": 15}, {"tokenizer": "word"}),
        ({"agreement": 0.5}, {"method": "m-weam-tuned"}),
        ({"kl_warm_up": 0.5}, {"start": "vae"}),
        ({"patience": 2}, {"validations": None}),
        ({"heads": 0}, {"copy": False, "tracking": False}),
        ({"shared_vocab": False}, {"copy": False}),
        ({"target_tokenizer": "char"}, {"copy": False, "shared_vocab": False}),
        ({"tokenizer": "wordpiece", "tokenizer_files": ["a", "b"]}, {"shared_vocab": False}),
    ],
    ids=str,
)
def test_a_flag_overrides_the_choice_and_brings_what_it_leans_on(given, wanted):
    settings = chosen("headlines", **given)
    assert {name: getattr(settings, name) for name in wanted} == wanted


def test_enough_pairs_that_copy_words_end_with_minimum_risk_for_their_metric():
    settings = chosen("headlines", 3000, metric="rouge1")
    assert settings.method == "minimum-risk"
    assert settings.method_settings == {"cost": "rouge1", "risk_start": 0.9}


@pytest.mark.parametrize(
    ("kind", "count", "given"),
    [
        ("headlines", 800, {}),
        ("translation", 3000, {}),
        ("inflection", 3000, {}),
        ("headlines", 3000, {"minutes": 3}),
        ("headlines", 3000, {"epochs": 1}),
        ("headlines", 3000, {"copy": False}),
        ("headlines", 3000, {"method": "teacher-forcing"}),
    ],
    ids=str,
)
def test_other_runs_are_teacher_forced(kind, count, given):
    settings = chosen(kind, count, **given)
    assert (settings.method, settings.method_settings) == ("teacher-forcing", {})


def test_copying_can_be_asked_of_any_corpus():
    assert summary(chosen("lexicon", copy=True))[:4] == ("char", "char", True, True)


def test_the_paper_preset_is_what_the_first_release_did_with_no_flags():
    settings = dataclasses.asdict(chosen("lexicon", preset="paper"))
    assert settings == dataclasses.asdict(Settings(precision=settings["precision"]))
    first = json.loads((ROOT / "tests/fixtures/defaults.json").read_text())
    assert json.loads(json.dumps({name: settings[name] for name in first})) == first


def test_the_help_names_all_that_the_data_decides():
    decided = suited_settings(Statistics.of(made_up("headlines")), {})
    assert decided.keys() - {"target_tokenizer"} == set(CHOSEN)
