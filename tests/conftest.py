import logging
import os
import tempfile

import pytest

import weam_tf
from tests.helpers import number_pairs, tiny_translator
from weam_tf.base.compiler import FAST_COMPILE_FLAGS
from weam_tf.base.memory import collect_less_often

pytest_plugins = ["tests.recycling"]

collect_less_often()
os.environ.setdefault("XLA_FLAGS", FAST_COMPILE_FLAGS)
# Not in the user's own cache.
CACHE = tempfile.TemporaryDirectory()
os.environ["WEAM_CACHE"] = CACHE.name

# Scripts that tests run in processes of their own.
collect_ignore = [
    "inference/stranger.py",
    "pretrained/by_transformers.py",
    "runs/two_devices.py",
    "torch_agreement.py",
    "layers/portable.py",
]


@pytest.fixture(scope="session")
def trained():
    """A translator that has learned `number_pairs`. Tests must not change it."""
    pairs = number_pairs(1000)
    translator = tiny_translator(pairs=pairs, width=32, dropout=0.0, start="bridge")
    batches = weam_tf.data.batches(
        pairs, translator.source, translator.target, batch_tokens=200, buckets=1
    )
    translator.model.compile(weam_tf.adam(len(batches) * 20, 1e-2), jit_compile=False)
    translator.model.fit(batches, epochs=20, verbose=0)
    translator.count_lengths(pairs)
    return translator


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "model.keras"
    trained.save(path)
    return path


@pytest.fixture(autouse=True)
def _library_logs_reach_caplog():
    """The command line takes the library's logger over, and some tests call it in this process."""
    log = logging.getLogger("weam_tf")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.INFO)


@pytest.fixture(autouse=True, scope="session")
def _no_onnx_copies():
    """Converting takes longer than a tiny run does. Runs in other processes still convert."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("weam_tf.runs.run.write_cache", lambda run: None)
        yield
