"""The plugin that replaces workers, on a small suite of its own."""

import collections
import sys

import pytest

from tests.helpers import ROOT, run

SUITE = """
import os
import pytest

def record(event):
    with open("events", "a") as file:
        print(os.getpid(), event, file=file)

@pytest.fixture(scope="session", autouse=True)
def resource():
    yield
    record("teardown")

@pytest.mark.parametrize("number", range(8))
def test(number):
    record(number)
    assert number != 5
"""


@pytest.mark.parametrize(("megabytes", "workers"), [(1, 8), (1_000_000, 2)])
def test_every_test_runs_once_and_a_failure_is_reported(megabytes, workers, tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    flags = f"-p tests.recycling -n 2 --dist worksteal --worker-memory {megabytes}".split()
    env = {"PYTHONPATH": str(ROOT)}
    done = run([sys.executable, "-m", "pytest", *flags], status=1, cwd=tmp_path, env=env)
    assert "1 failed, 7 passed" in done.stdout

    events = collections.defaultdict(list)
    for process, event in map(str.split, (tmp_path / "events").read_text().splitlines()):
        events[process].append(event)
    assert len(events) == workers
    assert [each.pop() for each in events.values()] == ["teardown"] * workers
    assert sorted(int(number) for each in events.values() for number in each) == list(range(8))
