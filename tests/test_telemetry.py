"""No dependency reports usage unless the user's environment asks it to."""

import os
import subprocess
import sys

import pytest

from tests.helpers import EXPORT

SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
# Prints the switch as ONNX Runtime would find it, and exits before the library is loaded.
AT_IMPORT = """
import os, sys

def report(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(report)
"""
LOAD = f"import weam_tf; model = weam_tf.load({str(EXPORT)!r})"


def output_of(program, **variables):
    environment = {name: x for name, x in os.environ.items() if name not in SWITCHES} | variables
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=environment, text=True).strip()


@pytest.mark.parametrize(
    "program",
    [
        LOAD,
        f"from weam_tf.cli.main import main; main(['serve', {str(EXPORT)!r}, '--port', '0'])",
        pytest.param("import weam_tf.inference.export.onnx_folder", marks=pytest.mark.slow),
    ],
    ids=["load", "serve", "export"],
)
def test_onnx_runtime_is_switched_off_before_it_is_imported(program):
    assert output_of(AT_IMPORT + program) == "1"


def test_the_users_own_setting_is_kept():
    assert output_of(AT_IMPORT + LOAD, ORT_DISABLE_TELEMETRY="0") == "0"


def test_answering_stores_no_device_id(tmp_path):
    folders = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert output_of(f"{LOAD}; print(len(model.generate(['cab'])))", **folders) == "1"
    assert not list(tmp_path.iterdir())


def test_the_hugging_face_client_is_switched_off():
    program = "import weam_tf, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    assert output_of(program) == "True"
