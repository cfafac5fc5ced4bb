import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tests.helpers import RIVALS, softmax, tiny_batch, tiny_model
from weam_tf import InputError, Method
from weam_tf.layers import Prediction, Ramp
from weam_tf.objectives.named_methods import settings_of
from weam_tf.runs.settings import Settings

ROWS = 20_000
LOGITS = np.float32([-1e9, 1.0, 0.0, 2.0, -1.0, 0.5])
TARGET = 4


def fed(name, seed=(1, 2), **options):
    """The weights of the words in each row's input: the embeddings are one-hot."""
    coins = np.random.default_rng(0).random((ROWS, 2), np.float32)
    parts = (np.tile(LOGITS, (ROWS, 1)), np.full(ROWS, TARGET, "int32"), np.eye(6, dtype="f"))
    prediction = Prediction(*map(tf.constant, (*parts, coins, seed, parts[1])))
    return Method.named(name, **options).feed(prediction).vector.numpy()


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_scheduled_sampling_draws_one_word_from_the_softmax(temperature):
    weights = fed("scheduled-sampling", feed_rate=1.0, feed_temperature=temperature)
    assert (np.sort(weights) == np.eye(6)[-1]).all()
    assert_allclose(weights.mean(0), softmax(LOGITS / temperature), atol=0.01)


def test_scheduled_sampling_at_temperature_zero_takes_the_best_word():
    assert fed("scheduled-sampling", feed_rate=1.0, feed_temperature=0.0)[:, 3].all()


def test_gumbel_softmax_is_a_softened_draw():
    warm, cold = (fed("gumbel-softmax", feed_rate=1.0, feed_temperature=t) for t in (1.0, 0.5))
    assert_allclose(np.bincount(warm.argmax(-1)) / ROWS, softmax(LOGITS), atol=0.01)
    assert_allclose(cold, warm**2 / (warm**2).sum(-1, keepdims=True), atol=1e-5)
    assert not np.allclose(cold, fed("gumbel-softmax", (1, 3), feed_rate=1.0))


@pytest.mark.parametrize(("k", "words"), [(2, [1, 3]), (50, [1, 2, 3, 4, 5])])
def test_top_k_is_a_softmax_over_the_best_words(k, words):
    expected = np.zeros(6)
    expected[words] = softmax(LOGITS[words])
    assert_allclose(fed("top-k", feed_rate=1.0, max_bundle=k)[0], expected, atol=1e-6)


def test_word_dropout_feeds_zeros():
    assert not fed("word-dropout", feed_rate=1.0).any()


@pytest.mark.parametrize("name", RIVALS)
def test_the_target_is_replaced_at_the_rate(name):
    untouched = (fed(name, feed_rate=0.3) == np.eye(6)[TARGET]).all(-1)
    drawn_anyway = 0.3 * softmax(LOGITS)[TARGET] if name == "scheduled-sampling" else 0
    assert untouched.mean() == pytest.approx(0.7 + drawn_anyway, abs=0.01)


@pytest.mark.parametrize(
    ("curve", "at_a_quarter"),
    [("linear", 0.25), ("exponential", 0.6907), ("inverse-sigmoid", 0.0701)],
)
def test_the_rate_waits_and_then_rises_to_its_ceiling(curve, at_a_quarter):
    feed = Method.named("top-k", feed_rate=0.4, feed_start=0.6, feed_schedule=curve).feed
    rates = list(map(feed.schedules()["feed_rate"][1], (0, 0.6, 0.7, 0.9999, 1)))
    assert rates == pytest.approx([0, 0, 0.4 * at_a_quarter, 0.4, 0.4], abs=2e-4)


def test_a_misspelt_curve_is_refused():
    with pytest.raises(InputError, match="exponential"):
        Ramp(0.0, 1.0, curve="exponental")


@pytest.mark.parametrize("name", [*RIVALS, "m-weam-tuned"])
def test_every_setting_survives_saving(name, tmp_path):
    values = {"feed_schedule": "exponential", "max_bundle": 3}
    options = {key: values.get(key, 0.7) for key in settings_of(name)}
    settings = Settings(train=("a",), out="b", method=name, **options)
    model = tiny_model(Method.named(name, **settings.method_settings))
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert (
        options.items() <= {**loaded.method.get_config(), **loaded.method.feed.get_config()}.items()
    )
    assert_allclose(*(m(tiny_batch())["loss"] for m in (loaded, model)))


def test_a_setting_of_another_method_is_refused():
    with pytest.raises(InputError, match="--feed-temperature applies to .* not to top-k"):
        Settings(train=("a",), out="b", method="top-k", feed_temperature=1.0)
