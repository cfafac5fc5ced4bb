import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose

from tests.helpers import softmax
from weam_tf.networks.lstm.input_dropout import InputDropout
from weam_tf.networks.lstm.tracking_block import FLOOR, TrackingBlock


def test_tracking_moves_the_last_weights_as_a_transition_matrix_would():
    rng, length = np.random.default_rng(0), 6
    block = TrackingBlock(4, dtype="float64")
    block.build((None, None, 4), (None, None, 4))
    block.move_kernel.assign(rng.normal(size=block.move_kernel.shape))
    memory, queries = rng.normal(size=(1, length, 4)), rng.normal(size=(5, 1, 4))
    real = np.arange(length) < 5
    tensors = block.read(tf.constant(memory), tf.constant(real[None]))
    _, found = block.attend(tensors, tf.constant(queries), {})

    ones = np.ones((length, length))
    moves = [*(np.eye(length, k=stride) for stride in range(4)), np.triu(ones, 1), ones]
    last = np.eye(length)[0]
    for query, weights in zip(queries[:, 0], found.numpy()[:, 0], strict=True):
        chances = softmax(query @ block.move_kernel.numpy() + block.move_bias.numpy())
        prior = last @ np.tensordot(chances, moves, 1) + FLOOR
        last = real * prior * np.exp(memory[0] @ query / 2)
        assert_allclose(weights, last := last / last.sum(), atol=1e-9)


def test_input_dropout_drops_its_shares_of_words_and_of_features():
    layer, ones = InputDropout(features=0.2, words=0.1), tf.ones((100, 50, 32))
    dropped = layer(ones, training=True).numpy()
    stays = dropped.any(axis=-1)
    assert_allclose([stays.mean(), (dropped[stays] > 0).mean()], [0.9, 0.8], atol=0.015)
    assert_allclose(dropped[stays].mean(), 1, atol=0.01)
    assert_allclose(layer(ones), ones)
