"""A loaded export depends on nothing outside its process, and can be sent to other processes."""

import os
import pickle
import shutil
import sys

import numpy as np
import pytest

import weam_tf
from tests.helpers import EXPORT, run, tiny_translator
from weam_tf.answering.onnx.graph import MIN_BYTES_FOR_THREADS

WORDS = ["cab", "box", "abcxeo", "oboe"]


def overwrite_in_place(folder):
    for file in folder.iterdir():
        with file.open("r+b") as stream:
            stream.write(np.random.default_rng(0).bytes(file.stat().st_size))


def truncate(folder):
    for file in folder.iterdir():
        file.write_bytes(b"")


@pytest.mark.parametrize(
    "change", [overwrite_in_place, truncate, shutil.rmtree, lambda folder: os.chdir(folder)]
)
def test_answers_survive_a_change_to_the_folder(change, tmp_path, monkeypatch):
    expected = weam_tf.load(EXPORT).search(WORDS, n_best=2, attention=True)
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(EXPORT, tmp_path / "shipped")
    model = weam_tf.load("shipped")
    change(folder)
    for each in (model, pickle.loads(pickle.dumps(model))):
        found = each.search(WORDS, n_best=2, attention=True)
        assert found == expected
        np.testing.assert_array_equal(found[0][0].attention, expected[0][0].attention)


@pytest.fixture(scope="module")
def threaded_export(tmp_path_factory):
    folder = tiny_translator(width=256).export(tmp_path_factory.mktemp("wide"), format="onnx")
    assert (folder / "weights.bin").stat().st_size > MIN_BYTES_FOR_THREADS
    return folder


PROGRAM = """
import multiprocessing, os, signal, sys
import weam_tf, weam_tf.answering.onnx.graph

weam_tf.answering.onnx.graph.cores = lambda: 4  # so that the sessions have threads on any machine
model = weam_tf.load(sys.argv[1])
batches = [["eins zwei"], ["drei", "vier eins"], ["zwei zwei drei"]]
expected = [model.generate(batch) for batch in batches]

for method in ("fork", "spawn"):
    with multiprocessing.get_context(method).Pool(2) as pool:
        print(method, pool.map(model.generate, batches) == expected, flush=True)

for child in ("idle", "answering", "deleting"):
    if (pid := os.fork()) == 0:
        signal.alarm(60)  # a child that hangs must not outlive the test
        if child == "answering":
            assert [model.generate(batch) for batch in batches] == expected
        if child == "deleting":
            del model
        sys.exit(0)
    print(child, os.waitpid(pid, 0)[1] == 0, flush=True)
print("parent", model.generate(batches[0]) == expected[0])
"""


def test_pools_and_forked_children_answer_and_exit(threaded_export):
    lines = run([sys.executable, "-c", PROGRAM, threaded_export], timeout=300).stdout.splitlines()
    cases = ["fork", "spawn", "idle", "answering", "deleting", "parent"]
    assert lines == [f"{case} True" for case in cases]
