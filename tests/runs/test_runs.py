"""Whole runs from Python: ensembles, extending, fine-tuning and minutes."""

import dataclasses
import json
import random
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import weam_tf
from tests.helpers import number_pairs, tiny_translator
from tests.runs.test_checkpoint import assert_same
from tests.runs.test_choosing import settings_for as settings_for_pairs
from tests.saved_runs import stopped
from weam_tf import InputError, Method
from weam_tf.data import Pairs, SentencePieceTokenizer, WordPieceTokenizer, WordTokenizer
from weam_tf.models.method import settings_for
from weam_tf.models.weight_names import values_of, weights_of
from weam_tf.objectives.named_methods import METHODS
from weam_tf.runs.fitting.time_estimate import TimeEstimate
from weam_tf.storage.state_file import read_state

PAIRS, VALID = number_pairs(60), number_pairs(10, seed=1)
TINY = {"width": 8, "layers": 1, "batch_tokens": 60, "buckets": 1, "xla": False}


def train(out, **settings):
    return weam_tf.train(PAIRS, VALID, out=out, verbose=0, **{**TINY, **settings})


def recorded(folder):
    return json.loads((folder / "run.json").read_text())["settings"]


def updates(folder):
    return read_state(folder / "checkpoint.npz")["variables"]["optimizer/iteration"]


@pytest.mark.slow
def test_no_settings_give_a_model_that_has_learned():
    test = number_pairs(100, seed=2)
    outputs = weam_tf.train(number_pairs(400), verbose=0, epochs=30).generate(test.sources)
    assert weam_tf.evaluate(outputs, test.targets, "exact_match")["exact_match"] >= 95


@pytest.mark.slow
def test_a_run_keeps_its_choices_and_can_be_extended_once_finished(tmp_path, caplog):
    train(tmp_path, steps=7, weigh_repeats=False)
    assert "Chosen from the data: --tokenizer word" in caplog.text and "take about" in caplog.text
    assert recorded(tmp_path)["tracking"] and updates(tmp_path) == 7
    with pytest.raises(InputError, match="steps was 7 and is now 6. A run can only be made longer"):
        train(tmp_path, steps=6)
    with pytest.raises(InputError, match="preset was auto"):
        train(tmp_path, preset="paper")

    # With its width left out, too.
    weam_tf.train(PAIRS, VALID, out=tmp_path, verbose=0, epochs=3, xla=False)
    assert "Resuming at epoch 2, after its step 2" in caplog.text
    assert updates(tmp_path) == 15 and recorded(tmp_path)["epochs"] == 3
    assert [row[0] for row in (tmp_path / "log.csv").read_text().splitlines()[1:]] == list("123")


@pytest.mark.slow
def test_members_are_the_runs_of_their_seeds_and_an_ensemble_resumes(tmp_path):
    ensemble = train(tmp_path / "both", ensemble=2, epochs=2, seed=4)
    alone = weam_tf.prepare(PAIRS, VALID, epochs=2, seed=5, **TINY)
    alone.model.fit(alone.batches, epochs=alone.epochs, callbacks=alone.callbacks, verbose=0)
    second = weam_tf.load(tmp_path / "both/member-2")
    assert_same(second.model.get_weights(), alone.model.get_weights())
    assert_same(ensemble.model.network.members[1].get_weights(), second.model.network.get_weights())

    shutil.rmtree(tmp_path / "both/member-2")
    with pytest.raises(InputError, match="only once it has finished"):
        train(tmp_path / "both", epochs=3)
    assert_same(train(tmp_path / "both").model.get_weights(), ensemble.model.get_weights())


@pytest.mark.slow
def test_minutes_set_the_steps_and_the_compiled_schedule(tmp_path, monkeypatch):
    monkeypatch.setattr("weam_tf.runs.fitting.time_estimate._time_steps", lambda *_: (0.0, 20.0))
    monkeypatch.setattr("weam_tf.runs.run.time.monotonic", lambda: 0.0)
    fitted = train(tmp_path / "fitted", minutes=10, validations=1, weigh_repeats=False)
    steps = recorded(tmp_path / "fitted")["steps"]
    assert steps == updates(tmp_path / "fitted") == 28
    fixed = train(tmp_path / "fixed", steps=steps, validations=1, weigh_repeats=False)
    for a, b in zip(fitted.model.get_weights(), fixed.model.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-3)


def test_the_steps_that_fit_a_time():
    estimate = TimeEstimate(
        10, step=0.5, validation=4, joining=1, steps_an_epoch=20, validations=3, workers=1
    )
    assert estimate.steps_within(10 + 2 * (50 + 3 * 4 + 5), members=2) == 100
    assert estimate.steps_within(10 + 10 + 4, members=1) == 20
    assert estimate.steps_within(5, members=1) == 0
    two_workers = dataclasses.replace(estimate, workers=2)
    assert two_workers.steps_within(10 + 50 + 2 * (3 * 4 + 5), members=2) == 100
    assert [two_workers.members_within(x, usual_steps=100) for x in (1, 157, 158, 9999)] == [
        2,
        2,
        4,
        8,
    ]


