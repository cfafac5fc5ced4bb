import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import (
    METHODS,
    SELF_FED,
    graph,
    quick,
    repeatable,
    set_progress,
    softmax,
    tiny_batch,
    tiny_model,
)
from tests.models import numpy_model
from weam_tf import InputError, Method

COURSE_NOTES = {
    "heads": 0,
    "wrapped": False,
    "tie_embeddings": False,
    "direction": "forward",
    "start": "last",
}


def shaken(model):
    """Gains, shifts and biases start at 1 and 0, where a mistake in them would not show."""
    rng = np.random.default_rng(0)
    for weight in model.trainable_weights:
        weight.assign(weight.numpy() + rng.normal(0, 0.1, weight.shape))
    return model


def assert_matches_numpy(model, losses, **options):
    batch = tiny_batch()
    for source, target, row in zip(batch["source"][:3], batch["target"], losses, strict=False):
        expected = numpy_model.token_losses(
            model, source[source > 0], target[target > 0], **options
        )
        assert_allclose(row, np.pad(expected, (0, 5 - len(expected))), atol=2e-4)
    assert not np.any(losses[3])


@pytest.mark.parametrize(
    "options",
    [
        {"layers": 2},
        {"heads": 2, "direction": "reversed", "start": "bridge"},
        {"source_size": 11, "share_embeddings": True},
        COURSE_NOTES,
    ],
)
def test_validation_is_teacher_forced_plain_cross_entropy(options):
    model, batch = shaken(tiny_model("m-weam", **options)), tiny_batch()
    outputs = model(batch)
    assert_matches_numpy(model, outputs["loss"])
    p, real = softmax(model.logits(batch).numpy()), batch["target"] > 0
    wanted = np.take_along_axis(p, batch["target"][..., None], -1)[..., 0]
    assert_allclose(np.exp(outputs["log_probability"])[real], wanted[real], atol=1e-5)
    assert (outputs["prediction"] == p.argmax(-1) * real).numpy().all()
    assert not p[..., 0].any()


@pytest.mark.parametrize(("method", "on_target"), [*((m, 0) for m in METHODS), ("m-weam", 1)])
def test_training_losses_match_numpy(method, on_target):
    model = shaken(tiny_model(method, dropout=0.0, start="bridge", layers=2))
    if on_target:
        model.method.feed.softmax.target_rate.assign(1.0)
    outputs = model(tiny_batch(), training=True)
    assert_matches_numpy(model, outputs["loss"], method=method, on_target=on_target)
    if method == "m-weam":
        assert outputs["masked"].numpy().any() != on_target
        assert not (outputs["loss"] * outputs["masked"]).numpy().any()


@pytest.mark.parametrize("options", [{"layers": 2}, COURSE_NOTES])
def test_the_loop_at_rate_zero_is_teacher_forcing(options):
    forced, fed = (tiny_model(m, **{**options, "start": "last"}, dropout=0.0) for m in METHODS[:2])
    fed.take_weights(shaken(forced))
    set_progress(fed, 0.0)
    losses = [model(tiny_batch(), training=True)["loss"] for model in (forced, fed)]
    assert_allclose(*losses, atol=1e-5)


@pytest.mark.parametrize("method", quick("teacher-forcing", "m-weam", of=METHODS))
def test_padding_changes_nothing(method):
    model, batch = tiny_model(method, dropout=0.0, start="bridge"), tiny_batch()
    model.compile("sgd")
    gradients = graph(model.gradients, reduce_retracing=True)
    unpadded = {side: ids[:3] for side, ids in batch.items()}
    padded = {side: np.pad(ids, [(0, 2), (0, 3)]) for side, ids in batch.items()}
    (first, outputs), (second, padded_outputs) = gradients(unpadded), gradients(padded)
    assert_allclose(padded_outputs["loss"][:3, :5], outputs["loss"], atol=1e-5)
    for a, b in zip(first, second, strict=True):
        assert_allclose(a, b, atol=1e-5)


def test_a_filler_row_has_no_kl():
    kl = shaken(tiny_model("weam"))(tiny_batch())["kl"].numpy()
    assert kl[:3].all() and kl[3] == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_late_loss_reaches_earlier_outputs_only_through_a_soft_feed(method):
    options = {"margin": 5.0} if method == "m-weam" else {}
    plain_loss = Method.named(method, loss="all", label_smoothing=0.0, **options)
    model, batch = tiny_model(plain_loss, tie_embeddings=False), tiny_batch()
    with tf.GradientTape() as tape:
        outputs = model(batch, training=True)
        late = outputs["loss"][0, 3]
    # The output bias touches nothing but logits, and the late logits' own share is known.
    gradient = tape.gradient(late, model.decoder.step.output_bias)[batch["target"][0, 3]]
    through_earlier = abs(gradient - (np.exp(outputs["log_probability"][0, 3]) - 1))
    assert through_earlier > 1e-3 if method in SELF_FED else through_earlier < 1e-6


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_reloads_to_the_same_output(method, tmp_path):
    model, batch = shaken(tiny_model(method, dropout=0.0, start="bridge")), tiny_batch()
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    for training in (False, True):
        assert_allclose(*(m(batch, training=training)["loss"] for m in (loaded, model)), atol=1e-6)


def test_it_is_a_functional_model_with_the_papers_sizes():
    model, lines = weam_tf.Seq2Seq(100, 200), []
    model.summary(print_fn=lambda line, **_: lines.append(line))
    assert [layer.name for layer in model.layers if layer.weights] == [
        *("embedding", "encoder", "start", "decoder")
    ]
    assert "decoder" in lines[0] and set(model.input) == {"source", "target"}
    encoder = 3 * (2 * (256 + 128 + 1) * 512 + 512)
    decoder = 3 * ((512 + 1) * 1024 + 2 * 256 * 256 + 1024)
    weights = sum(np.prod(weight.shape) for weight in model.trainable_weights)
    assert weights == 300 * 256 + encoder + 257 * 512 + decoder


def test_shared_embeddings_are_one_table():
    shared, apart = (tiny_model("weam", 11, share_embeddings=flag) for flag in (True, False))
    assert apart.count_params() - shared.count_params() == 11 * 8


def test_noise_is_new_at_each_step_and_repeats_with_the_state():
    model = tiny_model("weam")
    twice = repeatable(model, lambda: [model(tiny_batch(), training=True)["loss"] for _ in "12"])
    first, again = twice(), twice()
    assert_allclose(first, again)
    assert not np.allclose(*first)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean 'm-weam'"):
        tiny_model("mweam")
    with pytest.raises(InputError, match="one vocabulary"):
        tiny_model("weam", share_embeddings=True)
    with pytest.raises(InputError, match="no loss"):
        tiny_model("weam").compile("adam", "mse")
    with pytest.raises(InputError, match="takes no margin"):
        Method.named("teacher-forcing", margin=2)
