"""The readings of the paper that its presets do not take."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tests.helpers import softmax
from weam_tf import Method
from weam_tf.layers import Prediction
from weam_tf.models.method import settings_for
from weam_tf.ops.random_bits import derive

LOGITS = np.float32([-1e9, 3.0, 2.4, 1.5, 0.7, -1.0])


def bundles(target, **options):
    """Anchored on the target, and on the best word. The embeddings are one-hot."""
    feed = Method.named("m-weam", **options).feed
    feed.softmax.target_rate.assign(0.5)
    targets, coins = np.full(2, target, "int32"), np.float32([[0, 0.1], [0, 0.9]])
    parts = (np.tile(LOGITS, (2, 1)), targets, np.eye(6, dtype="f"), coins, (0, 0), targets)
    bundle = feed(Prediction(*map(tf.constant, parts)))
    return bundle.vector.numpy(), [np.flatnonzero(row).tolist() for row in bundle.kept]


def test_the_printed_equation_doubles_only_the_best_words_margin():
    assert bundles(2)[1] == [[1, 2, 3], [1, 2]]
    weights, kept = bundles(2, double_margin=True)
    assert kept == [[1, 2, 3], [1, 2, 3]]
    assert_allclose(weights[1, 1:4], softmax(LOGITS[1:4]), atol=1e-6)


def test_the_loss_can_stay_anchored_on_the_target_while_the_feed_moves():
    (usual, _), (weights, kept) = bundles(4), bundles(4, loss_anchor="target")
    assert kept == [[1, 2, 3, 4]] * 2
    assert_allclose(weights, usual)


def test_smoothing_can_be_over_all_words():
    loss = Method.named("m-weam", smooth_over="all").token_loss
    kept = tf.constant([LOGITS > 2] * 2)
    ours = loss(tf.constant([LOGITS] * 2), tf.constant([2, 4]), kept)
    expected = -0.9 * np.log(softmax(LOGITS[1:3])[1]) - 0.1 * np.log(softmax(LOGITS[1:])).mean()
    assert_allclose(ours, [expected, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("unit", "positions", "sentences"),
    [("token", 5, 7), ("position", 5, 1), ("sentence", 1, 7), ("batch", 1, 1)],
)
def test_coins_can_be_shared(unit, positions, sentences):
    coins = Method.named("weam", coin_per=unit).feed.draw_coins(derive(1), 5, 7).numpy()
    assert coins.shape == (5, 7, 2)
    assert (len(set(coins[:, 0, 0])), len(set(coins[0, :, 0]))) == (positions, sentences)
    assert len(np.unique(coins)) == 2 * positions * sentences


def test_a_saved_method_keeps_its_reading():
    reading = {
        "double_margin": True,
        "loss_anchor": "target",
        "smooth_over": "all",
        "coin_per": "batch",
    }
    method = Method.from_config(Method.named("m-weam", **reading).get_config())
    assert settings_for(method) == {"method": "m-weam", "label_smoothing": 0.1, **reading}
