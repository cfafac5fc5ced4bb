"""Models in which a `SoftEmbeddingFeed` is tied to another layer's table, on any Keras backend."""

import tempfile
from pathlib import Path

import keras
import numpy as np
from numpy.testing import assert_allclose

from weam_tf.layers import SoftEmbeddingFeed

WORDS, WIDTH = 7, 4
IDS = np.array([[1, 2, 3], [3, 2, 1]], "int32")


def distribution(x):
    return keras.layers.Dense(WORDS, "softmax")(x)


def plain(ids):
    table = keras.layers.Embedding(WORDS, WIDTH, mask_zero=True, name="table")
    return SoftEmbeddingFeed()(distribution(table(ids)), table.embeddings)


def twice_and_by_keyword(ids):
    table, feed = keras.layers.ReversibleEmbedding(WORDS, WIDTH), SoftEmbeddingFeed()
    x = table(ids)
    for _ in range(2):
        x = feed(probabilities=distribution(x), embeddings=table.embeddings, targets=ids)
    return x


def in_a_nested_model(ids):
    table, inner = keras.layers.Embedding(WORDS, WIDTH), keras.Input((None,), dtype="int32")
    encoder = keras.Model(inner, distribution(table(inner)))
    return SoftEmbeddingFeed()(encoder(ids), table.embeddings)


def all_nested(ids):
    inner = keras.Input((None,), dtype="int32")
    return keras.Model(inner, plain(inner))(ids)


@keras.saving.register_keras_serializable(package="tests")
class OwnTable(keras.Layer):
    def build(self, shape):
        self.scale = self.add_weight((), "ones")
        self.table = self.add_weight((WORDS, WIDTH), "uniform")

    def call(self, ids):
        return self.scale * keras.ops.take(self.table, ids, axis=0)


def in_a_layer_of_ones_own(ids):
    own = OwnTable()
    return SoftEmbeddingFeed()(distribution(own(ids)), own.table)


def in_another_branch(ids):
    table = keras.layers.Embedding(WORDS, WIDTH)
    table.build()
    probabilities = distribution(keras.layers.Embedding(WORDS, 2)(ids))
    return SoftEmbeddingFeed()(probabilities, table.embeddings) + table(ids)


def nested_in_another_branch(ids):
    table, inner = keras.layers.Embedding(WORDS, WIDTH), keras.Input((None,), dtype="int32")
    encoded = keras.Model(inner, table(inner))(ids)
    probabilities = distribution(keras.layers.Embedding(WORDS, 2)(ids))
    return SoftEmbeddingFeed()(probabilities, table.embeddings) + encoded


def sequential_in_another_branch(ids):
    table = keras.layers.Embedding(WORDS, WIDTH)
    encoded = keras.Sequential([table, keras.layers.Dense(WIDTH)])(ids)
    probabilities = distribution(keras.layers.Embedding(WORDS, 2)(ids))
    return encoded + SoftEmbeddingFeed()(probabilities, table.embeddings)


def used_by_the_feed_alone(ids):
    table = keras.layers.Embedding(WORDS, WIDTH)
    table.build()
    probabilities = distribution(keras.layers.Embedding(WORDS, 2)(ids))
    return SoftEmbeddingFeed()(probabilities, table.embeddings)


@keras.saving.register_keras_serializable(package="tests")
class Subclassed(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.table, self.feed = keras.layers.Embedding(WORDS, WIDTH), SoftEmbeddingFeed()
        self.words = keras.layers.Dense(WORDS, "softmax")

    def call(self, ids):
        return self.feed(self.words(self.table(ids)), self.table.embeddings)


def in_a_subclassed_model(ids):
    return Subclassed()(ids)


def model_of(use):
    keras.utils.set_random_seed(0)
    ids = keras.Input((None,), dtype="int32")
    return keras.Model(ids, use(ids))


def saved_and_loaded(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.keras"))
        return keras.saving.load_model(Path(folder, "model.keras"))


def check_trains_alike(model, copy):
    """The ids never look up the table's last row, so only the feed can move it."""
    tables = []
    for each in (model, copy):
        (table,) = (x for x in each.trainable_weights if x.shape == (WORDS, WIDTH))
        before = table.numpy().copy()
        each.compile(keras.optimizers.SGD(0.5), "mse", jit_compile=False)
        each.fit(IDS, np.ones((*IDS.shape, WIDTH)), epochs=2, shuffle=False, verbose=0)
        assert np.abs(table.numpy() - before)[-1].min() > 1e-3
        tables.append(table.numpy())
    assert_allclose(*tables, atol=1e-6)
    assert_allclose(*(each.predict(IDS, verbose=0) for each in (model, copy)), atol=1e-6)
