import random

import numpy as np
import pytest

from weam_tf import evaluate
from weam_tf.evaluation.intervals import accuracy_interval
from weam_tf.evaluation.significance import interval_of


@pytest.mark.parametrize(("right", "count"), [(0, 1), (0, 15), (9, 15), (15, 15), (700, 800)])
def test_the_interval_holds_the_accuracies_that_a_score_test_accepts(right, count):
    shares = np.linspace(0, 1, 100_001)
    accepted = shares[abs(right / count - shares) <= 1.96 * np.sqrt(shares * (1 - shares) / count)]
    found = accuracy_interval(100 * right / count, count)
    assert found == pytest.approx((100 * accepted.min(), 100 * accepted.max()), abs=0.005)


@pytest.mark.parametrize("figure", ["bleu", "rouge1", "token_error_rate"])
def test_a_resampled_interval_usually_holds_the_score_of_the_whole_population(figure):
    rng = random.Random(0)
    references = [" ".join(rng.choices("abcdefgh", k=rng.randint(5, 9))) for _ in range(1200)]
    outputs = [" ".join(x if rng.random() < 0.8 else "z" for x in t.split()) for t in references]
    metric = "rouge" if figure == "rouge1" else figure
    truth = evaluate(outputs, references, [metric], tokenize="none")[figure]
    parts = [slice(start, start + 100) for start in range(0, 1200, 100)]
    intervals = [interval_of(outputs[x], references[x], figure, "none") for x in parts]
    assert sum(low < truth < high for low, high in intervals) >= 10
    assert all(high - low < 15 for low, high in intervals)
    low, high = interval_of(outputs[:100], references[:100], figure, "none", variance_ratio=4)
    assert high - low == pytest.approx(2 * (intervals[0][1] - intervals[0][0]), rel=0.15)
