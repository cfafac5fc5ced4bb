"""A run that starts from a pretrained model for words."""

import dataclasses
import json
import shutil

import pytest

import weam_tf
from tests.pretraining.test_answers import MODEL
from tests.runs.test_choosing import settings_for
from tests.saved_words import SOUNDS, lexicon
from weam_tf.answering.multilingual.words_file import WordsFile
from weam_tf.data import Pairs
from weam_tf.networks.direction import is_backward
from weam_tf.runs.summary import summary
from weam_tf.starting_points.nearest_lexicons import nearest_lexicons

FRENCH = SOUNDS["fra_latn_broad"]


def pairs_of(sounds, count, seed=2):
    listed = lexicon(sounds, count, seed)
    return Pairs(listed, listed.values())


@pytest.mark.parametrize("name", SOUNDS)
def test_the_nearest_lexicon_of_a_known_language_is_its_own(name):
    pairs = [(word, sounds.split()) for word, sounds in pairs_of(SOUNDS[name], 30)]
    assert nearest_lexicons(WordsFile(str(MODEL)), pairs)[name] > 0.95


def test_the_first_weights_score_as_the_pretrained_model_does(monkeypatch):
    """Both directions of the Keras model are compared with ONNX Runtime's multilingual network."""
    monkeypatch.setattr(
        "weam_tf.starting_points.pretrained_words.nearest_lexicons",
        lambda *_: {"fra_latn_broad": 1.0},
    )
    monkeypatch.setattr("weam_tf.runs.fitting.time_estimate._time_steps", lambda *_: (1.0, 1.0))
    setup = weam_tf.prepare(pairs_of(FRENCH, 80), pretrained=MODEL)
    texts = ["cavu", "cavu", "lomiza"], ["s a v y", "s a v o", "l o m i a"]
    scores = [[x.log_probability for x in setup.translator.score(*texts)]]
    setup.change_settings(dataclasses.replace(setup.settings, ensemble=2))
    setup.start_member(1)
    assert is_backward(setup.model.network)
    scores.append([x.log_probability for x in setup.translator.score(*texts)])
    wanted = [x.log_probability for x in weam_tf.load(MODEL, language="fra").score(*texts)]
    assert [(a + b) / 2 for a, b in zip(*scores, strict=True)] == pytest.approx(wanted, abs=2e-3)
    assert set(setup.translator.target.vocabulary[3:]) == set("aioysmvzl")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"width": 8}, "--width cannot be set: it comes from .*, which has 16"),
        ({"network": "lstm"}, "needs --network transducer"),
        ({"steps": 0}, "give it to weam generate"),
        ({"embeddings": "vectors.txt"}, "does not go with"),
    ],
)
def test_flags_that_conflict_with_the_pretrained_model_are_refused(given, message):
    with pytest.raises(weam_tf.InputError, match=message):
        settings_for(pairs_of(FRENCH, 80), pretrained=str(MODEL), **given)


@pytest.mark.parametrize("side", [0, 1])
def test_new_letters_or_phones_get_more_training(side):
    known = pairs_of(FRENCH, 100)
    texts = [list(known.sources), list(known.targets)]
    han = {ord(letter): 0x4E00 + ord(letter) for letter in "cmvzlaiou"}
    texts[side] = [text.upper() if side else text.translate(han) for text in texts[side]]
    usual, longer = (settings_for(x, pretrained=str(MODEL)) for x in (known, Pairs(*texts)))
    assert longer.epochs > 2 * usual.epochs and longer.learning_rate > usual.learning_rate


def test_phones_stay_whole_although_many_are_rare():
    few = pairs_of(FRENCH, 60)
    marks = ["\u02d0", "\u02b0", "\u02b2", *[""] * 3] * 10
    rare = Pairs(
        few.sources, [x.replace(" ", y + " ") for x, y in zip(few.targets, marks, strict=False)]
    )
    rare = Pairs(rare.sources, [f"{x} {x[0]}{x[-1]}\u02d0" for x in rare.targets])
    assert settings_for(rare).target_tokenizer != "word"
    tuned = settings_for(rare, pretrained=str(MODEL))
    assert (tuned.tokenizer, tuned.target_tokenizer) == ("letter", "word")
    unspaced = Pairs(few.sources, [x.upper().replace(" ", "") for x in few.targets])
    assert settings_for(unspaced, pretrained=str(MODEL)).target_tokenizer is None


def test_only_few_words_with_their_sounds_are_told_of_the_pretrained_model(caplog):
    def is_told(pairs, **given):
        caplog.clear()
        with caplog.at_level("INFO", "weam_tf"):
            settings_for(pairs, **given)
        return "--pretrained words is likely" in caplog.text

    few = pairs_of(FRENCH, 100)
    assert is_told(few)
    assert not is_told(few, pretrained=str(MODEL))
    assert not is_told(pairs_of(FRENCH, 3000))
    assert not is_told(Pairs(few.sources, [f"{word}lar" for word in few.sources]))


@pytest.mark.slow
def test_a_run_learns_new_symbols_records_its_origin_resumes_and_exports(tmp_path):
    sounds = {**FRENCH, "m": "M1", "z": "ZH"}
    pairs, new = pairs_of(sounds, 100), pairs_of(sounds, 40, seed=3)
    start = shutil.copy(MODEL, tmp_path)
    settings = {"out": tmp_path / "run", "verbose": 0, "learning_rate": 0.02, "method": "m-weam"}
    model = weam_tf.train(pairs, pretrained=start, epochs=40, **settings)
    answers = model.generate(new.sources)
    assert weam_tf.evaluate(answers, list(new.targets), ["exact_match"])["exact_match"] > 90
    assert "licence: CC0" in summary(tmp_path / "run")["Pretrained"]
    export = model.export(tmp_path / "export", format="onnx")
    assert json.loads((export / "weam_onnx.json").read_text())["origin"]["model"] == "words"
    assert weam_tf.load(export).generate(new.sources) == answers
    assert weam_tf.train(pairs, **settings).generate(new.sources) == answers

    with open(start, "ab") as file:
        file.write(b"changed")
    with pytest.raises(weam_tf.InputError, match="hash of pretrained"):
        weam_tf.train(pairs, **settings)
