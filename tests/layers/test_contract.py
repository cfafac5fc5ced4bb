"""What every public layer owes to a model that is not ours."""

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from weam_tf import layers
from weam_tf.objectives.feeds.paper_feeds import MarginFeed


def margin_softmax(x, ids, dtype):
    return layers.MarginRelaxedSoftmax(2.0, 0.5, seed=1, dtype=dtype, name="ours")(x)


def soft_feed(x, ids, dtype):
    table = np.eye(8, dtype="float32")
    return layers.SoftEmbeddingFeed(dtype=dtype, name="ours")(x, keras.ops.array(table), ids)


def sampler(x, ids, dtype):
    return layers.VAESampler(4, kl_weight=0.5, dtype=dtype, name="ours")(x)


def lstm_block(x, ids, dtype):
    return layers.LSTMBlock(8, "bidirectional", dropout=0.1, dtype=dtype, name="ours")(x)


def attention_block(x, ids, dtype):
    return layers.AttentionBlock(8, heads=2, dropout=0.1, dtype=dtype, name="ours")(x, x)


def encoder(x, ids, dtype):
    return layers.Encoder(8, 2, "reversed", dtype=dtype, name="ours")(x)[0]


def decoder(x, ids, dtype):
    step = layers.DecoderStep(8, width=8, layers=1, dropout=0.1, dtype=dtype)
    layer = layers.Decoder(step, MarginFeed(dtype=dtype), layers.TokenLoss("all"), name="ours")
    return layer(ids, x[:, 0], x)["loss"][..., None]


USES = [margin_softmax, soft_feed, sampler, lstm_block, attention_block, encoder, decoder]
IDS = np.array([[3, 4, 5, 1], [6, 1, 0, 0]], "int32")


def model_around(use, dtype="float32"):
    keras.utils.set_random_seed(0)
    ids = keras.Input((None,), dtype="int32")
    x = keras.layers.Embedding(8, 8, mask_zero=True, dtype=dtype, name="embedding")(ids)
    return keras.Model(ids, keras.layers.Dense(1, dtype="float32")(use(x, ids, dtype)))


@pytest.mark.parametrize("use", USES)
def test_config_and_file_round_trip(use, tmp_path):
    model = model_around(use)
    layer = model.get_layer("ours")
    assert type(layer).from_config(layer.get_config()).get_config() == layer.get_config()
    model.save(tmp_path / "model.keras")
    assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(IDS), model(IDS), atol=1e-6)


@pytest.mark.parametrize("use", USES)
def test_padding_is_masked_and_the_mask_passed_on(use):
    model = model_around(use)
    assert_allclose(model(IDS)[1, :2], model(IDS[1:, :2])[0], atol=1e-5)
    if use is not decoder:
        assert model(IDS)._keras_mask.numpy().tolist() == (IDS > 0).tolist()


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    "dtype",
    [
        "mixed_float16",
        pytest.param("float32", marks=pytest.mark.slow),
        pytest.param("mixed_bfloat16", marks=pytest.mark.slow),
    ],
)
def test_trains_under_xla(use, dtype):
    model = model_around(use, dtype)
    model.compile(keras.optimizers.SGD(0.1), "mse", jit_compile=True)
    before = model.get_layer("embedding").embeddings.numpy()
    history = model.fit(IDS, np.ones((2, 4, 1)), verbose=0)
    after = model.get_layer("embedding").embeddings.numpy()
    assert model.jit_compile and np.isfinite(history.history["loss"]).all()
    assert np.isfinite(after).all()
    assert np.abs(after - before).max() > 0


def test_softmax_and_kl_stay_float32_under_mixed_precision():
    x = keras.ops.ones((2, 3), "float16")
    assert layers.MarginRelaxedSoftmax(dtype="mixed_float16")(x).dtype == "float32"
    sample, kl = layers.VAESampler(2, return_kl=True, dtype="mixed_float16")(x)
    assert (sample.dtype, kl.dtype) == ("float16", "float32")


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.MarginRelaxedSoftmax(-1.0),
        lambda: layers.SoftEmbeddingFeed(rate=2),
        lambda: layers.VAESampler(0),
        lambda: layers.LSTMBlock(7, "bidirectional"),
        lambda: layers.LSTMBlock(8, "backward"),
        lambda: layers.LSTMBlock(8)(np.ones((1, 2, 3))),
        lambda: layers.AttentionBlock(8, heads=3),
    ],
)
def test_bad_arguments_are_refused(make):
    with pytest.raises(ValueError):
        make()
