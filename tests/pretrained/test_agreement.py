"""Token ids, logits and greedy outputs are those of `transformers`."""

import json
import shutil
import sys

import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import ROOT, run
from tests.pretrained.checkpoints import (
    ANSWERS,
    LONGEST,
    NAMES,
    PAIRS,
    TINY,
    TOKENISED,
    UNFORCED_ANSWERS,
)
from tests.pretrained.test_sources import edit_config
from weam_tf.base.ids import END

REAL = ["google-t5/t5-small", "google/flan-t5-small", "facebook/bart-base"]


def as_it_came(name, **settings):
    return weam_tf.train(None, pretrained=name, steps=0, **settings)


def by_transformers(name, folder):
    pytest.importorskip("transformers")
    module = "tests.pretrained.by_transformers"
    run([sys.executable, "-m", module, str(name), str(folder / ANSWERS)], cwd=ROOT)
    return np.load(folder / ANSWERS)


def assert_agrees(translator, theirs):
    original = np.array(translator.target.original_ids)
    ids = [original[row].tolist() for row in translator.source.encode(TOKENISED).to_list()]
    assert ids == json.loads(str(theirs["ids"]))

    sources, targets = map(list, zip(*PAIRS, strict=True))
    source = translator.source.encode(sources).to_tensor()
    target = translator.target.encode(targets)
    target = tf.concat([target, tf.fill((len(PAIRS), 1), END)], axis=1).to_tensor()
    logits = translator.model.logits({"source": source, "target": target}).numpy()
    for number, ours in enumerate(logits):
        expected = theirs[f"logits_{number}"][:, original[1:]]
        np.testing.assert_allclose(ours[: len(expected), 1:], expected, atol=1e-3, rtol=0)

    found = translator.search(sources, beam_size=1, max_length=LONGEST)
    vocabulary = {token: id for id, token in enumerate(translator.target.vocabulary)}
    for (best, *_), row in zip(found, theirs["greedy"].tolist(), strict=True):
        end = original[END]
        assert [original[vocabulary[x]] for x in best.tokens] == row[: [*row, end].index(end)]
    return [best.text for best, *_ in found]


@pytest.mark.parametrize("name", NAMES)
def test_a_tiny_checkpoint(name):
    assert_agrees(as_it_came(TINY / name), np.load(TINY / name / ANSWERS))


@pytest.mark.parametrize(
    ("config", "settings", "answers"),
    [
        ({}, {}, UNFORCED_ANSWERS),
        ({"forced_bos_token_id": 0}, {}, ANSWERS),
        ({"force_bos_token_to_be_generated": True}, {}, ANSWERS),
        ({}, {"force_bos": True}, ANSWERS),
    ],
)
def test_a_bart_is_made_to_open_with_bos_only_if_it_says_so(config, settings, answers, tmp_path):
    folder = shutil.copytree(TINY / "bart", tmp_path / "bart")
    (folder / "generation_config.json").unlink()
    edit_config(**config)(folder)
    assert_agrees(as_it_came(folder, **settings), np.load(folder / answers))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_kept_answers_are_those_of_transformers(name, tmp_path):
    kept, fresh = np.load(TINY / name / ANSWERS), by_transformers(TINY / name, tmp_path)
    assert kept["ids"] == fresh["ids"]
    for key in ("logits_1", "greedy"):
        np.testing.assert_allclose(kept[key], fresh[key], atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_a_published_checkpoint(name, tmp_path):
    theirs, translator = by_transformers(name, tmp_path), as_it_came(name)
    assert assert_agrees(translator, theirs) == [text.strip() for text in theirs["texts"]]
    origin = translator.model.network.origin
    assert (origin["model"], origin["licence"], len(origin["revision"])) == (name, "apache-2.0", 40)
