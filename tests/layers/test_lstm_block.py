import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from weam_tf.layers import Encoder, LSTMBlock


@pytest.mark.parametrize("direction", ["forward", "reversed", "bidirectional"])
def test_a_plain_encoder_equals_the_keras_lstm(direction):
    x = np.random.default_rng(0).normal(size=(3, 5, 4)).astype("float32")
    mask = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 1, 0, 1, 1]], bool)
    encoder = Encoder(6, 1, direction, wrapped=False)
    memory, final = encoder(x, mask=mask)

    outputs, states = [], []
    backwards = {"forward": [False], "reversed": [True], "bidirectional": [False, True]}[direction]
    for cell, backward in zip(encoder.blocks[0].cells, backwards, strict=True):
        lstm = keras.layers.RNN(cell, True, return_state=True, go_backwards=backward)
        y, hidden, _ = lstm(x, mask=mask)
        outputs.append(y[:, ::-1] if backward else y)
        states.append(hidden)
    assert_allclose(memory.numpy()[mask], np.concatenate(outputs, -1)[mask], atol=1e-6)
    assert_allclose(final, np.concatenate(states, -1), atol=1e-6)


def test_dropout_drops_its_share_anew_and_keeps_the_mean():
    block, x = LSTMBlock(50, dropout=0.3, wrapped=False), np.ones((40, 10, 3), "float32")
    clean, first, second = (block(x, training=flag).numpy() for flag in (False, True, True))
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.015)
    assert ((first == 0) & (second == 0)).mean() == pytest.approx(0.09, abs=0.01)
    assert_allclose(first[first != 0], clean[first != 0] / 0.7, rtol=1e-5)
