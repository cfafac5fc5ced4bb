"""The members of an ensemble that train side by side."""

import csv
import os
import shutil
import signal

import pytest
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import tiny_translator
from tests.runs.test_choosing import sounds, spelled
from weam_tf.callbacks.logs import CSVLog
from weam_tf.networks.direction import is_backward
from weam_tf.networks.lstm.two_way import TwoWayLSTM
from weam_tf.networks.transducer.network import Transducer
from weam_tf.runs.inputs.start import starting_point
from weam_tf.runs.summary import summary
from weam_tf.storage.model_file import TRAINING_DATA

PAIRS, VALID = spelled(sounds, 70).split(10)
TINY = {"width": 6, "batch_tokens": 100, "buckets": 1, "xla": False, "epochs": 2, "ensemble": 3}
TINY["lstm_members"] = False


def train(out, cores=2, **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("weam_tf.runs.fitting.scheduler.cores", lambda: cores)
        return weam_tf.train(PAIRS, VALID, out=out, verbose=0, **{**TINY, **settings})


def assert_alike(ours, theirs):
    for a, b in zip(ours.get_weights(), theirs.get_weights(), strict=True):
        assert_allclose(a, b, atol=1e-5)


def last_row(folder, name):
    return float(list(csv.DictReader((folder / "log.csv").read_text().splitlines()))[-1][name])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("members")
    return folder, train(folder)


def test_words_in_order_get_members_of_both_directions_and_one_log(run):
    folder, pool = run
    assert (len(pool.model.network.members), len(pool.model.network.backward.members)) == (2, 1)
    losses = [last_row(folder / f"member-{number}", "val_loss") for number in (1, 2, 3)]
    assert len(set(losses)) == 3 and last_row(folder, "val_loss") == pytest.approx(sum(losses) / 3)


@pytest.mark.parametrize("lost", [["member-2"], ["member-2", "member-3"]])
def test_an_unfinished_run_answers_with_its_members_and_says_so(run, lost, tmp_path, caplog):
    folder = shutil.copytree(run[0], tmp_path / "run", ignore=shutil.ignore_patterns(*lost))
    (folder / "model.keras").unlink()
    count, network = 3 - len(lost), weam_tf.load(folder).model.network
    assert len(getattr(network, "members", [network])) == count
    assert f"{count} of 3 members exist" in caplog.text
    facts = summary(folder)
    assert f"{count} of 3 members exist" in facts["Model"]
    assert facts["Training"].startswith(f"incomplete ({count} of 3 members: finished; ")


def test_a_finished_run_is_not_called_unfinished(run, caplog):
    weam_tf.load(run[0])
    assert not caplog.text and summary(run[0])["Training"].startswith("finished")


@pytest.mark.slow
def test_lstms_join_in_both_directions_and_resume_export_and_fine_tune(tmp_path, monkeypatch):
    def interrupt(self, batch, logs):
        if batch == 1 and self.path.parent.name == "member-3":
            monkeypatch.undo()
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(CSVLog, "on_train_batch_end", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "stopped", ensemble=4, lstm_members=True)
    pool = train(tmp_path / "run", cores=1, ensemble=4, lstm_members=True)
    for way in (pool.model.network, pool.model.network.backward):
        assert list(map(type, way.members)) == [Transducer, TwoWayLSTM]
    assert is_backward(pool.model.network.backward.members[1])
    assert_alike(train(tmp_path / "stopped", ensemble=None, lstm_members=None).model, pool.model)

    export = weam_tf.load(pool.export(tmp_path / "export", format="onnx"))
    assert export.generate(VALID.sources) == pool.generate(VALID.sources)
    tuning = {"init_from": tmp_path / "run", "learning_rate": 1e-9, "steps": 1}
    tuned = train(tmp_path / "tuned", **tuning, ensemble=None, epochs=None, lstm_members=None)
    assert_alike(tuned.model, pool.model)


def test_an_ensemble_of_lstms_hands_on_its_members_and_its_method(tmp_path):
    files = [tmp_path / f"member-{number}/model.keras" for number in (1, 2)]
    for file in files:
        file.parent.mkdir()
        tiny_translator(method="m-weam-tuned", seed=files.index(file)).save(file)
    weam_tf.load(*files).save(tmp_path / "model.keras")
    parent = starting_point({"init_from": str(tmp_path)}, {TRAINING_DATA: []})
    assert parent.inherited_settings({}, automatic=True)["method"] == "m-weam-tuned"
    second = weam_tf.load(files[1])
    settings = {**second.model.network.get_config(), "precision": "float32"}
    model = parent.model(parent.family, settings, parent.tokenizers(), second.model.method, 1)
    assert_alike(model, second.model)
    assert type(model) is weam_tf.Seq2Seq


@pytest.mark.slow
def test_members_are_the_same_however_many_train_at_once(run, tmp_path):
    assert_alike(train(tmp_path, cores=1).model, run[1].model)
    for member in ("member-1", "member-2", "member-3"):
        for name in ("loss", "val_loss"):
            wanted = last_row(run[0] / member, name)
            assert last_row(tmp_path / member, name) == pytest.approx(wanted, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [KeyboardInterrupt, OSError])
def test_a_signal_or_one_failure_stops_all_and_they_carry_on(run, tmp_path, monkeypatch, ending):
    def interfere(self, batch, logs):
        if batch == 1 and self.path.parent.name == "member-2":
            monkeypatch.undo()
            if ending is OSError:
                raise OSError("The disk is full.")
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(CSVLog, "on_train_batch_end", interfere)
    with pytest.raises(ending):
        train(tmp_path)
    assert not (tmp_path / "model.keras").exists()
    assert_alike(train(tmp_path).model, run[1].model)


@pytest.mark.slow
def test_fine_tuning_starts_each_member_from_its_own(run, tmp_path):
    folder, parent = run
    settings = {"init_from": folder, "learning_rate": 1e-9, "ensemble": None, "steps": 1}
    tuned = train(tmp_path, **settings, epochs=None, lstm_members=None)
    assert is_backward(tuned.model.network.backward)
    assert_alike(tuned.model, parent.model)
