"""Runs that went wrong, and the same command again."""

import json
import signal
import subprocess
import time
from pathlib import Path

import keras
import numpy as np
import pytest

import weam_tf
from tests.helpers import command, number_pairs, quick, write_pairs
from tests.runs.test_checkpoint import At, Recipe, assert_same
from tests.runs.test_runs import recorded, train, updates
from weam_tf import InputError
from weam_tf.base.errors import TrainingDiverged
from weam_tf.callbacks.checkpoint import saved_precision


def poison(model):
    model.trainable_weights[1].assign(np.nan * model.trainable_weights[1])


@pytest.mark.parametrize("rate", quick("constant", of=["constant", "scheduled"]))
def test_after_a_nan_and_only_then_a_fit_carries_on_at_another_rate(rate, tmp_path, caplog):
    def recipe(learning_rate):
        made = Recipe(learning_rate=learning_rate)
        if rate == "constant":
            made.model.compile(keras.optimizers.Adam(learning_rate), jit_compile=False)
        return made

    with pytest.raises(TrainingDiverged, match="lower learning rate"):
        (first := recipe(1e-2)).fit(tmp_path, At(1, 4, poison))
    assert np.isfinite((second := recipe(1e-3)).fit(tmp_path)[1]).all()
    assert "Resuming at epoch 2, after its step 3" in caplog.text
    assert float(second.model.optimizer.learning_rate) <= 1.001e-3
    with pytest.raises(InputError, match="holds a different run: optimizer.*was 0.001"):
        first.fit(tmp_path)


@pytest.mark.slow
def test_a_run_that_diverged_takes_the_advice_and_its_lost_model_comes_back(tmp_path, caplog):
    with pytest.raises(TrainingDiverged):
        train(tmp_path, preset="paper", method="teacher-forcing", steps=9, learning_rate=1e30)
    weights = train(tmp_path, learning_rate=1e-2).model.get_weights()
    assert recorded(tmp_path)["learning_rate"] == 1e-2 and updates(tmp_path) == 9
    assert "Unknown tokens in the training pairs: 0.0%" in caplog.text
    temperature, path = weam_tf.load(tmp_path).temperature, tmp_path / "model.keras"
    for lose in (Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:1000])):
        lose(path)
        again = train(tmp_path)
        assert_same(again.model.get_weights(), weights)
        assert again.temperature == temperature and again.length_prior
    assert caplog.text.count("Writing it again") == 2


@pytest.mark.slow
@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_run_keeps_the_precision_that_another_device_chose(
    is_recorded, tmp_path, monkeypatch, caplog
):
    with monkeypatch.context() as gpu:
        gpu.setattr("weam_tf.runs.choosing.choose.suited_precision", lambda *_: "mixed_float16")
        train(tmp_path, preset="paper", method="teacher-forcing", steps=2)
    if not is_recorded:  # as in format 1
        record = json.loads((tmp_path / "run.json").read_text())
        record["settings"]["precision"] = None
        (tmp_path / "run.json").write_text(json.dumps(record))
    caplog.clear()
    train(tmp_path, steps=4)
    assert recorded(tmp_path)["steps"] == 4 and "in mixed_float16" in caplog.text
    assert saved_precision(tmp_path) == "mixed_float16"


@pytest.mark.slow
def test_killing_a_comparison_stops_its_run(tmp_path):
    files, out = write_pairs(tmp_path, number_pairs(100)), tmp_path / "out"
    arguments = [
        *("compare", "--train", *files, "--valid", *files, "--out", out, "--epochs", 3000),
        *("--methods", "teacher-forcing", "--seeds", 1, "--no-xla", "--width", 8, "--layers", 1),
    ]
    with subprocess.Popen(command(*arguments), stderr=subprocess.PIPE) as process:
        while not list(out.glob("*/*/checkpoint.npz")) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=120)  # the pipe closes when the child has gone too
    assert "Stopped. Run the same command" in (out / "teacher-forcing/seed-1.log").read_text()
