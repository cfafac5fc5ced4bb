import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

from tests.helpers import softmax, tiny_batch, tiny_model
from weam_tf import Method
from weam_tf.layers import Bundle, Feed, Prediction
from weam_tf.objectives.feeds.guarded_feed import GuardedFeed

ROWS, WORDS = 4000, 20
RNG = np.random.default_rng(0)
LOGITS = RNG.normal(0, 1.5, (ROWS, WORDS)).astype("f")
TARGETS, FOLLOWING = RNG.integers(WORDS, size=(2, ROWS), dtype="int32")
COINS = RNG.random((ROWS, 2), np.float32)


def fed(seed=(1, 2), **options):
    """The embeddings are one-hot, so a vector holds the weights of the words."""
    parts = (LOGITS, TARGETS, np.eye(WORDS, dtype="f"), COINS, seed, FOLLOWING)
    return GuardedFeed(**options)(Prediction(*map(tf.constant, parts)))


@pytest.mark.parametrize(("margin", "rate"), [(2.0, 0.5), (0.0, 1.0), (50.0, 1.0)])
def test_the_bundle_is_fed_where_it_holds_the_target_and_not_the_word_after(margin, rate):
    expected, kept = np.eye(WORDS)[TARGETS], np.zeros((ROWS, WORDS), bool)
    for i, z in enumerate(LOGITS):
        words = [word for word in np.argsort(-z)[:8] if z.max() - z[word] <= margin]
        kept[i, words] = True
        if TARGETS[i] in words and FOLLOWING[i] not in words and COINS[i, 0] < rate:
            expected[i, words] = softmax(z[words])
    bundle = fed(margin=margin, feed_rate=rate, feed_dropout=0.0)
    assert_allclose(bundle.vector, expected, atol=1e-6)
    assert_array_equal(bundle.kept, kept)


def test_dropout_keeps_the_mean_and_follows_the_seed():
    first, second = (fed(s, feed_rate=0.0, feed_dropout=0.2).vector for s in [(1, 2), (1, 3)])
    weights = first.numpy()[np.arange(ROWS), TARGETS]
    assert set(weights) == {0, 1.25}
    assert weights.mean() == pytest.approx(1, abs=0.03)
    assert not np.array_equal(first, second)


def test_the_gradient_reaches_the_embeddings_and_not_the_logits():
    parts = (LOGITS, TARGETS, np.eye(WORDS, dtype="f"), COINS, (1, 2), FOLLOWING)
    prediction = Prediction(*map(tf.constant, parts))
    sources = [prediction.logits, prediction.embeddings]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        vector = GuardedFeed(feed_dropout=0.0)(prediction).vector
        first_column = vector[:, 0]
    of_logits, of_embeddings = tape.gradient(first_column, sources)
    assert of_logits is None
    assert_allclose(tf.convert_to_tensor(of_embeddings)[:, 0], vector.numpy().sum(0), rtol=1e-4)


@pytest.mark.parametrize("option", [{"margin": -1}, {"feed_rate": 2}, {"feed_dropout": 1}])
def test_a_setting_out_of_range_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        Method.named("m-weam-tuned", **option)


class LookAheadFeed(Feed):
    def call(self, prediction):
        words = tf.range(prediction.logits.shape[-1])
        vector = tf.gather(prediction.embeddings, prediction.targets)
        return Bundle(vector, words <= prediction.following[:, None])


@pytest.mark.parametrize("agreement", [None, 1.0])
def test_a_feed_is_told_the_following_target(agreement):
    model, batch = tiny_model(Method(LookAheadFeed(), agreement=agreement)), tiny_batch()
    following = np.pad(batch["target"][:, 1:], [(0, 0), (0, 1)])
    sizes = model(batch, training=True)["bundle_size"]
    assert_array_equal(sizes, (following + 1) * (batch["target"] > 0))
