import os

import pytest

from weam_tf.base import limits


@pytest.fixture
def groups(tmp_path, monkeypatch):
    def lay_out(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(limits, "GROUPS", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "membership")
    return lay_out


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": 5000}),
        ("0::/job/step", {"job/memory.max": 5000, "job/step/memory.max": "max"}),
        ("3:cpu,cpuacct:/\n2:memory:/job", {"memory/job/memory.limit_in_bytes": 5000}),
        ("2:memory:/docker/not-mounted-here", {"memory/memory.limit_in_bytes": 5000}),
    ],
)
def test_a_control_groups_memory_is_seen(groups, membership, files):
    groups(membership, files)
    assert limits.memory_bytes() == 5000


def test_the_cores_are_those_that_the_process_may_use(groups, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3, 4, 5, 6})
    groups("0::/job", {"job/cpu.max": "max 100000"})
    assert limits.cores() == 4
    groups("0::/job", {"cpu.max": "150000 100000"})
    assert limits.cores() == 2
