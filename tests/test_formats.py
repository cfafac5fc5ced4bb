"""Files saved in each format must open for ever. Never regenerate a fixture; add a new one."""

import dataclasses
import json
import shutil
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest

import weam_tf
from tests import saved_ensembles, saved_runs
from tests.helpers import ROOT, quick
from weam_tf.base.versions import FORMAT_VERSION
from weam_tf.networks.lstm import network
from weam_tf.networks.lstm.block import Block
from weam_tf.objectives.feeds.built_in_feed import BuiltInFeed
from weam_tf.runs import settings as run_settings
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.run import train
from weam_tf.settings.options import option
from weam_tf.settings.retired import RETIRED, without_retired
from weam_tf.storage.model_file import description_of
from weam_tf.storage.state_file import read_state, write_state

FORMATS = sorted(path.name for path in (ROOT / "tests/fixtures").glob("format-*"))


@pytest.fixture
def expected(name, tmp_path, monkeypatch):
    """Works in a copy of a run that was stopped in the middle of its last epoch."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/fixtures" / name, tmp_path / "copy"))
    return json.loads((tmp_path / "copy/expected.json").read_text("utf-8"))


def assert_gives_its_old_output(expected):
    found = weam_tf.load("run").search(expected["texts"], length_rule="prior")
    assert [each[0].text for each in found] == expected["outputs"]
    assert [each[0].score for each in found] == pytest.approx(expected["scores"], abs=1e-3)


def assert_resumes_to_its_old_end(name, expected, caplog):
    if name.endswith("script"):
        saved_runs.script()
    else:
        with open("run/run.json", encoding="utf-8") as file:
            settings = without_retired(json.load(file)["settings"])
        train(checked_flags(settings), verbose=0)
    assert "Resuming at epoch 2, after its step 3" in caplog.text
    score = weam_tf.load("run").score(expected["texts"][:1], ["one"])[0].log_probability
    assert score == pytest.approx(expected["score_at_the_end"], abs=1e-3)
    if name not in ("format-1", "format-1-tuned"):
        assert saved_runs.logged_losses() == pytest.approx(expected["losses"], abs=1e-3)


def test_every_format_has_a_fixture():
    models = ROOT.glob("tests/fixtures/format-*/run/model.keras")
    stamps = {description_of(path)["format_version"] for path in models}
    assert stamps == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("name", FORMATS)
def test_a_saved_model_gives_its_old_output(name, expected):
    assert_gives_its_old_output(expected)
    by_keras, ours = keras.saving.load_model("run/model.keras"), weam_tf.load("run").model
    for a, b in zip(by_keras.weights, ours.weights, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("name", quick("format-1-ema", "format-2", "format-3", of=FORMATS))
def test_a_stopped_run_resumes_to_its_old_end(name, expected, caplog):
    assert_resumes_to_its_old_end(name, expected, caplog)


@pytest.mark.parametrize("name", ["format-1-script"])
def test_files_that_keras_wrote_open(name, expected):
    losses = keras.saving.load_model("layers.keras")(saved_runs.IDS)
    np.testing.assert_allclose(losses, expected["losses_of_layers"], atol=1e-5)
    whole, best = keras.saving.load_model("run/keras.keras", compile=False), weam_tf.load("run")
    for a, b in zip(whole.weights, best.model.weights, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.fixture
def a_later_release(monkeypatch):
    """Adds a variable and a layer to every block, and a setting to the feeds, the network and the
    command. The command's has a new default."""
    build_wrapping, feed_config = Block.build_wrapping, BuiltInFeed.get_config

    def build_more(self, input_width):
        self.first = self.add_weight((3,), "zeros", name="first")
        self.added = keras.layers.Dense(2, name="added")
        self.added.build((None, 2))
        build_wrapping(self, input_width)

    def with_setting(base, **declaration):
        field = ("novelty", int, option(help="", **declaration))
        return dataclasses.make_dataclass("Later", [field], bases=(base,), frozen=True)

    settings = with_setting(run_settings.Settings, default=1, formerly=0)
    options = with_setting(network.NetworkOptions, default=3)
    monkeypatch.setattr(Block, "build_wrapping", build_more)
    monkeypatch.setattr(BuiltInFeed, "get_config", lambda f: {**feed_config(f), "autocast": True})
    monkeypatch.setattr(network, "NetworkOptions", options)
    monkeypatch.setattr(run_settings, "Settings", settings)
    run_settings.settings_class.cache_clear()
    yield
    run_settings.settings_class.cache_clear()


@pytest.mark.parametrize("name", quick("format-1-script", of=FORMATS))
def test_they_outlive_new_settings_variables_and_layers(name, expected, a_later_release, caplog):
    assert_gives_its_old_output(expected)
    if not name.endswith("script"):
        with pytest.raises(weam_tf.InputError, match="novelty was 0 and is now 1"):
            train({"train": "pairs.tsv", "out": "run", "novelty": 1})
    assert_resumes_to_its_old_end(name, expected, caplog)


def rename_everywhere(folder, old, new):
    """As if the run and its model had been saved while the setting had another name."""
    for record in folder.rglob("run.json"):
        record.write_text(record.read_text().replace(f'"{old}"', f'"{new}"'))
    for path in folder.rglob("checkpoint.npz"):
        state = read_state(path)
        text = json.dumps(state["description"]).replace(f'"{old}"', f'"{new}"')
        write_state(path, {**state, "description": json.loads(text)})
    for path in folder.rglob("*.keras"):
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        members["config.json"] = members["config.json"].replace(
            f'"{old}"'.encode(), f'"{new}"'.encode()
        )
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)


@pytest.mark.parametrize("name", quick("format-2", of=["format-1", "format-2"]))
def test_they_outlive_a_retired_setting(name, expected, monkeypatch, caplog):
    rename_everywhere(Path("run"), "width", "breadth")
    with pytest.raises(weam_tf.InputError, match="breadth"):
        weam_tf.load("run")
    monkeypatch.setitem(RETIRED, "breadth", lambda value: {"width": value})
    assert_gives_its_old_output(expected)
    assert_resumes_to_its_old_end(name, expected, caplog)


def assert_same_answers(translator, wanted):
    texts, scores = zip(*saved_ensembles.answers(translator), strict=True)
    assert list(texts) == [text for text, _ in wanted]
    assert scores == pytest.approx([score for _, score in wanted], abs=1e-3)


@pytest.mark.parametrize(
    "name, file",
    [
        ("ensembles-2", "mixed.keras"),
        pytest.param("ensembles-2", "ours.keras", marks=pytest.mark.slow),
        pytest.param("ensembles-2", "own.keras", marks=pytest.mark.slow),
        ("ensembles-3", "ours.keras"),
    ],
)
def test_a_saved_ensemble_gives_its_old_output_and_is_saved_again(name, file, expected):
    weam_tf.load(file).save("again.keras")
    assert_same_answers(weam_tf.load("again.keras"), expected[file])


@pytest.mark.slow
@pytest.mark.parametrize("name", saved_ensembles.SETTINGS)
def test_a_stopped_ensemble_resumes_to_its_old_end(name, expected):
    assert_same_answers(saved_ensembles.train(name), expected["ours.keras"])
