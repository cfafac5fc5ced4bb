import numpy as np
import pytest

from weam_tf.inference.export.onnx_lstm import whole_lstms
from weam_tf.networks.lstm.lstm_block import DIRECTIONS, LSTMBlock


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("masked", [True, False])
def test_one_operation_equals_the_loop_wherever_the_gaps_are(direction, masked):
    random, block = np.random.default_rng(0), LSTMBlock(6, direction, wrapped=False)
    block.build((None, None, 4))
    x, hidden = (random.normal(size=s).astype("float32") for s in [(7, 20, 4), (20, block.units)])
    mask = random.random((7, 20)) < np.linspace(0, 1, 20) if masked else None
    looped = block.run(x, mask, False, hidden)
    with whole_lstms():
        whole = block.run(x, mask, False, hidden)
    for ours, theirs in zip(whole, looped, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
