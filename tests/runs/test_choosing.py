"""The settings that each kind of corpus gets, and what flags do to them."""

import dataclasses
import datetime
import itertools
import json
import random

import pytest

from tests.helpers import ROOT, corpus, number_pairs
from weam_tf import InputError
from weam_tf.data import Pairs, read_pairs
from weam_tf.networks.families import FAMILIES
from weam_tf.runs.choosing.choose import choose, suited_settings
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.choosing.sample import Sample
from weam_tf.runs.inputs.start import starting_point
from weam_tf.runs.settings import CHOSEN, Settings, settings_from
from weam_tf.starting_points.starting_point import StartingPoint
from weam_tf.storage.model_file import TRAINING_DATA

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


def settings_for(pairs, **given):
    given = checked_flags(given)
    return choose(given, pairs, starting_point(given, {TRAINING_DATA: []}), 1)


def suited(sample, **given):
    return suited_settings(sample, sample.distinct, {"tags": False, **given}, StartingPoint())


def chosen(kind, count=800, **given):
    return settings_for(made_up(kind, count), **given)


def summary(settings):
    return (*settings.tokenizer_names, settings.shared_vocab, settings.copy, settings.metric)


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("lexicon", ("char", "word", False, False, "exact_match")),
        ("syllables", ("letter", "word", False, False, "exact_match")),
        ("transliteration", ("char", "char", False, False, "exact_match")),
        ("inflection", ("char", "char", True, True, "exact_match")),
        ("translation", ("sentencepiece", "sentencepiece", False, False, "chrf")),
        ("unspaced", ("sentencepiece", "char", False, False, "chrf")),
        ("headlines", ("sentencepiece", "sentencepiece", True, True, "rougeL")),
    ],
)
def test_each_kind_of_corpus(kind, wanted):
    assert summary(chosen(kind)) == wanted


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ("g2p-2021/low/ady_train.tsv", ("char", "word", False, False, "exact_match")),
        ("g2p-2021/medium/kor_train.tsv", ("letter", "word", False, False, "exact_match")),
        (
            "multi30k/tok/train.de multi30k/tok/train.en",
            (*["sentencepiece"] * 2, False, False, "bleu"),
        ),
        (
            "sentence-compression/train.src sentence-compression/train.tgt",
            (*["sentencepiece"] * 2, True, True, "rougeL"),
        ),
    ],
)
def test_real_corpora(files, wanted):
    assert summary(settings_for(read_pairs(*map(corpus, files.split())))) == wanted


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
        ({"vocab_size": 9}, {"tokenizer": "sentencepiece", "subwords": None}),
        ({"max_length": 800}, {"tokenizer": "sentencepiece", "max_length": 800}),
        ({"embeddings": "a.vec"}, {"tokenizer": "word"}),
        ({"tokenizer_files": "vocab.txt"}, {"tokenizer": "wordpiece", "shared_vocab": True}),
        ({"samples": 8}, {"method": "minimum-risk", "cost": "rougeL", "risk_start": 0.9}),
        ({"xi": 0.5, "margin": 2}, {"method": "m-weam"}),
        ({"margin": 2, "preset": "paper"}, {"method": "m-weam", "start_margin": 10}),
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


def test_a_flag_that_several_methods_take_names_them():
    with pytest.raises(InputError, match="--margin: m-weam, m-weam-tuned, optimal-completion, min"):
        checked_flags({"margin": 2})
    with pytest.raises(InputError, match="No method takes --xi and --samples together"):
        checked_flags({"xi": 0.5, "samples": 4})


@pytest.mark.parametrize("kind", ["headlines", "translation", "inflection"])
def test_no_corpus_gets_more_than_teacher_forcing(kind):
    settings = chosen(kind, 3000)
    assert (settings.method, settings.method_settings) == ("teacher-forcing", {})


