"""The written-out backward loop against finite differences and plain automatic differentiation."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tests.helpers import (
    METHODS,
    RIVALS,
    graph,
    quick,
    repeatable,
    set_progress,
    tiny_batch,
    tiny_model,
)
from weam_tf import Method
from weam_tf.callbacks import WarmUp
from weam_tf.layers import Bundle, Feed
from weam_tf.networks.lstm import lstm_block
from weam_tf.objectives import self_fed
from weam_tf.objectives.sparse_bundle import candidates
from weam_tf.ops.scan import scan

TUNED = "m-weam-tuned"
NAMES = [*METHODS, *RIVALS, "capped", "sparse", TUNED]


@keras.saving.register_keras_serializable(package="tests")
class GatedFeed(Feed):
    """A user's feed with a weight made on first use, its own randomness, and no gradient code."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.gate = keras.layers.Dense(1, "sigmoid", dtype=self.dtype_policy)
        self.dropout = keras.layers.Dropout(0.2, dtype=self.dtype_policy)

    def call(self, prediction):
        mean = keras.ops.softmax(prediction.logits) @ prediction.embeddings
        return Bundle(self.dropout(mean, training=True) * self.gate(mean))


def method_named(name):
    if name == "capped":
        return Method.named("m-weam", max_bundle=2, margin=2.0, loss="all")
    if name == "sparse":
        return Method.named("m-weam", max_bundle=2)
    if name == TUNED:  # A bundle of one word, because its weights are given no gradient.
        return Method.named(name, margin=0.0, feed_rate=1.0)
    if name in RIVALS:
        return Method.named(name, feed_rate=0.8)
    return GatedFeed() if name == "own" else name


def half_way_model(name, **options):
    model = tiny_model(method_named(name), **options)
    model.compile("sgd")
    set_progress(model, 0.5)
    return model


def objective(outputs):
    return (np.sum(outputs["loss"]) + np.sum(outputs["kl"])) / 11


@pytest.mark.parametrize("name", quick(*METHODS, TUNED, "sparse", "own", of=[*NAMES, "own"]))
def test_every_gradient_matches_finite_differences(name):
    model = half_way_model(name, dtype="float64", heads=2)
    step = repeatable(model, graph(lambda: model.gradients(tiny_batch())))
    rng = np.random.default_rng(0)
    for weight, gradient in zip(model.trainable_weights, step()[0], strict=True):
        value, direction = weight.numpy(), rng.normal(size=weight.shape)
        ends = []
        for sign in (1, -1, 0):
            weight.assign(value + sign * 1e-6 * direction)
            ends.append(objective(step()[1]))
        slope = (ends[0] - ends[1]) / 2e-6
        assert abs(slope) > 1e-6, weight.path
        assert np.sum(gradient * direction) == pytest.approx(slope, rel=1e-4), weight.path


def assert_same_step(first, second):
    assert_allclose(first[1]["loss"], second[1]["loss"], atol=2e-5)
    for a, b in zip(first[0], second[0], strict=True):
        assert_allclose(a, b, atol=2e-5)


@pytest.mark.parametrize(
    ("reading", "shape"),
    [
        ({}, {}),
        pytest.param({"loss_anchor": "target"}, {"tie_embeddings": False}, marks=pytest.mark.slow),
        pytest.param(
            {"loss": "kept-and-target", "double_margin": True}, {}, marks=pytest.mark.slow
        ),
    ],
)
def test_sparse_gradients_equal_the_dense_ones_when_the_bundles_fit(reading, shape):
    def step(**cap):
        method = Method.named("m-weam", margin=0.3, start_margin=0, **reading, **cap)
        model = half_way_model(method, **shape)
        return graph(model.gradients)(tiny_batch())

    dense = step()
    largest = int(np.max(dense[1]["bundle_size"]))
    if reading.get("loss_anchor"):  # the logged size is then that of the loss's words only
        largest += 2
    assert_same_step(step(max_bundle=largest), dense)
    too_small = step(max_bundle=1)
    assert np.max(too_small[1]["dropped_mass"]) > 0.1
    assert not np.allclose(too_small[1]["loss"], dense[1]["loss"], atol=1e-2)


def test_the_sparse_candidates_stand_for_each_word_once_on_average():
    rows, logits = 4000, np.random.default_rng(0).normal(size=12).astype("float32")
    words, counts = candidates(tf.tile([logits], [rows, 1]), tf.fill([rows], 5), 2, [1, 2])
    totals = np.bincount(np.ravel(words), np.ravel(counts)) / rows
    assert_allclose(totals, [0] + [1] * 11, atol=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("name", quick("teacher-forcing", "m-weam", of=NAMES))
def test_the_fast_loop_equals_plain_automatic_differentiation(name, monkeypatch):
    model = half_way_model(name, layers=2)
    step = repeatable(model, lambda: graph(model.gradients)(tiny_batch()))
    fast = step()
    for module in (self_fed, lstm_block):
        monkeypatch.setattr(module, "replayed_scan", scan)
    assert_same_step(fast, step())


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_xla_and_the_plain_graph_agree_with_dropout_on(name):
    model = half_way_model(name, start="bridge")
    spec = [dict.fromkeys(("source", "target"), tf.TensorSpec([None, None], tf.int32))]
    step = repeatable(
        model, lambda xla: graph(model.gradients, spec, jit_compile=xla)(tiny_batch())
    )
    assert_same_step(step(True), step(False))


@pytest.mark.slow
def test_a_users_feed_trains_under_xla_and_reloads(tmp_path):
    model = tiny_model(GatedFeed())
    before = model.method.feed.gate.kernel.numpy()
    model.compile("adam", jit_compile=True)
    model.fit(tiny_batch(), callbacks=[WarmUp(0)], verbose=0)
    model.save(tmp_path / "model.keras")
    after = keras.saving.load_model(tmp_path / "model.keras").method.feed.gate.kernel.numpy()
    assert_allclose(after, model.method.feed.gate.kernel.numpy())
    assert not np.allclose(after, before)
