import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tests.helpers import softmax, tiny_batch, tiny_model
from weam_tf import Method
from weam_tf.layers import Bundle, Feed
from weam_tf.ops.divergence import symmetric_divergence
from weam_tf.ops.numerics import IMPOSSIBLE


def divergence(p, q):
    return np.sum((p - q) * np.log(p / q), -1) / 2


def smoothed_loss(p, targets):
    """`p` lacks the padding's column."""
    of_targets = np.take_along_axis(p, targets[..., None] - 1, -1)[..., 0]
    return -0.9 * np.log(of_targets) - 0.1 * np.log(p).mean(-1)


class BestWordFeed(Feed):
    def call(self, prediction):
        return Bundle(tf.gather(prediction.embeddings, tf.argmax(prediction.logits, -1)))


class TargetFeed(Feed):
    def call(self, prediction):
        return Bundle(tf.gather(prediction.embeddings, prediction.targets))


def test_the_divergence_is_the_mean_of_both_kls_and_ignores_impossible_words():
    a, b = np.random.default_rng(0).normal(0, 2, (2, 3, 4, 6))
    expected = divergence(softmax(a[..., 1:]), softmax(b[..., 1:]))
    a[..., 0] = b[..., 0] = IMPOSSIBLE
    assert_allclose(symmetric_divergence(tf.constant(a), tf.constant(b)), expected)


def test_the_second_pass_reads_the_first_ones_predictions():
    model = tiny_model(Method(BestWordFeed(), agreement=1.5), dropout=0.0, start="bridge")
    batch = tiny_batch()
    first = model.logits(batch).numpy()
    second = model.logits({**batch, "target": first.argmax(-1)}).numpy()
    p, q, targets = softmax(first[..., 1:]), softmax(second[..., 1:]), batch["target"]
    expected = (smoothed_loss(p, targets) + smoothed_loss(q, targets)) / 2 + 1.5 * divergence(p, q)
    assert divergence(p, q).max() > 0.01
    assert_allclose(model(batch, training=True)["loss"], expected * (targets > 0), atol=1e-4)


def test_the_passes_have_their_own_dropout_in_the_encoder():
    def losses(agreement):
        model = tiny_model(Method(TargetFeed(), agreement=agreement), start="bridge")
        for block in (*model.decoder.step.lstms, *model.decoder.step.attentions):
            block.dropout = 0.0
        return model(tiny_batch(), training=True)["loss"].numpy()

    assert (losses(1.0) > losses(0.0))[tiny_batch()["target"] > 0].all()


@pytest.mark.parametrize("method", [Method(agreement=1.0), Method(TargetFeed(), agreement=-1.0)])
def test_agreement_needs_a_feed_and_no_negative_weight(method):
    with pytest.raises(ValueError, match="agreement"):
        tiny_model(method)
