import sys

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.helpers import ROOT, run, softmax
from weam_tf.layers import MarginLoss


@pytest.mark.parametrize("anchor", ["target", "best"])
def test_it_is_cross_entropy_within_the_margin(anchor):
    random = np.random.default_rng(0)
    logits, targets = random.normal(size=(40, 6)).astype("f"), random.integers(6, size=40)
    expected = []
    for z, y in zip(logits, targets, strict=True):
        kept = z > (z[y] if anchor == "target" else z.max()) - 0.8
        p = softmax(np.where(kept, z, -np.inf))
        expected.append(-0.9 * np.log(p[y]) - 0.1 * np.log(p[kept]).mean() if kept[y] else 0)
    loss = MarginLoss(0.8, anchor, label_smoothing=0.1, reduction=None)
    loss = keras.losses.deserialize(keras.losses.serialize(loss))
    assert isinstance(loss, keras.losses.Loss)
    assert_allclose(loss(targets, logits), expected, atol=1e-5)
    assert_allclose(
        loss(targets[:, None], logits, np.arange(40)), np.arange(40) * expected, atol=1e-4
    )


def test_with_a_wide_margin_it_is_keras_cross_entropy():
    logits, targets = np.random.default_rng(0).normal(size=(2, 3, 5)), [[1, 4, 0], [2, 0, 0]]
    theirs = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=0)
    arguments = (np.array(targets), logits)
    assert_allclose(MarginLoss(99, ignore_class=0)(*arguments), theirs(*arguments), rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["tensorflow", "jax", "torch"])
def test_the_three_layers_and_the_loss_run_on_every_backend(backend):
    command = [sys.executable, "-m", "tests.layers.portable"]
    assert run(command, cwd=ROOT, env={"KERAS_BACKEND": backend}).stdout.split() == [backend]
