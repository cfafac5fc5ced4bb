import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import softmax
from weam_tf.layers import DecoderStep, LSTMBlock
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


def test_coverage_adds_how_much_is_read_again_and_how_much_is_left():
    rng, real = np.random.default_rng(0), np.arange(6) < 5
    plain, covering = (
        DecoderStep(7, 4, layers=1, coverage=coverage, dtype="float64")
        for coverage in (False, True)
    )
    for ours, theirs in [(covering.lstms, plain.lstms), (covering.attentions, plain.attentions)]:
        ours[0].set_weights(theirs[0].get_weights())
    covering.coverage.set_weights(vectors := list(rng.normal(size=(2, 4))))
    memory, inputs = tf.constant(rng.normal(size=(1, 6, 4))), rng.normal(size=(5, 1, 4))
    start = tf.zeros((1, 4), tf.float64)
    context = covering.read(memory, tf.constant(real[None]))
    found = covering.run(tf.constant(inputs), start, context, training=False)

    state, covered = plain.initial_state(start), np.zeros(6)
    for x, informed in zip(inputs, found, strict=True):
        x, state, (attention,) = plain.advance(x, state, context, plain.draw_keep(x, False))
        unread = np.exp(-2 * covered) * real
        signals = [1 - unread @ attention.numpy(), np.log1p(unread.sum())]
        assert_allclose(informed, x + 3 * np.dot(signals, vectors), atol=1e-9)
        covered += attention.numpy()


def test_the_gain_multiplies_what_an_lstm_adds_to_its_inputs():
    x = np.random.default_rng(0).normal(size=(2, 5, 4)).astype("float32")
    alone, block = LSTMBlock(4, wrapped=False), LSTMBlock(4, lstm_gain=3.0)
    total, _ = x + 3 * alone(x).numpy(), block(x)
    block.cells[0].set_weights(alone.cells[0].get_weights())
    centred = total - total.mean(-1, keepdims=True)
    assert_allclose(block(x), centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-5), atol=1e-5)


def test_the_embeddings_gain_scales_the_first_values_of_both_tables():
    network = weam_tf.Seq2Seq(500, 600, "teacher-forcing", width=16, embedding_gain=0.4).network
    for table in (network.embedding.table, network.embeddings):
        assert table.numpy().std() == pytest.approx(0.4 / 16**0.5, rel=0.05)


def test_input_dropout_drops_its_shares_of_words_and_of_features():
    layer, ones = InputDropout(features=0.2, words=0.1), tf.ones((100, 50, 32))
    dropped = layer(ones, training=True).numpy()
    stays = dropped.any(axis=-1)
    assert_allclose([stays.mean(), (dropped[stays] > 0).mean()], [0.9, 0.8], atol=0.015)
    assert_allclose(dropped[stays].mean(), 1, atol=0.01)
    assert_allclose(layer(ones), ones)
