"""An ONNX export must answer as its model does."""

import dataclasses
import functools
import json
import tempfile

import keras
import numpy as np
import pytest

import weam_tf
from tests import saved_export
from tests.helpers import EXPORT, ROOT, quick
from tests.networks.own_parts import model_of
from tests.pretrained.checkpoints import TINY
from weam_tf import InputError
from weam_tf.data import CharTokenizer, Pairs, SentencePieceTokenizer, WordTokenizer
from weam_tf.networks.ensemble import Ensemble, Pool

CORPUS = ["a b c d", "ab cd e", "b e a"]
TEXTS = ["a b", "", "e é Z a b cd e ab zz Z", "c", "b " * 40, "<unk> a"]
SCRATCH = tempfile.TemporaryDirectory()
OPTIONS = {
    "n-best": {"n_best": 3, "attention": True, "length_rule": "prior"},
    "greedy": {"beam_size": 1, "unknown": "copy", "min_length": 3, "block_ngrams": 2},
    "sampled": {"sample": True, "n_best": 2, "seed": 7, "top_k": 6, "top_p": 0.9, "margin": 3.0},
    "prefixed": {"prefixes": ["a", "", "Z", "Q b", "cd", ""], "prune": 2.0, "unknown": "ban"},
    "short": {"max_length": 2, "n_best": 2, "length_rule": "gnmt"},
}


def pool_of(size):
    members = [
        model_of("transducer", "teacher-forcing", size, size, seed).network for seed in range(3)
    ]
    members[2].backwards.assign([1])
    pool = Pool(members[:2], [1.0, 0.5], backward=Ensemble(members[2:], [0.7]))
    return weam_tf.NetworkModel(pool, "teacher-forcing")


@functools.cache
def translator_of(name):
    if (TINY / name).exists():
        return weam_tf.train(
            None, pretrained=str(TINY / name), steps=0, prompt="go:", max_length=24
        )
    kinds = {"pool": CharTokenizer, "backward": CharTokenizer, "lstm": SentencePieceTokenizer}
    source = target = kinds.get(name, WordTokenizer).from_texts(CORPUS)
    sizes = source.vocabulary_size, target.vocabulary_size
    if name == "pool":
        model = pool_of(sizes[0])
    elif name == "backward":
        (
            model := model_of("transducer", "teacher-forcing", *sizes, copy=False)
        ).network.backwards.assign([1])
    else:
        model = model_of(
            name, "teacher-forcing", *sizes, **{"start": "vae"} if name == "lstm" else {}
        )
    translator = weam_tf.TextModel(model, source, target, max_source_length=24)
    translator.temperature = 0.6
    return translator


@functools.cache
def both(name):
    translator = translator_of(name)
    translator.count_lengths(Pairs(CORPUS, CORPUS))
    return translator, weam_tf.load(translator.export(f"{SCRATCH.name}/{name}", format="onnx"))


def assert_alike(ours, theirs):
    for field in dataclasses.fields(ours):
        a, b = getattr(ours, field.name), getattr(theirs, field.name)
        if a is not None and field.name.endswith(
            ("score", "probability", "probabilities", "attention")
        ):
            np.testing.assert_allclose(a, b, atol=2e-4, rtol=1e-4, err_msg=field.name)
        else:
            assert a == b, field.name


def assert_searches_alike(name, options):
    translator, export = both(name)
    options = {**options, "attention": options.get("attention", False) and translator.attends}
    for ours, theirs in zip(
        *(x.search(TEXTS, **options) for x in (export, translator)), strict=True
    ):
        assert ours and len(ours) == len(theirs)
        list(map(assert_alike, ours, theirs))


NETWORKS = [
    "copying",
    "pool",
    "t5",
    "stepping",
    "running",
    "lstm",
    "backward",
    "bart",
    "mt5",
    "byt5",
]


@pytest.mark.parametrize("name", quick("copying", "pool", "t5", "stepping", of=NETWORKS))
def test_every_network_searches_and_scores_as_its_model(name):
    assert_searches_alike(name, OPTIONS["n-best"])
    translator, export = both(name)
    targets = ["b a", "a", "Z Q zz", "", "c " * 30, "<unk>"]
    scores = [x.score(TEXTS, targets) for x in (export, translator)]
    list(map(assert_alike, *scores))
    assert scores[0][4].truncated and not scores[0][0].truncated


@pytest.mark.parametrize("name", quick("copying", of=["copying", "pool", "lstm", "t5"]))
def test_every_option_does_as_in_the_model(name):
    for options in list(OPTIONS.values())[1:]:
        assert_searches_alike(name, options)


def test_what_it_cannot_do_is_refused_by_name():
    export = weam_tf.load(EXPORT)
    for name, value in {"input_noise": 0.1, "sample_latent": True}.items():
        with pytest.raises(InputError, match=name):
            export.generate(["cab"], **{name: value})
    with pytest.raises(InputError, match="--fast"):
        weam_tf.load(EXPORT, fast=True)
    with pytest.raises(InputError, match="ensemble"):
        weam_tf.load(EXPORT, EXPORT)


def test_the_first_format_gives_its_old_output():
    expected = json.loads((ROOT / "tests/fixtures/onnx-1/expected.json").read_text("utf-8"))
    found = saved_export.answers(weam_tf.load(EXPORT))
    # The release that wrote it pronounced the unknown letter of this text.
    unreadable = saved_export.TEXTS.index("aZa")
    assert found.pop(unreadable)[0][0] == "" and expected.pop(unreadable)[0][0]
    assert [[text for text, _ in each] for each in found] == [[x for x, _ in y] for y in expected]
    assert [x[0][1] for x in found] == pytest.approx([x[0][1] for x in expected], abs=2e-3)
    assert found[2][0][0] == saved_export.sounds_of("abcxeo")


def test_the_second_format_gives_its_old_output():
    fixture = ROOT / "tests/fixtures/onnx-2"
    expected = json.loads((fixture / "expected.json").read_text("utf-8"))
    found = saved_export.answers(weam_tf.load(fixture / "export"))
    assert [[text for text, _ in each] for each in found] == [[x for x, _ in y] for y in expected]
    assert [x[0][1] for x in found] == pytest.approx([x[0][1] for x in expected], abs=2e-3)
    assert [text for text, _ in found[-1]] == ["oʊ b oʊ", "o b o"]


def test_quantized_weights_are_smaller_and_near_and_no_text_sways_another(tmp_path):
    keras.utils.set_random_seed(0)
    words = WordTokenizer([*"abcde", *map(str, range(1100))])
    model = weam_tf.Seq2Seq(*[words.vocabulary_size] * 2, width=128, layers=1)
    translator = weam_tf.TextModel(model, words, words)
    path = translator.export(
        tmp_path / "small", format="onnx", quantize=True, beam_size=2, n_best=2
    )
    assert (path / "weights.bin").stat().st_size < 2 * model.count_params()
    export, targets = weam_tf.load(path), ["a b 7"] * len(TEXTS)
    exact, near = (
        [x.log_probability for x in y.score(TEXTS, targets)] for y in (translator, export)
    )
    assert near == pytest.approx(exact, abs=0.2) and near != pytest.approx(exact, abs=1e-5)
    alone = [x.log_probability for x in export.score(TEXTS, targets, batch_size=1)]
    assert alone == pytest.approx(near, abs=0.02)
    # Its options are only defaults.
    counts = [len(export.search(["a"], **x)[0]) for x in ({}, {"beam_size": 1}, {"n_best": 1})]
    assert counts[0] == 2 and counts[1:] == [1, 1]
