import os
import shutil

import numpy as np
import pytest

import weam_tf
from tests.helpers import number_pairs, weam, write_pairs
from tests.runs.test_choosing import sounds, spelled
from weam_tf.base import compiler

# A stored program in protobuf's encoding, whose second field needs two bytes for its length.
PROGRAM = b"\x0a\x03key" + b"\x12\x80\x01" + bytes(128) + b"\x1a\x04code"

pytestmark = pytest.mark.skipif(
    bool(shutil.which("nvidia-smi")) or not compiler.PROCESSOR.exists(), reason="it has no cache"
)


def cache_under(root, monkeypatch, **variables):
    monkeypatch.setattr(os, "environ", {"WEAM_CACHE": str(root), **variables})
    monkeypatch.setattr(compiler, "MIN_FREE_BYTES", 0)
    compiler.compile_sooner()
    return os.environ.get("TF_XLA_FLAGS")


def test_the_cache_is_kept_apart_private_and_small(tmp_path, monkeypatch):
    assert cache_under("", monkeypatch) is None
    flag = cache_under(tmp_path, monkeypatch)
    (folder,) = tmp_path.glob("xla/*")
    assert str(folder) in flag != cache_under(tmp_path, monkeypatch, XLA_FLAGS="--other")
    for age, name in enumerate("abc"):
        (folder / f"{name}.pb").write_bytes(PROGRAM)
        os.utime(folder / f"{name}.pb", (0, 100 - age))
    monkeypatch.setattr(compiler, "MAX_CACHE_BYTES", 2.5 * len(PROGRAM))
    cache_under(tmp_path, monkeypatch)
    assert sorted(file.stem for file in folder.iterdir()) == ["a", "b"]
    folder.chmod(0o777)
    assert cache_under(tmp_path, monkeypatch) is None
    assert cache_under(folder / "a.pb", monkeypatch) is None


def test_a_program_that_is_cut_short_anywhere_is_removed(tmp_path, monkeypatch):
    cache_under(tmp_path, monkeypatch)
    (folder,) = tmp_path.glob("xla/*")
    for size in range(len(PROGRAM) + 1):
        (folder / f"{size}.pb").write_bytes(PROGRAM[:size])
    (folder / "zeros.pb").write_bytes(bytes(len(PROGRAM)))
    (folder / "ones.pb").write_bytes(b"\x0a" + b"\xff" * 20)
    assert cache_under(tmp_path, monkeypatch)
    assert [file.read_bytes() for file in folder.iterdir()] == [PROGRAM]


def programs_in(cache):
    return {file: file.stat().st_mtime_ns for file in cache.glob("xla/*/*.pb")}


@pytest.mark.slow
@pytest.mark.parametrize("network", ["--lstm-members --ensemble 4", "--network lstm --ensemble 2"])
def test_a_resumed_ensemble_compiles_only_a_program_that_was_cut_short(network, tmp_path):
    files, run = write_pairs(tmp_path, spelled(sounds, 100)), tmp_path / "run"
    flags = ["train", "--train", *files, "--out", run, *network.split()]
    flags += ["--width", 6, "--layers", 1, "--epochs", 3, "--buckets", 1]
    weam(*flags, env={"WEAM_CACHE": tmp_path})
    before = programs_in(tmp_path)
    damaged = min(before, key=lambda file: file.stat().st_size)
    os.truncate(damaged, damaged.stat().st_size // 2)
    for member in run.glob("member-*"):  # as if it had been killed before its first checkpoint
        shutil.rmtree(member)
    (run / "model.keras").unlink()

    weam(*flags, env={"WEAM_CACHE": tmp_path})
    after = programs_in(tmp_path)
    assert after.pop(damaged) > before.pop(damaged)
    assert before and after == before


@pytest.mark.slow
def test_a_second_run_compiles_nothing_and_ends_the_same(tmp_path):
    files, cache = write_pairs(tmp_path, number_pairs(100)), tmp_path / "a cache"
    programs = []
    for name in ("first", "second"):
        tiny = ["--width", 8, "--layers", 1, "--epochs", 1, "--buckets", 1, "--network", "lstm"]
        weam("train", "--train", *files, "--out", tmp_path / name, *tiny, env={"WEAM_CACHE": cache})
        programs.append(programs_in(cache))
    assert programs[0] and programs[0] == programs[1]
    first, second = (
        weam_tf.load(tmp_path / name).model.get_weights() for name in ("first", "second")
    )
    assert all(map(np.array_equal, first, second))
