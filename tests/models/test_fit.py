import re

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import (
    METHODS,
    RIVALS,
    graph,
    number_pairs,
    quick,
    tiny_batch,
    tiny_model,
    tiny_translator,
)
from weam_tf.callbacks import WarmUp
from weam_tf.objectives.named_methods import DEFAULT_METHOD


@pytest.mark.parametrize("method", quick(DEFAULT_METHOD, of=[*METHODS, DEFAULT_METHOD, *RIVALS]))
def test_each_method_learns_a_small_task(method):
    pairs, test = number_pairs(1000), number_pairs(100, seed=1)
    translator = tiny_translator(method, pairs, width=32, dropout=0.0, start="bridge")
    batches = weam_tf.data.batches(
        pairs, translator.source, translator.target, batch_tokens=200, buckets=1
    )
    translator.model.compile(weam_tf.adam(20 * len(batches), 1e-2))
    logs = translator.model.fit(batches, epochs=20, callbacks=[WarmUp()], verbose=0).history
    outputs = translator.generate(test.sources, beam_size=1)
    assert weam_tf.evaluate(outputs, test.targets, "exact_match")["exact_match"] >= 95
    assert translator.model.jit_compile
    assert {"loss", "kl", "accuracy"} < set(logs) and min(logs["tokens_per_second"]) > 0
    assert ({"bundle_size", "masked_targets"} < set(logs)) == (method != "teacher-forcing")


@pytest.mark.parametrize(
    ("precision", "xla", "method"),
    [
        ("mixed_float16", True, "m-weam"),
        ("mixed_bfloat16", False, "m-weam"),
        pytest.param("mixed_float16", True, "m-weam-tuned", marks=pytest.mark.slow),
        pytest.param("mixed_float16", False, "r-weam", marks=pytest.mark.slow),
        pytest.param("mixed_bfloat16", True, "teacher-forcing", marks=pytest.mark.slow),
    ],
)
def test_mixed_precision_takes_about_the_float32_step(precision, xla, method):
    """Very unequal lengths and a filler row. An unscaled loss would make the step far smaller."""
    batch = {side: np.pad(ids, [(0, 0), (0, 40)]) for side, ids in tiny_batch().items()}
    batch["source"][0] = 3 + np.arange(44) % 6
    options = {"m-weam": {"margin": 50.0}, "m-weam-tuned": {"feed_rate": 1.0, "feed_dropout": 0.0}}
    wide = weam_tf.Method.named(method, **options.get(method, {}))
    full = tiny_model(wide, dropout=0.0, start="bridge")
    mixed = full.copy(dtype=precision)
    full.compile("sgd")
    expected = np.concatenate([np.ravel(g) for g in graph(full.gradients)(batch)[0]])

    optimizer = keras.optimizers.SGD(1.0)
    if precision == "mixed_float16":
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer, initial_scale=1024.0)
    mixed.compile(optimizer, jit_compile=xla)
    assert np.isfinite(mixed.train_on_batch(batch, return_dict=True)["loss"])
    pairs = zip(full.trainable_weights, mixed.trainable_weights, strict=True)
    step = np.concatenate([np.ravel(before - after) for before, after in pairs])
    assert np.linalg.norm(step - expected) < 0.1 * np.linalg.norm(expected)


@pytest.mark.parametrize("method", ["teacher-forcing", "m-weam"])
def test_the_mixed_step_is_one_xla_program_with_16_bit_products(method):
    model = tiny_model(method, dtype="mixed_float16")
    model.compile("adam")
    assert model.jit_compile and isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer)
    model.optimizer.build(model.trainable_weights)
    step = graph(model.train_step, jit_compile=True)
    batch = tf.nest.map_structure(tf.constant, tiny_batch())
    program = step.experimental_get_compiler_ir(batch)(stage="stablehlo")

    def types(operation):
        lines = re.findall(rf"stablehlo\.(?:{operation}) .*", program)
        assert lines
        return {kind for line in lines for kind in re.findall(r"(b?f\d+)>", line)}

    assert types("dot|dot_general") == {"f16"}
    assert types("exponential|log|rsqrt") == {"f32"}


def test_logs_weigh_tokens_not_batches():
    model, batch = tiny_model("teacher-forcing"), tiny_batch()
    model.compile(jit_compile=False)
    logs = model.evaluate(batch, batch_size=1, return_dict=True, verbose=0)
    outputs = model.predict(batch, verbose=0)
    right = (outputs["prediction"] == batch["target"]) & (batch["target"] > 0)
    expected = {"loss": outputs["loss"].sum() / 11, "accuracy": right.sum() / 11}
    assert logs == pytest.approx({**expected, "kl": outputs["kl"].sum() / 3}, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "approximates"), [("m-weam", True), ("top-k", False)])
def test_only_a_cap_that_approximates_logs_the_mass_that_it_drops(name, approximates):
    model = tiny_model(weam_tf.Method.named(name, max_bundle=1))
    model.compile(jit_compile=False)
    logs = model.train_on_batch(tiny_batch(), return_dict=True)
    assert 0 < logs["dropped_mass"] < 1 if approximates else "dropped_mass" not in logs


@pytest.mark.slow
def test_schedules_reach_the_compiled_step_without_a_retrace_and_leave_validation_alone():
    method = weam_tf.Method.named("m-weam", start_margin=40.0, margin=0.0, kl_warm_up=0.5)
    model, batch, traces = tiny_model(method), tiny_batch(), []
    gradients = model.gradients
    model.gradients = lambda inputs: traces.append(1) or gradients(inputs)
    model.compile(keras.optimizers.SGD(0.0))
    model.optimizer.build(model.trainable_weights)
    schedule = {"margin": (model.method.feed.softmax.margin, lambda f: 40.0 * (f < 0.5))}
    logs = model.fit(
        batch, batch_size=4, validation_data=(batch,), epochs=4, verbose=0,
        callbacks=[WarmUp(schedules=schedule)],
    ).history  # fmt: skip
    assert len(traces) == 1
    assert_allclose(logs["feed_rate"], [0, 0.25, 0.5, 0.75])
    assert_allclose(logs["kl_weight"], [0, 0.5, 1, 1])
    assert logs["bundle_size"][:2] == [10, 10] and logs["bundle_size"][3] < 10
    assert len(set(logs["val_loss"])) == 1


def test_the_first_fit_warms_a_method_up_unless_it_is_told_not_to_or_cannot():
    model, rates = tiny_model("weam", start="bridge"), []
    (rate, _), batch = model.schedules()["feed_rate"], tiny_batch()
    watch = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: rates.append(rate.numpy())
    )
    model.compile(keras.optimizers.SGD(0.0), jit_compile=False)

    def rates_of(data, *callbacks, first=True):
        rates.clear()
        model.optimizer.iterations.assign(int(not first))
        model.fit(data, epochs=2, callbacks=[watch, *callbacks], verbose=0)
        return rates

    twice = tf.data.Dataset.from_tensors(batch).repeat(2)
    assert rates_of(twice) == [0, 0.25, 0.5, 0.75]
    assert rates_of(twice, first=False) == [1] * 4
    assert rates_of(twice, WarmUp(2)) == [0, 0.5, 1, 1]
    assert rates_of(twice, WarmUp(0)) == [1] * 4
    with pytest.warns(UserWarning, match="length is unknown"):
        assert set(rates_of(twice.filter(lambda _: True))) == {1}
