import errno
import os
import signal

import keras
import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import number_pairs, tiny_translator
from weam_tf import InputError
from weam_tf.base.errors import TrainingDiverged
from weam_tf.base.locks import sole_writer
from weam_tf.callbacks import Checkpoint, CSVLog, Validation, WarmUp
from weam_tf.storage import state_file

PAIRS = number_pairs(60)


class Crash(Exception):
    pass


class At(keras.callbacks.Callback):
    def __init__(self, epoch, batch, action):
        super().__init__()
        self.when, self.action = (epoch, batch), action

    def on_epoch_begin(self, epoch, logs=None):
        self.epoch = epoch

    def on_train_batch_begin(self, batch, logs=None):
        if (self.epoch, batch) == self.when:
            self.action(self.model)


def crash(_):
    raise Crash


class Recipe:
    """A user's script: 3 epochs of 8 steps, with dropout and self-feeding."""

    def __init__(self, pairs=PAIRS, seed=0, learning_rate=1e-2, compile_options=None, **optimizer):
        self.translator = tiny_translator("m-weam", PAIRS, seed=seed)
        self.model = self.translator.model
        tokenizers = (self.translator.source, self.translator.target)
        self.batches = weam_tf.data.batches(pairs, *tokenizers, batch_tokens=40, buckets=1)
        options = {"jit_compile": False, **(compile_options or {})}
        self.model.compile(weam_tf.adam(24, learning_rate, **optimizer), **options)

    def fit(self, folder, *callbacks):
        callbacks = [Checkpoint(folder, steps=3), WarmUp(), CSVLog(folder / "log.csv"), *callbacks]
        self.model.fit(self.batches, epochs=3, callbacks=callbacks, verbose=0)
        return self.model.get_weights()


def losses(folder):
    return np.genfromtxt(folder / "log.csv", delimiter=",", names=True)["loss"].tolist()


def assert_same(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize(
    "options",
    [
        {"use_ema": True, "gradient_accumulation_steps": 2},
        pytest.param({"compile_options": {"jit_compile": True}}, marks=pytest.mark.slow),
    ],
)
def test_an_interrupted_fit_ends_as_an_uninterrupted_one(tmp_path, options, caplog):
    expected = Recipe(**options).fit(tmp_path / "whole")
    recipe, folder = Recipe(**options), tmp_path / "broken"
    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(Crash):
        recipe.fit(folder, At(0, 5, crash))
    for signal_number, error, when in [
        (signal.SIGINT, KeyboardInterrupt, (1, 4)),
        (signal.SIGTERM, SystemExit, (1, 7)),
    ]:
        with pytest.raises(error):
            recipe.fit(folder, At(*when, lambda _, n=signal_number: os.kill(os.getpid(), n)))
        saved = state_file.read_state(folder / "checkpoint.npz")
        assert (saved["epoch"], saved["batch"]) == (when[0], when[1] + 1)
    assert signal.getsignal(signal.SIGINT) is handler

    # Other initial weights and seeds: all of it must come from the checkpoint.
    resumed = Recipe(seed=1, **options)
    assert_same(resumed.fit(folder), expected)
    assert losses(folder) == losses(tmp_path / "whole")
    assert_same(resumed.fit(folder, At(2, 0, crash)), expected)
    assert "already finished" in caplog.text


@pytest.mark.slow
def test_the_best_model_and_the_patience_count_survive(tmp_path, monkeypatch):
    scores = iter([5, 1, 2])
    monkeypatch.setattr(
        "weam_tf.callbacks.validation.evaluate", lambda *_, **__: {"bleu": next(scores)}
    )
    recipe, best = Recipe(), []

    def callbacks():
        stopping = keras.callbacks.EarlyStopping("val_bleu", mode="max", patience=9)
        return Validation(recipe.translator, PAIRS, patience=2), stopping

    remember = At(1, 0, lambda model: best.extend(model.trainable_weights[0].numpy()))
    with pytest.raises(Crash):
        recipe.fit(tmp_path, *callbacks(), remember, At(2, 4, crash))
    validation, stopping = callbacks()
    recipe.fit(tmp_path, validation, stopping)
    assert (validation.best, validation.wait, stopping.best, stopping.wait) == (5, 2, 5, 2)
    assert recipe.model.stop_training
    np.testing.assert_array_equal(recipe.model.trainable_weights[0], best)


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    recipe, folder = Recipe(), tmp_path_factory.mktemp("stopped")
    with pytest.raises(Crash):
        recipe.fit(folder, At(0, 4, crash))
    return recipe, folder, (folder / "checkpoint.npz").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learning_rate": 0.5}, "learning_rate.peak was 0.01 and is now 0.5"),
        ({"pairs": number_pairs(60, seed=1)}, "data.sentences was"),
    ],
)
def test_other_settings_or_data_are_refused_by_name(stopped, change, message):
    _, folder, before = stopped
    with pytest.raises(InputError, match=message):
        Recipe(**change).fit(folder)
    assert (folder / "checkpoint.npz").read_bytes() == before