@pytest.mark.parametrize("kind", ["headlines", "translation"])
def test_sentences_get_muon_and_adam_brings_its_own_batches(kind):
    usual, with_adam = chosen(kind), chosen(kind, optimizer="adam")
    assert usual.optimizer == "muon" and usual.weight_decay and not with_adam.weight_decay
    assert with_adam.batch_tokens < usual.batch_tokens
    assert chosen("lexicon", network="lstm").optimizer == "adam"


def test_a_sampled_softmax_gets_subwords_in_the_order_of_frequency():
    assert chosen("translation").byte_pairs
    assert not chosen("translation", method="sampled-softmax").byte_pairs


def test_copying_can_be_asked_of_any_corpus():
    assert summary(chosen("lexicon", copy=True))[:4] == ("char", "char", True, True)


def test_the_paper_preset_is_the_first_releases_model_trained_by_the_papers_method():
    paper = chosen("lexicon", preset="paper")
    assert paper == settings_from({"precision": paper.precision, "start_margin": 10})
    assert paper.method == "m-weam"
    settings = dataclasses.asdict(chosen("lexicon", preset="paper", method="m-weam-tuned"))
    first = json.loads((ROOT / "tests/fixtures/defaults.json").read_text())
    assert json.loads(json.dumps({name: settings[name] for name in first})) == first


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_the_help_names_all_that_the_data_decides(family):
    decided = {"tags": None}
    for kind in ("headlines", "translation"):
        sample = Sample(Sample.of(made_up(kind)).pairs, distinct=30_000)
        decided |= suited(sample, network=family.name, minutes=1)
    flags = {*Settings.names(), *family.options.names()}
    assert decided.keys() == {*CHOSEN, *family.chosen} & flags


def spelled(change, count=300):
    rng = random.Random(0)
    words = ["".join(rng.choices(LATIN, k=rng.randint(4, 9))) for _ in range(count)]
    return Pairs(words, map(change, words))


def sounds(word):
    return " ".join(word.translate(str.maketrans(LATIN, GREEK)))


def dates(style):
    days = [datetime.date(1940, 1, 1) + datetime.timedelta(97 * n) for n in range(300)]
    return Pairs([day.strftime(style) for day in days], map(str, days))


ORDERS = {
    "sounds": (spelled(sounds), "transducer"),
    "thirty sounds": (spelled(sounds, 30), "transducer"),
    "affixes": (spelled(lambda word: f"ge{word[:-1]}ten"), "transducer"),
    "dates in order": (dates("%Y%m%d"), "transducer"),
    "dates": (dates("%d %B %Y"), "lstm"),
    "day and month swapped": (dates("%Y/%d/%m"), "lstm"),
    "reversed": (spelled(lambda word: sounds(word[::-1])), "lstm"),
    "pig latin": (spelled(lambda word: f"{word[1:]}{word[0]}ay"), "lstm"),
    "said twice": (spelled(lambda word: f"{word}-{word}"), "lstm"),
    "labels": (spelled(lambda word: "long" if len(word) > 6 else "short"), "lstm"),
    "unrelated": (made_up("lexicon"), "lstm"),
    "phones": (Pairs(*[list(map(sounds, spelled(str).sources))] * 2), "transducer"),
    "word for word": (number_pairs(300), "lstm"),
    "sentences": (made_up("headlines"), "lstm"),
}


@pytest.mark.parametrize(("pairs", "network"), ORDERS.values(), ids=ORDERS)
def test_the_transducer_is_chosen_where_words_align_in_order(pairs, network):
    assert settings_for(pairs).network == network


def tagged(pairs):
    tags = itertools.cycle(["V;PST", "V;PRS", "N;PL"])
    return Pairs([f"{source}\t{next(tags)}" for source in pairs.sources], pairs.targets)


def test_inflections_train_for_longer_than_other_words_and_with_lstm_members():
    words = spelled(lambda word: f"ge{word[:-1]}ten", 800)
    plain, inflected = settings_for(words), settings_for(tagged(words))
    assert plain.network == inflected.network == "transducer"
    assert inflected.lstm_members and inflected.copy and not plain.lstm_members
    assert inflected.epochs > 2 * plain.epochs


