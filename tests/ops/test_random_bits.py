import numpy as np
import pytest
import tensorflow as tf

from weam_tf.ops import random_bits


def test_draws_are_uniform_and_independent_across_places_and_keys():
    draws = random_bits.uniform(random_bits.derive(0, tf.range(8)), [20_000]).numpy()
    assert draws.min() > 0 and draws.max() < 1
    counts, _ = np.histogram(draws, 100, (0, 1))
    assert ((counts - 1600) ** 2 / 1600).sum() < 150  # chi-squared, 99 degrees of freedom
    series = np.concatenate([draws[:, 1:], draws[:1, :-1]])
    assert np.abs(np.corrcoef(series) - np.eye(9)).max() < 0.03


def test_the_order_of_a_keys_parts_matters():
    assert random_bits.derive(1, 2) != random_bits.derive(2, 1)


def test_xla_draws_the_same_normal_values():
    def draw():
        return random_bits.normal(random_bits.derive(7), [100, 100])

    plain = draw().numpy()
    np.testing.assert_allclose(tf.function(draw, jit_compile=True)(), plain, atol=1e-4)
    assert (plain.mean(), plain.std()) == pytest.approx((0, 1), abs=0.03)
