"""The check of an ONNX export against its model."""

import tensorflow as tf

from tests.helpers import tiny_translator
from weam_tf.inference.export import onnx_check


def test_the_model_is_scored_without_tf32_and_the_setting_is_restored(tmp_path, monkeypatch):
    is_enabled, seen = tf.config.experimental.tensor_float_32_execution_enabled, []
    token_scores = onnx_check.token_scores

    def watched(*arguments):
        seen.append(is_enabled())
        return token_scores(*arguments)

    monkeypatch.setattr(onnx_check, "token_scores", watched)
    assert is_enabled()
    tiny_translator().export(tmp_path / "export", format="onnx")
    assert seen == [False] and is_enabled()