@pytest.mark.parametrize(
    ("count", "given", "wanted"),
    [
        (300, {}, ("two-way-lstm", 4)),
        (300, {"teacher": "run"}, ("two-way-lstm", 1)),
        (300, {"network": "lstm"}, ("lstm", 1)),
        (3000, {}, ("lstm", 1)),
    ],
)
def test_a_few_inflections_that_do_not_align_get_an_ensemble_of_lstms(count, given, wanted):
    settings = settings_for(tagged(spelled(lambda word: f"{word}-{word}", count)), **given)
    assert (settings.network, settings.ensemble) == wanted


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"width": 8, "method": "m-weam"}, {"network": "transducer", "ensemble": 4}),
        ({"teacher": "run"}, {"network": "transducer", "ensemble": 1}),
        ({"made_up_stems": 0.5}, {"network": "transducer", "shared_vocab": True}),
        ({"minutes": 0.01}, {"width": 64, "dropout": 0}),
        ({"preset": "paper"}, {"network": "lstm", "ensemble": 1}),
        ({"heads": 2}, {"network": "lstm", "ensemble": 1}),
        ({"method": "vae-rnnsearch"}, {"network": "lstm"}),
        ({"embeddings": "a.vec"}, {"network": "lstm"}),
        ({"subwords": 50}, {"network": "lstm"}),
    ],
    ids=str,
)
def test_flags_on_words_that_align(given, wanted):
    settings = settings_for(spelled(sounds), **given)
    assert {name: getattr(settings, name) for name in wanted} == wanted


def test_repeated_words_are_weighed_unless_the_epochs_are_given():
    once = spelled(sounds)
    running = once.at([*range(300), *[0] * 900])
    weighed, plain = (settings_for(pairs) for pairs in (running, once))
    assert weighed.weigh_repeats and weighed.epochs == plain.epochs
    assert not settings_for(running, epochs=3).weigh_repeats


def test_running_text_is_regularised_less_than_a_list_of_its_words():
    words = ["".join(letters) for letters in itertools.product("bdkmst", "aiueo", repeat=3)][::5]
    once = Pairs(words, [word.replace("k", "ch") for word in words])
    running = once.at([*range(len(once)), *list(range(100)) * 100])
    listed, text = (settings_for(pairs) for pairs in (once, running))
    assert listed.network == text.network == "transducer"
    assert text.word_dropout == 0 < listed.word_dropout
    assert text.weight_decay < listed.weight_decay


def test_fewer_minutes_give_sentences_a_smaller_network_with_less_dropout(monkeypatch):
    monkeypatch.setattr("weam_tf.runs.choosing.choose.cores", lambda: 2)
    sample = Sample(Sample.of(made_up("translation")).pairs, distinct=30_000)

    usual, runs = suited(sample), [suited(sample, minutes=minutes) for minutes in (2, 5, 15, 600)]
    sizes = [(each["layers"], each["width"]) for each in runs]
    dropouts = [each["dropout"] for each in runs]
    assert sizes == sorted(sizes) and len(set(sizes)) == 3
    assert dropouts == sorted(set(dropouts))
    assert runs[-1] == usual
    assert suited(sample, init_from="run") == suited(sample, minutes=2, init_from="run")
    assert [each["method"] for each in runs[::3]] == ["sampled-softmax", "teacher-forcing"]
    assert [each.get("quick_start") for each in runs] == [True, True, False, None]


@pytest.mark.parametrize(("kind", "distinct"), [("headlines", 30_000), ("translation", 8_000)])
def test_minutes_leave_a_copying_or_a_small_network_as_it_is(kind, distinct):
    sample = Sample(Sample.of(made_up(kind)).pairs, distinct)
    usual, short = (suited(sample, **x) for x in ({}, {"minutes": 0.01}))
    assert short == usual
