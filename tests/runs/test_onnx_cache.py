"""A finished run answers from its ONNX copy, which is never stale and never needed."""

import shutil
import sys

import pytest

import weam_tf
from tests.helpers import number_pairs, run, tiny_translator, write_pairs
from weam_tf.cli.main import main
from weam_tf.inference.onnx_cache import CACHE, read_cache, write_cache

TINY = {"width": 8, "layers": 1, "start": "vae", "epochs": 1, "xla": False, "verbose": 0}
PAIRS = number_pairs(8, seed=1)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("weam_tf.runs.run.write_cache", write_cache)
        model = weam_tf.train(number_pairs(60), out=folder, **TINY)
    assert isinstance(model, weam_tf.TextModel)
    return folder, model


@pytest.fixture
def scored(tmp_path, capsys):
    """A function that gives what `weam score` prints for a run."""
    files = list(map(str, write_pairs(tmp_path, PAIRS)))

    def score(folder):
        assert main(["score", str(folder), *files]) == 0
        return pytest.approx(list(map(float, capsys.readouterr().out.split())), abs=1e-3)

    return score


def scores_of(model):
    return [each.log_probability for each in model.score(PAIRS.sources, PAIRS.targets)]


def test_the_commands_answer_from_a_run_without_tensorflow(finished, tmp_path):
    folder, model = finished
    files = list(map(str, write_pairs(tmp_path, PAIRS)))
    commands = [["generate", str(folder)], ["evaluate", str(folder), "--test", *files]]
    script = "import sys; sys.modules['tensorflow'] = None; from weam_tf.cli.main import main"
    script += f"; sys.exit(any(map(main, {commands})))"
    printed = run([sys.executable, "-c", script], "\n".join(PAIRS.sources).encode()).stdout
    assert printed.splitlines()[: len(PAIRS)] == model.generate(PAIRS.sources)


def test_a_replaced_model_is_used_and_not_its_old_copy(finished, scored, tmp_path):
    folder, other = shutil.copytree(finished[0], tmp_path / "run"), tiny_translator()
    assert read_cache(folder) and scores_of(finished[1]) == scored(folder)
    other.save(folder / "model.keras")
    assert scores_of(other) == scored(folder) != scores_of(finished[1])
    (folder / "model.keras").unlink()
    assert main(["generate", str(folder)]) == 2


def test_a_damaged_copy_is_ignored(finished, scored, tmp_path):
    folder = shutil.copytree(finished[0], tmp_path / "run")
    (graph,) = folder.glob(f"{CACHE}/*/forward-step.onnx")
    graph.write_bytes(graph.read_bytes()[:-10])
    assert read_cache(folder) is None and scores_of(finished[1]) == scored(folder)


def test_an_option_that_onnx_lacks_is_answered_by_the_model(finished, tmp_path):
    files = list(map(str, write_pairs(tmp_path, PAIRS)))
    assert main(["evaluate", str(finished[0]), "--test", *files, "--sample-latent"]) == 0


def test_a_failed_conversion_only_warns(finished, tmp_path, monkeypatch, caplog):
    folder = shutil.copytree(finished[0], tmp_path / "run")
    next(folder.glob(f"{CACHE}/*/weights.bin")).unlink()
    monkeypatch.setattr("weam_tf.inference.export.onnx_folder.graphs_of", lambda *_: 1 / 0)
    write_cache(folder)
    assert "with TensorFlow" in caplog.text and not (folder / CACHE).exists()


@pytest.mark.parametrize("can_convert", [True, False])
def test_an_ensemble_is_converted_once_and_reports_its_own_score(
    can_convert, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("weam_tf.runs.run.write_cache", write_cache)
    if not can_convert:
        monkeypatch.setattr("weam_tf.inference.export.onnx_folder.graphs_of", lambda *_: 1 / 0)
    caplog.set_level("INFO", "weam_tf")
    model = weam_tf.train(number_pairs(60), PAIRS, out=tmp_path, ensemble=2, metric="chrf", **TINY)
    outputs = model.generate(PAIRS.sources, beam_size=1)
    score = weam_tf.evaluate(outputs, PAIRS.targets, ["chrf"])["chrf"]
    assert score > 0 and f"scored {score:.2f} chrf" in caplog.text
    assert caplog.text.count("Converting it") == 1 and bool(read_cache(tmp_path)) == can_convert
