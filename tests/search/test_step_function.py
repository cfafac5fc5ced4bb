import numpy as np
import pytest
import tensorflow as tf

from tests.helpers import softmax
from weam_tf import InputError
from weam_tf.search import search

LOGITS = np.float32([0.5, -9.0, 1.0, 0.0])


def step(ids, state):
    return LOGITS + 0 * state[:, None], state


def test_samples_follow_the_steps_distribution_inside_a_graph():
    @tf.function(input_signature=[tf.TensorSpec([None])], autograph=False)
    def sample(state):
        return search(step, state, max_length=1, padding=None, sample=True, n_best=50).ids

    shares = np.bincount(np.ravel(sample(tf.zeros(100))), minlength=4) / 5000
    np.testing.assert_allclose(shares, softmax(LOGITS), atol=0.025)


@pytest.mark.parametrize(
    ("state", "options", "message"),
    [
        ((), {}, "at least one tensor"),
        (tf.zeros(()), {}, "batch axis"),
        (tf.zeros(1), {"unknown": "copy"}, "need a TextModel"),
        (tf.zeros(1), {"beam": 2}, "Did you mean 'beam_size'"),
    ],
)
def test_mistakes_are_named(state, options, message):
    with pytest.raises(InputError, match=message):
        search(step, state, max_length=3, **options)