@pytest.mark.parametrize("copy", [False, True])
def test_fine_tuning_inherits_and_learns_new_words(copy, tmp_path):
    words = WordTokenizer.from_texts([*PAIRS.sources, *PAIRS.targets])
    size, method = words.vocabulary_size, Method.named("m-weam", margin=2.0)
    options = {"width": 8, "layers": 1, "dropout": 0.1, "copy": copy, "share_embeddings": copy}
    parent = weam_tf.Seq2Seq(size, size, method, tie_embeddings=copy, **options)
    weam_tf.TextModel(parent, words, words).save(path := tmp_path / "parent.keras")
    more = Pairs([*PAIRS.sources, "sechs"], [*PAIRS.targets, "six"])

    with pytest.raises(InputError, match="--width cannot be set.*which has 8"):
        weam_tf.prepare(more, VALID, init_from=path, width=256)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("weam_tf.runs.fitting.time_estimate._time_steps", lambda *_: (1.0, 1.0))
        tuned = weam_tf.prepare(more, VALID, init_from=path)
    inherited = [
        getattr(tuned.settings, x) for x in ("method", "margin", "dropout", "width", "copy")
    ]
    assert inherited == ["m-weam", 2.0, 0.1, 8, copy]
    assert tuned.translator.target.vocabulary[size:] == (["sechs", "six"] if copy else ["six"])
    ours = values_of(weights_of(tuned.model))
    for name, theirs in values_of(weights_of(parent)).items():
        new_rows = range(size, size + len(ours[name]) - len(theirs)) if theirs.ndim else []
        assert_array_equal(np.delete(ours[name], new_rows, 0) if new_rows else ours[name], theirs)


@pytest.mark.parametrize(
    ("start", "given", "wanted"),
    [
        (0.9, {}, ("teacher-forcing", None)),
        (0.9, {"method": "minimum-risk"}, ("minimum-risk", 0.0)),
        (0.0, {}, ("minimum-risk", 0.0)),
    ],
)
def test_a_parent_that_only_ended_with_minimum_risk_hands_on_teacher_forcing(
    tmp_path, start, given, wanted
):
    path = tmp_path / "model.keras"
    tiny_translator(Method.named("minimum-risk", risk_start=start), PAIRS).save(path)
    settings = settings_for_pairs(PAIRS, init_from=str(path), **given)
    assert (settings.method, settings.risk_start) == wanted


@pytest.mark.parametrize("name", METHODS)
def test_a_models_method_is_known_again(name):
    wanted = "teacher-forcing" if name == "vae-rnnsearch" else name
    assert settings_for(Method.named(name)) == {"method": wanted, "label_smoothing": 0.1}


@pytest.mark.parametrize(
    "make",
    [lambda: SentencePieceTokenizer.from_texts(["ab ba"] * 9), lambda: WordPieceTokenizer("ab")],
    ids=["sentencepiece", "wordpiece"],
)
def test_subwords_gain_the_letters_that_they_lack(make):
    before = make()
    after = before.extended(["añb 東"], 1, None)
    assert after.vocabulary[: before.vocabulary_size] == before.vocabulary
    assert after.decode(after.encode(["añb 東"])).numpy()[0].decode() == "añb 東"


def test_embeddings_start_from_a_file(tmp_path):
    (path := tmp_path / "vectors.txt").write_text("eins 1 0\nzwei -1 0\none 0 1\n")
    setup = weam_tf.prepare(PAIRS, VALID, preset="paper", embeddings=path, **TINY)
    network, source, target = setup.model.network, setup.translator.source, setup.translator.target
    eins, zwei = network.embedding.table.numpy()[source.encode(["eins zwei"])[0], :2]
    assert eins[0] == -zwei[0] > 0 and eins[1] == zwei[1] == 0
    assert network.embeddings.numpy()[target.encode(["one"])[0, 0], 0] == 0


def test_the_callers_random_numbers_are_left_alone():
    def draws(between):
        random.seed(5)
        np.random.seed(5)
        between()
        return random.random(), np.random.rand()

    assert draws(lambda: weam_tf.prepare(PAIRS, VALID, preset="paper", **TINY)) == draws(list)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["init_from", "teacher"])
def test_a_run_resumes_without_the_flag_of_its_parent_or_teacher(flag, saved, tmp_path):
    def start(out, **settings):
        return weam_tf.train(PAIRS, VALID, out=tmp_path / out, verbose=0, **settings)

    settings = {flag: saved, "epochs": 2, "batch_tokens": 40, "checkpoint_steps": 3, "xla": False}
    settings.update({"made_up": 0, "width": 8} if flag == "teacher" else {})
    stopped(lambda: start("broken", **settings))
    assert_same(start("broken").model.get_weights(), start("whole", **settings).model.get_weights())


@pytest.mark.slow
def test_a_doubled_corpus_gives_the_same_model_and_a_useless_one_says_so(caplog):
    rng = random.Random(0)
    words = ["".join(rng.sample("abcdefgh", 5)) for _ in range(50)]
    clean, doubled = (
        weam_tf.train(Pairs(each, each[::-1]), verbose=0, epochs=1, **TINY)
        for each in (words, words * 2)
    )
    assert_same(clean.model.get_weights(), doubled.model.get_weights())
    assert "The model is no better than" in caplog.text and "more --epochs" in caplog.text


def test_a_ceiling_on_the_score_is_stated(caplog):
    valid = Pairs([*VALID.sources, "eins"], [*VALID.targets, "unheard"])
    weam_tf.prepare(PAIRS, valid, preset="paper", **TINY)
    assert "1 of the 11 validation pairs" in caplog.text and "At most 90.9%" in caplog.text
