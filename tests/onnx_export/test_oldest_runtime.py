"""The lowest ONNX Runtime that we allow gives the answers of the one that the tests run with."""

import json
import re
import shutil
import sys

import numpy as np
import pytest

from tests.helpers import EXPORT, ROOT, run, tiny_translator
from tests.onnx_export.test_answers import translator_of
from tests.onnx_export.test_folder import point_a_constant_at_a_file

OLDEST = ROOT / ".peers/oldest-onnx/bin/python"
needs_oldest = pytest.mark.skipif(not OLDEST.exists(), reason="make test-all installs it")
PROGRAM = """
import json, sys, weam_tf, onnxruntime

model, texts = weam_tf.load(sys.argv[1]), ["cab", "a b", "eins zwei drei", "e ab cd"]
found = model.search(texts, max_length=6, attention=model.attends, warn=False)
outputs = [each[0].text for each in found]
numbers = [each[0].log_probability for each in found]
numbers += [each.log_probability for each in model.score(texts, outputs, warn=False)]
print(json.dumps([onnxruntime.__version__, outputs, numbers]))
"""


def lowest_version(file):
    return re.search(r"onnxruntime>=([\d.]+)", (ROOT / file).read_text())[1]


def test_both_installs_have_the_same_bound():
    assert lowest_version("setup.cfg") == lowest_version("lite/pyproject.toml")


@pytest.mark.slow
@needs_oldest
@pytest.mark.parametrize("name", ["fixture", "quantized", "pool", "lstm", "t5", "bart"])
def test_the_oldest_onnx_runtime_answers_alike(name, tmp_path):
    if name == "fixture":
        export = EXPORT
    elif name == "quantized":
        export = tiny_translator(width=128).export(tmp_path, format="onnx", quantize=True)
        assert b"MatMulIntegerToFloat" in (export / "forward-step.onnx").read_bytes()
    else:
        export = translator_of(name).export(tmp_path, format="onnx")
    (version, outputs, numbers), (_, expected_outputs, expected_numbers) = (
        json.loads(run([python, "-c", PROGRAM, export], cwd=ROOT).stdout)
        for python in (OLDEST, sys.executable)
    )
    assert version == lowest_version("setup.cfg") and outputs == expected_outputs
    np.testing.assert_allclose(numbers, expected_numbers, atol=1e-3)


@pytest.mark.slow
@needs_oldest
def test_the_oldest_onnx_runtime_reads_nothing_from_the_working_directory(tmp_path):
    """Earlier releases do, which sets the bound."""
    point_a_constant_at_a_file(export := shutil.copytree(EXPORT, tmp_path / "export"))
    shutil.copy(export / "weights.bin", tmp_path)
    program = [OLDEST, "-c", PROGRAM, export]
    assert "cannot load" in run(program, status=1, cwd=tmp_path, env={"PYTHONPATH": ROOT}).stderr
