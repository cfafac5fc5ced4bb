import os
import shutil

import numpy as np
import pytest

import weam_tf
from tests.helpers import number_pairs, weam, write_pairs
from weam_tf.base import compiler

pytestmark = pytest.mark.skipif(
    bool(shutil.which("nvidia-smi")) or not compiler.PROCESSOR.exists(), reason="it has no cache"
)


def cache_under(root, monkeypatch, **variables):
    monkeypatch.setattr(os, "environ", {"WEAM_CACHE": str(root), **variables})
    monkeypatch.setattr(compiler, "LEAST_FREE_BYTES", 0)
    compiler.compile_sooner()
    return os.environ.get("TF_XLA_FLAGS")


def test_the_cache_is_kept_apart_private_and_small(tmp_path, monkeypatch):
    assert cache_under("", monkeypatch) is None
    flag = cache_under(tmp_path, monkeypatch)
    (folder,) = tmp_path.glob("xla/*")
    assert str(folder) in flag != cache_under(tmp_path, monkeypatch, XLA_FLAGS="--other")
    for age, name in enumerate("abc"):
        (folder / f"{name}.pb").write_bytes(bytes(10))
        os.utime(folder / f"{name}.pb", (0, 100 - age))
    monkeypatch.setattr(compiler, "MOST_BYTES", 25)
    cache_under(tmp_path, monkeypatch)
    assert sorted(file.stem for file in folder.iterdir()) == ["a", "b"]
    folder.chmod(0o777)
    assert cache_under(tmp_path, monkeypatch) is None
    assert cache_under(folder / "a.pb", monkeypatch) is None


@pytest.mark.slow
def test_a_second_run_compiles_nothing_and_ends_the_same(tmp_path):
    files, cache = write_pairs(tmp_path, number_pairs(100)), tmp_path / "a cache"
    programs = []
    for name in ("first", "second"):
        tiny = ["--width", 8, "--layers", 1, "--epochs", 1, "--buckets", 1, "--network", "lstm"]
        weam("train", "--train", *files, "--out", tmp_path / name, *tiny, env={"WEAM_CACHE": cache})
        programs.append({file: file.stat().st_mtime_ns for file in cache.glob("xla/*/*.pb")})
    assert programs[0] and programs[0] == programs[1]
    first, second = (
        weam_tf.load(tmp_path / name).model.get_weights() for name in ("first", "second")
    )
    assert all(map(np.array_equal, first, second))
