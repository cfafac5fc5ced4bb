"""The cached step, the shortlist and the gradients, on the tiny checkpoints."""

import functools

import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import graph, quick, repeatable, set_progress, tiny_batch
from tests.pretrained.checkpoints import NAMES, PAIRS, TINY
from weam_tf.base.ids import END, PAD
from weam_tf.networks.pretrained.shortlist import shortlisted

SOURCES = [source for source, _ in PAIRS]


@functools.cache
def loaded(name):
    return weam_tf.train(None, pretrained=TINY / name, steps=0)


@pytest.mark.parametrize("grows", [True, False])
@pytest.mark.parametrize("name", ["t5", "bart"])
def test_steps_give_what_one_run_does(name, grows):
    network, batch = loaded(name).model.network, tiny_batch()
    inputs = network.embed(np.pad(batch["target"], [[0, 0], [1, 0]], constant_values=END))
    context = network.encode(batch["source"])
    fixed = loaded(name).model.copy(dropout=0.0).network.encode(batch["source"], training=True)
    state, outputs = network.initial_state(context if grows else fixed, 6), []
    for place in range(6):
        output, state, attention = network.step(
            inputs[:, place], state, context if grows else fixed
        )
        outputs.append(output)
    np.testing.assert_allclose(np.stack(outputs, 1), network.run(inputs, context), atol=1e-4)
    np.testing.assert_allclose(attention.numpy().sum(-1), [1, 1, 1, 0], atol=1e-5)
    assert (attention.numpy()[batch["source"] == PAD] == 0).all()


@pytest.mark.parametrize("name", quick("bart", of=NAMES))
def test_a_beams_scores_are_the_scorers_whatever_shares_the_batch(name):
    translator = loaded(name)
    graphs, options = translator._graphs(1.0), weam_tf.settings.search.SearchOptions(max_length=6)
    source = translator.source.encode(SOURCES).to_tensor()
    found = graph(lambda x: graphs.search_ids(x, options))(source)
    for row, text in enumerate(SOURCES):
        length = found.lengths[row, 0]
        ids = [*found.ids[row, 0, :length].numpy(), *[END] * bool(found.finished[row, 0])]
        alone = {
            "source": translator.source.encode([text]).to_tensor(),
            "target": tf.constant([ids]),
        }
        scores = tf.nn.log_softmax(translator.model.logits(alone)[0]).numpy()
        expected = scores[np.arange(len(ids)), ids].sum()
        assert float(found.log_probabilities[row, 0]) == pytest.approx(expected, abs=1e-3)


def test_a_shortlist_has_the_batchs_words_and_then_the_most_used():
    usage = tf.constant([0, 0, 0, 0.1, 0.9, 0, 0, 0.5, 0, 0])
    source, target = tf.constant([[9, 0]]), tf.constant([[8, 5, 8, 1, 0]])
    for count, expected in [(8, [0, 1, 2, 4, 5, 7, 8, 9]), (5, [0, 1, 2, 5, 8])]:
        words, places = shortlisted(usage, source, target, count)
        assert words.numpy().tolist() == expected
        assert (words.numpy()[places] == target).numpy().all()
    assert shortlisted(usage, source, target, 4)[1].numpy().tolist() == [[0, 3, 0, 1, 0]]


def test_the_training_loss_is_the_cross_entropy_over_the_shortlist():
    method = weam_tf.models.Method.named("teacher-forcing", label_smoothing=0.0)
    model = loaded("mt5").model.copy(dropout=0.0, softmax_words=20, method=method)
    batch = {side: np.where(x > END, x + 30, x) for side, x in tiny_batch().items()}
    batch = {side: tf.constant(x[:3]) for side, x in batch.items()}
    words = sorted({*range(12), *range(33, 41)})
    logits = model.logits(batch).numpy()
    total = tf.reduce_logsumexp(logits[..., words], -1).numpy()
    expected = total - np.take_along_axis(logits, batch["target"].numpy()[..., None], -1)[..., 0]
    outputs, real = model(batch, training=True), batch["target"].numpy() != PAD
    np.testing.assert_allclose(outputs["loss"].numpy()[real], expected[real], atol=1e-4)
    best = np.array(words)[logits[..., words].argmax(-1)]
    assert (outputs["prediction"].numpy() == best)[real].all()


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("bart", "weam"),
        *(
            pytest.param(x, y, marks=pytest.mark.slow)
            for x in ("t5", "mt5")
            for y in ("weam", "teacher-forcing")
        ),
    ],
)
def test_gradients_match_finite_differences_with_dropout_on(name, method):
    model = loaded(name).model.copy(method=method, dtype="float64", softmax_words=30, dropout=0.2)
    set_progress(model, 0.7)
    batch, weights = tiny_batch(), model.trainable_weights

    @graph
    def loss_and_gradients():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(model(batch, training=True)["loss"])
        return loss, list(
            map(tf.convert_to_tensor, tape.gradient(loss, [w.value for w in weights]))
        )

    measure, random = repeatable(model, loss_and_gradients), np.random.default_rng(0)
    gradients = measure()[1]
    for weight, gradient in zip(weights, gradients, strict=True):
        first, direction, sides = weight.numpy(), random.normal(size=weight.shape), []
        for step in (1e-7, -1e-7):
            weight.assign(first + step * direction)
            sides.append(measure()[0].numpy())
        weight.assign(first)
        expected = (sides[0] - sides[1]) / 2e-7
        assert np.sum(gradient * direction) == pytest.approx(expected, rel=1e-3, abs=1e-5), (
            weight.path
        )
