import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import (
    graph,
    number_pairs,
    set_progress,
    softmax,
    tiny_batch,
    tiny_model,
    tiny_translator,
)
from tests.runs.test_checkpoint import At, Crash, assert_same, crash
from weam_tf import InputError, Method
from weam_tf.base.ids import END
from weam_tf.callbacks import Checkpoint, WarmUp
from weam_tf.evaluation.overlap import edit_distance

EXACT = {"dropout": 0.0, "start": "bridge"}


def batches_of(translator, pairs, tokens=200):
    sides = translator.source, translator.target
    return weam_tf.data.batches(pairs, *sides, batch_tokens=tokens, buckets=1)


def test_the_loss_is_the_expected_cost_of_the_distinct_samples(monkeypatch):
    method = Method.named("minimum-risk", cost="token_error_rate", samples=4, risk_share=0.6)
    model, forced = (tiny_model(m, **EXACT) for m in (method, "teacher-forcing"))
    forced.take_weights(model)
    batch = {side: ids[2:3] for side, ids in tiny_batch().items()}
    rows = [
        [6, 7, 8, END],
        [*[9] * 7, END],
        [*[9] * 7, END],
        [6, 7, 8, 6, 7, 8, 6, 7],
    ]  # the last never ends
    samples = tf.ragged.constant(rows).to_tensor()[:, None]
    monkeypatch.setattr(type(model.objective), "_samples", lambda *_: samples)

    def mean_score(row):
        p = softmax(model.logits({**batch, "target": np.array([row])}).numpy()[0])
        return np.log(p[range(len(row)), row]).mean()

    distinct = [rows[0], rows[1], rows[3]]
    costs = [0, 7 / 3, 7 / 3]  # its own edits are only 5
    risk = softmax(np.array(list(map(mean_score, distinct)))) @ costs
    expected = 0.6 * risk + 0.4 * forced(batch, training=True)["loss"][0, :4]
    assert_allclose(model(batch, training=True)["loss"][0, :4], expected, atol=1e-5)


@pytest.mark.slow
def test_it_is_teacher_forcing_until_its_start():
    late = Method.named("minimum-risk", risk_start=0.5)
    ours, forced = (tiny_model(m, **EXACT) for m in (late, "teacher-forcing"))
    forced.take_weights(ours)
    ours.compile("sgd"), forced.compile("sgd")
    step = graph(lambda: ours.gradients(tiny_batch())[0][0], jit_compile=True)
    expected = forced.gradients(tiny_batch())[0][0]
    set_progress(ours, 0.49)
    assert_allclose(step(), expected, atol=1e-5)
    set_progress(ours, 0.5)
    assert not np.allclose(step(), expected, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16", "mixed_float16"])
def test_the_risk_alone_improves_a_half_trained_model_under_xla(dtype):
    pairs, test = number_pairs(1000), number_pairs(200, seed=1)
    translator = tiny_translator(pairs=pairs, width=32, **EXACT)
    batches = batches_of(translator, pairs)

    def error():
        outputs = translator.generate(test.sources, beam_size=1)
        return weam_tf.evaluate(outputs, test.targets, "token_error_rate")["token_error_rate"]

    translator.model.compile(weam_tf.adam(len(batches), 1e-2), jit_compile=False)
    translator.model.fit(batches, verbose=0)
    before = error()
    method = Method.named("minimum-risk", cost="chrf", tokenizer=translator.target, risk_share=1.0)
    model = translator.model.copy(method=method, dtype=dtype)
    model.compile(weam_tf.adam(10 * len(batches), 5e-3))
    model.fit(batches, epochs=10, verbose=0)
    translator.model.take_weights(model)
    assert model.jit_compile and before > 20 and error() < before / 2


@pytest.mark.slow
def test_a_users_function_steers_the_outputs_and_is_not_saved(trained, tmp_path):
    def cost(output, reference):
        return float("one" in output.split())

    pairs = number_pairs(300)
    options = {"cost": cost, "tokenizer": trained.target, "risk_share": 1.0, "margin": None}
    model = trained.model.copy(method=Method.named("minimum-risk", **options))
    translator = weam_tf.TextModel(model, trained.source, trained.target)
    assert translator.generate(["eins"]) == ["one"]
    model.compile(weam_tf.adam(100, 1e-2))
    model.fit(batches := batches_of(translator, pairs), epochs=100 // len(batches), verbose=0)
    assert "one" not in translator.generate(["eins"])[0]

    translator.save(tmp_path / "model.keras", optimizer=True)
    loaded = weam_tf.load(tmp_path)
    assert loaded.generate(["eins zwei"]) == translator.generate(["eins zwei"])
    with pytest.raises(InputError, match="Python function, which is not saved"):
        loaded.model.fit(batches, verbose=0)


@pytest.mark.slow
def test_it_resumes_exactly_after_its_start_and_is_saved(tmp_path):
    def fit(folder, *more):
        target = tiny_translator(pairs=pairs).target
        method = Method.named("minimum-risk", cost="chrf", tokenizer=target, risk_start=0.3)
        translator = tiny_translator(method, pairs)
        translator.model.compile(weam_tf.adam(16, 1e-2), jit_compile=False)
        callbacks = [WarmUp(), Checkpoint(folder, steps=3), *more]
        batches = batches_of(translator, pairs, 40)
        translator.model.fit(batches, epochs=2, callbacks=callbacks, verbose=0)
        return translator

    pairs = number_pairs(60)
    with pytest.raises(Crash):
        fit(tmp_path / "broken", At(1, 5, crash))
    whole = fit(tmp_path / "whole")
    assert_same(fit(tmp_path / "broken").model.get_weights(), whole.model.get_weights())
    whole.save(tmp_path / "model.keras")
    loaded = weam_tf.load(tmp_path).model.objective.get_config()
    assert loaded["cost"] == "chrf" and loaded["spellings"] == whole.target.spellings()


def test_a_cost_of_text_needs_the_targets_tokenizer():
    for cost in ("chrf", edit_distance):
        with pytest.raises(InputError, match="tokenizer="):
            Method.named("minimum-risk", cost=cost)
    with pytest.raises(InputError, match="has 8 ids, but the model writes 11"):
        tiny_model(Method.named("minimum-risk", tokenizer=tiny_translator().source))