def test_nan_stops_training_and_spares_the_checkpoint(stopped):
    recipe, folder, before = stopped
    poison = At(
        0,
        5,
        lambda model: model.trainable_weights[1].assign_add(np.nan * model.trainable_weights[1]),
    )
    with pytest.raises(TrainingDiverged, match="step 6 of epoch 1.*last checkpoint"):
        recipe.fit(folder, poison)
    assert (folder / "checkpoint.npz").read_bytes() == before


def test_a_full_disk_spares_the_checkpoint(stopped, monkeypatch):
    def fill(file, *_, **__):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    recipe, folder, before = stopped
    monkeypatch.setattr(np, "savez", fill)
    with pytest.raises(OSError, match="No space left.*checkpoint.npz"):
        recipe.fit(folder)
    assert (folder / "checkpoint.npz").read_bytes() == before and not list(folder.glob(".partial*"))


def test_one_writer_at_a_time(stopped):
    recipe, folder, _ = stopped
    with (
        sole_writer(folder / ".checkpoint.lock"),
        pytest.raises(InputError, match="Another process"),
    ):
        recipe.fit(folder)


def test_a_dataset_that_cannot_be_resumed_is_refused(stopped):
    recipe, folder, _ = stopped
    with pytest.raises(InputError, match="weam_tf.data.batches"):
        recipe.model.fit(recipe.batches.take(2), callbacks=[WarmUp(), Checkpoint(folder)])


@pytest.mark.slow
def test_a_mapped_dataset_resumes_exactly_and_a_random_map_is_named(tmp_path):
    def mapped(function, **options):
        recipe = Recipe(**options)
        recipe.batches = recipe.batches.map(function).prefetch(1)
        return recipe

    def weigh(batch):
        return batch, None, batch["source"][:, 0] % 2

    expected = mapped(weigh).fit(tmp_path / "whole")
    with pytest.raises(Crash):
        mapped(weigh).fit(tmp_path / "broken", At(1, 5, crash))
    assert_same(mapped(weigh, seed=1).fit(tmp_path / "broken"), expected)

    noisy = mapped(lambda batch: (batch, None, tf.random.uniform(tf.shape(batch["source"])[:1])))
    with pytest.warns(UserWarning, match="draws random numbers"), pytest.raises(Crash):
        noisy.fit(tmp_path / "noisy", At(0, 0, crash))


def test_damaged_newer_and_pickled_state_is_refused(tmp_path):
    path = tmp_path / "checkpoint.npz"
    state_file.write_state(path, {"format_version": 99})
    with pytest.raises(InputError, match="newer format"):
        state_file.read_state(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="truncated"):
        state_file.read_state(path)
    np.savez(path, state=np.array([{}], object))
    with pytest.raises(InputError, match="damaged"):
        state_file.read_state(path)


def test_a_large_checkpoint_waits_but_the_last_is_written(tmp_path, monkeypatch):
    written = []

    def write(path, state):
        written.append((state["epoch"], state["batch"]))
        state_file.write_state(path, state)

    for name, value in {
        "LARGE": 0,
        "INTERVAL_TO_WRITE_TIME_RATIO": 1e12,
        "write_state": write,
    }.items():
        monkeypatch.setattr(f"weam_tf.callbacks.checkpoint.{name}", value)
    Recipe().fit(tmp_path)
    assert written == [(0, 3), (3, 0)]


def test_with_fewer_checkpoints_a_crash_loses_only_time(tmp_path):
    def fit(recipe, folder, *others):
        checkpoint = Checkpoint(folder)
        checkpoint.every = 2
        callbacks = [checkpoint, WarmUp(), CSVLog(folder / "log.csv"), *others]
        recipe.model.fit(recipe.batches, epochs=5, callbacks=callbacks, verbose=0)
        return recipe.model.get_weights()

    def saved_epoch():
        return state_file.read_state(tmp_path / "broken/checkpoint.npz")["epoch"]

    def recipe():
        return Recipe(pairs=number_pairs(20))

    expected = fit(recipe(), tmp_path / "whole")
    with pytest.raises(Crash):
        fit(broken := recipe(), tmp_path / "broken", At(3, 1, crash))
    assert saved_epoch() == 2
    assert_same(fit(broken, tmp_path / "broken"), expected)
    assert saved_epoch() == 5
    assert losses(tmp_path / "broken") == losses(tmp_path / "whole")


def test_only_the_named_arrays_of_a_state_are_read(tmp_path):
    state_file.write_state(tmp_path / "state.npz", {"large": [np.ones(9)], "small": np.arange(2)})
    state = state_file.read_state(tmp_path / "state.npz", only=["small"])
    assert state["small"].tolist() == [0, 1]
    assert not isinstance(state["large"][0], np.ndarray)
