import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import number_pairs, weam
from tests.inference.test_export import as_a_stranger, assert_stock_serving_can_run, nodes
from weam_tf.inference import text_model

PAIRS = number_pairs(20)
SOURCES, TARGETS = list(PAIRS.sources), list(PAIRS.targets)


def log_probabilities(translator):
    return np.array([score.log_probability for score in translator.score(SOURCES, TARGETS)])


@pytest.mark.parametrize("members", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_fast_outputs_are_the_exact_ones_and_scores_are_only_near(saved, monkeypatch, members):
    monkeypatch.setattr(text_model, "has_bfloat16", lambda: True)
    exact, fast = (weam_tf.load(*[saved] * members, fast=fast) for fast in (False, True))
    assert fast.generate(SOURCES) == exact.generate(SOURCES)
    assert 1e-5 < np.abs(log_probabilities(fast) - log_probabilities(exact)).max() < 0.1


def test_a_fast_model_saves_its_exact_weights(saved, trained, monkeypatch, tmp_path):
    monkeypatch.setattr(text_model, "has_bfloat16", lambda: True)
    weam_tf.load(saved, fast=True).save(tmp_path / "again.keras")
    again = weam_tf.load(tmp_path / "again.keras").model
    assert again.compute_dtype == "float32"
    np.testing.assert_equal(again.network.get_weights(), trained.model.network.get_weights())


def test_a_machine_without_bfloat16_says_so_and_stays_exact(saved, monkeypatch, caplog):
    monkeypatch.setattr(text_model, "has_bfloat16", lambda: False)
    assert weam_tf.load(saved, fast=True).model.compute_dtype == "float32"
    assert "needs bfloat16" in caplog.text


@pytest.mark.slow
def test_the_commands_take_the_flag(saved, trained, tmp_path, monkeypatch):
    expected = trained.generate(SOURCES)
    written = weam("generate", saved, "--fast", stdin="\n".join(SOURCES).encode())
    assert written.stdout.splitlines() == expected

    weam("export", saved, tmp_path, "--fast")
    assert_stock_serving_can_run(tmp_path / "1")
    products = [node for node in nodes(tmp_path / "1")[0] if node.op == "MatMul"]
    assert {node.attr["T"].type for node in products} == {tf.bfloat16.as_datatype_enum}
    # oneDNN fuses other operations under each of TensorFlow's loaders, which moves a bfloat16 by
    # its last bit. Without it they must agree as closely as in float32.
    for one_dnn, atol in {"0": 1e-4, "1": 2**-7}.items():
        monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", one_dnn)
        answers = as_a_stranger(tmp_path / "1", {"serving_default": {"text": SOURCES}}, atol=atol)
        assert answers["serving_default"]["text"] == expected
