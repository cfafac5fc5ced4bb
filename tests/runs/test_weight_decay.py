"""A transducer's weight decay follows the run's steps and learning rate."""

import json

import pytest
from numpy.testing import assert_array_equal

import weam_tf
from tests.runs.test_choosing import settings_for, sounds, spelled, suited
from weam_tf.runs.choosing.sample import Sample
from weam_tf.runs.fitting.time_estimate import TimeEstimate

WORDS = spelled(sounds, 800)
LARGE = Sample(Sample.of(WORDS).pairs, distinct=100_000)


def decay(**given):
    return settings_for(WORDS, **given).weight_decay


@pytest.mark.parametrize(
    ("given", "factor"),
    [
        ({"epochs": 96}, 0.5),
        ({"epochs": 480}, 0.1),
        ({"epochs": 48_000}, 0.001),
        ({"learning_rate": 0.002}, 4),
        ({"batch_tokens": 96}, 0.25),
        ({"epochs": 480, "accumulate": 5}, 0.5),
        ({"epochs": 480, "batch_tokens": 768, "learning_rate": 0.016}, 0.1),
    ],
)
def test_flags_leave_the_product_of_decay_rate_and_updates(given, factor):
    base = {"epochs": 48}  # enough steps to pass the bound on the decay
    assert decay(**base | given) == pytest.approx(factor * decay(**base), rel=0.03)


def test_given_steps_get_the_product_in_the_table():
    assert decay(steps=5000) * 0.008 * 5000 == pytest.approx(3.5, rel=0.03)


def test_the_decay_is_bounded_and_a_given_one_is_kept():
    assert decay(steps=1) == decay(steps=700) and decay(learning_rate=1e-9) == 10
    assert decay(epochs=480, weight_decay=0.25) == 0.25


def test_minutes_shrink_the_network_only_on_a_cpu(monkeypatch):
    monkeypatch.setattr("tensorflow.config.get_visible_devices", lambda kind: [])
    usual, short = suited(LARGE), suited(LARGE, minutes=1)
    assert short["width"] < usual["width"] and short["weight_decay"] == usual["weight_decay"]
    monkeypatch.setattr("tensorflow.config.get_visible_devices", lambda kind: ["a GPU"])
    assert suited(LARGE, minutes=1) == usual


@pytest.mark.slow
@pytest.mark.parametrize(("members", "optimizer"), [(1, "muon"), (2, "adam")])
def test_long_minutes_train_with_a_lower_decay(members, optimizer, tmp_path, monkeypatch):
    monkeypatch.setattr("weam_tf.runs.fitting.scheduler.cores", lambda: 2)
    monkeypatch.setattr("weam_tf.runs.choosing.weight_decay.FEW_STEPS", 1)
    monkeypatch.setattr("weam_tf.networks.transducer.defaults.MAX_EPOCHS", 5)
    monkeypatch.setattr(TimeEstimate, "steps_within", lambda *_: 20)
    pairs, valid = spelled(sounds, 40).split(10)
    tiny = {"network": "transducer", "width": 6, "batch_tokens": 500, "buckets": 1, "xla": False}
    tiny |= {"ensemble": members, "optimizer": optimizer, "minutes": 1}

    def train(name, **more):
        model = weam_tf.train(pairs, valid, out=tmp_path / name, verbose=0, **tiny, **more).model
        return model, json.loads((tmp_path / name / "run.json").read_text())["settings"]

    usual = settings_for(pairs, **tiny)  # an epoch is one step
    fitted, settings = train("fitted")
    wanted = usual.weight_decay * usual.epochs / 20
    assert settings["weight_decay"] == pytest.approx(wanted, rel=0.01) and usual.epochs == 5
    given, _ = train("given", weight_decay=settings["weight_decay"])
    for ours, theirs in zip(fitted.get_weights(), given.get_weights(), strict=True):
        assert_array_equal(ours, theirs)
    assert train("fitted")[1] == settings
