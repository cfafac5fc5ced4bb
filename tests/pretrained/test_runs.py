"""Whole runs from a checkpoint. `test_families` has the contract that every family keeps."""

import json
import shutil

import numpy as np
import pytest

import weam_tf
from tests.helpers import number_pairs, weam, write_pairs
from tests.inference.test_export import as_a_stranger, assert_stock_serving_can_run
from tests.pretrained.checkpoints import TINY
from tests.runs.test_choosing import suited
from weam_tf import InputError
from weam_tf.data import Pairs
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.choosing.sample import Sample
from weam_tf.runs.summary import summary

PAIRS, VALID = number_pairs(200), number_pairs(10, seed=1)
QUICK = {"xla": False, "buckets": 1}


@pytest.fixture(autouse=True)
def _untimed(monkeypatch):
    monkeypatch.setattr("weam_tf.runs.fitting.time_estimate._time_steps", lambda *_: (1.0, 1.0))


def test_it_learns_new_characters_and_then_needs_no_checkpoint(tmp_path):
    folder, out = shutil.copytree(TINY / "t5", tmp_path / "tiny"), tmp_path / "run"
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    settings = {"epochs": 60, "learning_rate": 0.03, "dropout": 0.0, "softmax_words": 60}
    words = Pairs(*([text.split()[0] for text in side] for side in (PAIRS.sources, PAIRS.targets)))
    weam_tf.train(
        words, words, pretrained=folder, prompt="say", out=out, verbose=0, **settings, **QUICK
    )
    shutil.rmtree(folder)
    model = weam_tf.load(out)
    assert model.generate(["fünf", "", "vier", "eins"]) == ["東京", "", "naïve", "one"]
    assert model.source.prompt == "say" and model.target.prompt == ""
    assert json.loads((out / "run.json").read_text())["origin"]["licence"] == "mit"
    assert summary(out)["Pretrained"] == "tiny; licence: mit"

    more = Pairs(["zwei", "drei"], ["Ж", "three"])
    tuned = weam_tf.prepare(more, more, init_from=out, **QUICK)
    assert tuned.translator.source.prompt == "say" and tuned.translator.target.vocabulary[-1] == "Ж"
    table = tuned.model.network.embeddings.numpy()
    np.testing.assert_array_equal(table[:-1], model.model.network.embeddings.numpy())
    assert table[-1].any()


@pytest.mark.parametrize(
    ("name", "given", "trained"),
    [
        ("bart", {}, {"encoder", "decoder"}),
        ("bart", {"freeze": "encoder"}, {"decoder"}),
        ("mt5", {}, {"encoder", "decoder", "embeddings", "output_table"}),  # it lacks 東京
    ],
)
def test_what_is_frozen(name, given, trained):
    model = weam_tf.prepare(PAIRS, VALID, pretrained=TINY / name, **given, **QUICK).model
    assert {weight.path.split("/")[1] for weight in model.trainable_weights} == trained


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"pretrained": "x", "tokenizer": "word"}, "--tokenizer cannot be set"),
        ({"pretrained": "x", "vocab_size": 100}, "--vocab-size cannot be set"),
        ({"pretrained": "x", "width": 8}, "--width belongs to .*, and not to pretrained"),
        ({"pretrained": "x", "network": "lstm"}, "--pretrained x needs --network pretrained"),
        ({"pretrained": "x", "init_from": "y"}, "not both"),
        ({"pretrained": "x", "precision": "mixed_float16"}, "overflow"),
        ({"network": "pretrained"}, "Give --pretrained"),
        ({"prompt": "x"}, "need --pretrained"),
        ({"steps": 0}, "at least 1, unless --pretrained"),
    ],
)
def test_flags_that_cannot_go_together_are_named(given, message):
    with pytest.raises(InputError, match=message):
        checked_flags(given)


@pytest.mark.slow
def test_the_commands_with_tags_a_student_and_an_export(tmp_path):
    tagged = Pairs(
        [f"{text}\tN;{'AB'[row % 2]}" for row, text in enumerate(PAIRS.sources)], PAIRS.targets
    )
    files, run = write_pairs(tmp_path, tagged), tmp_path / "run"
    flags = ["--pretrained", TINY / "bart", "--prompt", "say:", "--tags", "--out", run]
    weam("train", "--train", *files, *flags, "--steps", 5, "--buckets", 1)
    assert "holds a run that trains" in weam("train", *flags, "--steps", 0, status=2).stderr

    model, texts = weam_tf.load(run), list(tagged.sources[:3])
    for xla in (False, True):
        path = model.export(tmp_path / "export", xla=xla)
        answer = as_a_stranger(path, {"serving_default": {"text": texts}})["serving_default"]
        assert answer["text"] == model.generate(texts)
    assert_stock_serving_can_run(path.with_name("1"))

    student = weam_tf.prepare(tagged, tagged, teacher=str(run), made_up=0, width=8, **QUICK)
    assert student.settings.network != "pretrained"


@pytest.mark.slow
def test_a_model_as_it_came_needs_no_pairs_and_is_not_trained_over(tmp_path):
    flags = ["--pretrained", TINY / "t5", "--out", tmp_path / "run"]
    weam("train", *flags, "--steps", 0)
    assert "saved unchanged" in weam("info", tmp_path / "run").stdout
    again = weam("train", *flags, "--train", *write_pairs(tmp_path, PAIRS), status=2)
    assert "holds an unchanged pretrained model" in again.stderr


def test_every_new_character_gets_a_row_and_a_place_in_the_shortlist():
    pairs = Pairs([*PAIRS.sources, "§"], [*PAIRS.targets, ""])  # the last is skipped
    setup = weam_tf.prepare(pairs, VALID, pretrained=TINY / "t5", **QUICK)
    network, id = setup.model.network, setup.translator.target.vocabulary.index("§")
    assert network.embeddings.numpy()[id].any() and network.usage[id] == network.usage.numpy().max()
    with pytest.raises(InputError, match="--softmax-words must be at least"):
        weam_tf.prepare(pairs, VALID, pretrained=TINY / "t5", softmax_words=8, **QUICK)


def test_only_a_small_corpus_of_sentences_is_told_of_the_flag(caplog):
    sentences = [
        f"the {a} dog saw {b} small cats near house {row} today" for row, (a, b) in enumerate(PAIRS)
    ]
    for sources, told in [(sentences, True), ([f"word{n}" for n in range(200)], False)]:
        caplog.clear()
        suited(Sample.of(Pairs(sources, sources)))
        assert ("--pretrained" in caplog.text) == told
