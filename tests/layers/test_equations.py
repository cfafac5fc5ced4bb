"""The paper's equations, written out again in NumPy."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

from tests.helpers import softmax
from weam_tf.layers import (
    MarginRelaxedSoftmax,
    Prediction,
    SoftEmbeddingFeed,
    TokenLoss,
    VAESampler,
)
from weam_tf.models import Method
from weam_tf.objectives.feeds.paper_feeds import MarginFeed

SEEDS = range(5)


def example(seed, rows=6, words=12):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 2, (rows, words)).astype("float32")
    logits[:, 0] = -1e9
    table = rng.normal(size=(words, 4)).astype("float32")
    return logits, rng.integers(1, words, rows, "int32"), table


def prediction(logits, targets, table, coins=0.5):
    parts = (logits, targets, table, np.full((len(logits), 2), coins, "float32"), [0, 0], targets)
    return Prediction(*map(tf.constant, parts))


def renormalised(p, threshold):
    masked = p * (p > threshold)
    return masked / masked.sum(-1, keepdims=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("margin", [0.3, 1.0, 4.0])
def test_eq_8_to_10_keep_the_words_near_the_likeliest(seed, margin):
    logits = example(seed)[0].reshape(2, 3, -1)
    p = softmax(logits)
    expected = renormalised(p, np.exp(-margin) * p.max(-1, keepdims=True))
    result = MarginRelaxedSoftmax(margin)(logits).numpy()
    assert_allclose(result, expected, atol=1e-6)
    assert_array_equal(result == 0, expected == 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_eq_12_anchors_each_row_by_its_coin(seed):
    logits, targets, _ = example(seed)
    p, coins = softmax(logits), np.linspace(0, 0.99, 6, dtype="float32")
    anchor = np.where(coins < 0.5, p[np.arange(6), targets], p.max(-1))[:, None]
    result = MarginRelaxedSoftmax(target_rate=0.5)(logits, targets=targets, coins=coins)
    assert_allclose(result, renormalised(p, np.exp(-1) * anchor), atol=1e-6)


def test_a_margin_of_zero_keeps_the_anchor():
    logits = np.array([[1.0, 3.0, 2.0]])
    assert_array_equal(MarginRelaxedSoftmax(0.0)(logits), [[0, 1, 0]])
    assert MarginRelaxedSoftmax(0.0)(logits, targets=np.array([2]))[0, 2] > 0


def test_a_word_exactly_at_the_margin_is_left_out():
    assert_array_equal(MarginRelaxedSoftmax(1.0)(np.array([2.0, 1.0])), [1, 0])


def test_a_word_mask_moves_the_anchor_too():
    result = MarginRelaxedSoftmax()(np.array([9.0, 1.0, 1.0]), mask=np.array([False, True, True]))
    assert_allclose(result, [0, 0.5, 0.5])


def test_masked_words_get_no_gradient_and_minus_infinity_is_harmless():
    logits = tf.constant([2.0, 1.5, -3.0, -np.inf])
    with tf.GradientTape() as tape:
        tape.watch(logits)
        first = MarginRelaxedSoftmax()(logits)[0]
    p = softmax(np.array([2.0, 1.5]))
    assert_allclose(tape.gradient(first, logits), [p[0] * p[1], -p[0] * p[1], 0, 0], atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_eq_5_and_11_feed_the_mean_or_the_target(seed):
    logits, targets, table = example(seed)
    p, coins = softmax(logits), np.linspace(0, 0.99, 6, dtype="float32")
    assert_allclose(SoftEmbeddingFeed()(p, table), p @ table, atol=1e-5)
    result = SoftEmbeddingFeed(rate=0.3)(p, table, targets=targets, coins=coins)
    assert_allclose(result, np.where(coins[:, None] < 0.3, p @ table, table[targets]), atol=1e-5)


def test_the_layers_toss_a_coin_for_each_token_at_their_rate():
    logits = np.tile(np.float32([0, 5]), (100, 40, 1))
    targets = np.zeros((100, 40), "int32")
    on_target = MarginRelaxedSoftmax(target_rate=0.3, seed=1)(logits, targets)[..., 0] > 0
    fed = SoftEmbeddingFeed(0.3, seed=1)(logits / 5, np.float32([[0], [1]]), targets)[..., 0]
    for tosses in (on_target.numpy(), fed.numpy()):
        assert tosses.mean() == pytest.approx(0.3, abs=0.03)
        assert tosses.std(axis=0).min() > 0 and tosses.std(axis=1).min() > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_eq_7_sharpens_the_distribution(seed):
    logits, targets, table = example(seed)
    sharp = softmax(logits) ** (1 / 0.5)
    bundle = Method.named("r-weam").feed(prediction(logits, targets, table))
    assert_allclose(bundle.vector, sharp / sharp.sum(-1, keepdims=True) @ table, atol=1e-5)


@pytest.mark.parametrize("words", [12, 700])
def test_a_capped_bundle_feeds_its_likeliest_words_and_reports_the_rest(words):
    logits, targets, table = example(0, words=words)
    p = softmax(logits)
    exact = renormalised(p, np.exp(-3) * p.max(-1, keepdims=True))
    top = exact * (p >= np.sort(p)[:, -2, None])
    bundle = MarginFeed(margin=3.0, max_bundle=2)(prediction(logits, targets, table))
    assert_allclose(bundle.vector, top / top.sum(-1, keepdims=True) @ table, atol=1e-5)
    assert_allclose(bundle.dropped_mass, 1 - top.sum(-1), atol=1e-5)
    assert bundle.dropped_mass.numpy().max() > 0.1


def test_eq_6_kl_and_sampling():
    layer, x = VAESampler(3, seed=0), np.random.default_rng(0).normal(size=(4, 5)).astype("float32")
    result = layer(x)
    mean, log_variance = np.split(x @ layer.projection.kernel.numpy(), 2, axis=-1)
    kl = 0.5 * (mean**2 + np.exp(log_variance) - 1 - log_variance).sum(-1)
    assert_allclose(result, mean, atol=1e-5)
    assert_allclose(layer.losses, [kl.mean()], rtol=1e-5)

    layer.kl_weight.assign(0.5)
    layer(x, mask=np.array([True, False, True, False]))
    assert_allclose(layer.losses, [0.5 * kl[::2].mean()], rtol=1e-5)

    samples = layer(np.tile(x[:1], (20_000, 1)), training=True).numpy()
    assert_allclose(samples.mean(0), mean[0], atol=0.06)
    assert_allclose(samples.std(0), np.exp(log_variance[0] / 2), rtol=0.03)


def test_the_sampler_can_hand_back_each_rows_kl():
    layer = VAESampler(3, return_kl=True)
    _, kl = layer(keras.ops.ones((2, 5)), mask=np.array([True, False]))
    assert kl[0] > 0 and kl[1] == 0 and not layer.losses


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("words", ["all", "kept", "kept-and-target"])
def test_token_losses_and_their_gradients(seed, words):
    logits, targets, _ = example(seed)
    targets[0] = logits[0].argmax()
    kept = logits > logits.max(-1, keepdims=True) - 2
    is_target = np.arange(12) == targets[:, None]
    over = {"all": logits > -1e8, "kept": kept, "kept-and-target": kept | is_target}[words]
    counted = (over & is_target).any(-1)
    p = softmax(np.where(over, logits, -np.inf))
    wanted = 0.9 * is_target + 0.1 * over / over.sum(-1, keepdims=True)
    expected = -(wanted * np.log(np.where(over, p, 1))).sum(-1) * counted

    z = tf.constant(logits)
    with tf.GradientTape() as tape:
        tape.watch(z)
        loss = TokenLoss(words, 0.1)(z, tf.constant(targets), tf.constant(kept))
    assert_allclose(loss, expected, atol=1e-5)
    assert_allclose(tape.gradient(loss, z), (p - wanted) * counted[:, None], atol=1e-6)


@pytest.mark.parametrize("progress", [0.0, 0.3, 0.5, 0.8, 1.0])
def test_schedules_follow_eq_11_and_12(progress):
    def values(name, **options):
        schedules = Method.named(name, **options).feed.schedules()
        return {name: schedule(progress) for name, (_, schedule) in schedules.items()}

    assert values("weam") == pytest.approx({"feed_rate": progress})
    assert values("r-weam")["temperature"] == pytest.approx(1 - progress / 2)
    assert values("m-weam")["margin"] == pytest.approx(10 - 9 * progress)
    assert "margin" not in values("m-weam", start_margin=0) | values("m-weam", margin=12.0)
    assert values("m-weam", xi=0.4, start_margin=3.0) == pytest.approx(
        {
            "feed_rate": progress,
            "target_anchor_rate": 1 - max(progress, 0.4),
            "margin": 3 - 2 * progress,
        }
    )
