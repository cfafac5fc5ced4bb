"""Files saved in each format must open for ever. Never regenerate a fixture; add a new one."""

import json
import shutil

import pytest

import weam_tf
from tests.helpers import ROOT
from weam_tf.training.run import train
from weam_tf.training.settings import Settings

FORMATS = sorted((ROOT / "tests/fixtures").glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda path: path.name)
def expected(request, tmp_path, monkeypatch):
    """Works in a copy of a run that was stopped in the middle of its last epoch."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))
    return json.loads((request.param / "expected.json").read_text("utf-8"))


def test_a_saved_model_gives_its_old_output(expected):
    found = weam_tf.load("run").search(expected["texts"], length_rule="prior")
    assert [each[0].text for each in found] == expected["outputs"]
    assert [each[0].score for each in found] == pytest.approx(expected["scores"], abs=1e-3)


def test_a_stopped_run_resumes_to_its_old_end(expected, tmp_path, caplog):
    record = json.loads((tmp_path / "copy/run/run.json").read_text("utf-8"))
    train(Settings.from_mapping(record["settings"]), verbose=0)
    assert "Resuming at epoch 2, after its step 3" in caplog.text
    score = weam_tf.load("run").score(expected["texts"][:1], ["one"])[0].log_probability
    assert score == pytest.approx(expected["score_at_the_end"], abs=1e-3)
