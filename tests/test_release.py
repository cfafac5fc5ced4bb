"""The last release's names and flags still work, and each method trains as it did."""

import itertools
import json
import re
import subprocess

import pytest

from tests import short_runs
from tests.helpers import ROOT, quick
from tests.test_public_interface import interface

COMMIT = "cc44c8c"


@pytest.fixture(scope="module")
def released_interface():
    command = ["git", "show", f"{COMMIT}:tests/fixtures/public-interface.txt"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"this is not a git checkout with commit {COMMIT}")
    return done.stdout.splitlines()


@pytest.mark.parametrize("method", quick("m-weam", of=short_runs.METHODS))
def test_a_seeded_short_run_gives_its_losses(method):
    recorded = json.loads((ROOT / "tests/fixtures/losses.json").read_text())
    assert short_runs.losses(method) == pytest.approx(recorded[method], abs=1e-4)


def test_the_interface_has_only_grown(released_interface):
    def parsed(lines):
        commands = {
            " ".join(line.split()[:2]): line.split()[2:]
            for line in lines
            if line.startswith("weam ")
        }
        calls = (re.fullmatch(r"([\w.]+)(?:\((.*)\))?", line) for line in lines)
        return commands, {call[1]: (call[2] or "").split(", ") for call in calls if call}

    def positional(arguments):
        return list(itertools.takewhile(lambda a: a and a[0] != "*", arguments))

    old_commands, old = parsed(released_interface)
    commands, now = parsed(list(interface()))
    assert len(old_commands) == 9 and len(old) > 76
    for name, flags in old_commands.items():
        assert set(flags) <= set(commands[name]), name
    for name, arguments in old.items():
        assert set(arguments) - {"", "*"} <= set(now[name]), name
        assert positional(now[name])[: len(positional(arguments))] == positional(arguments), name
        assert all("=" in new or new[0] == "*" for new in set(now[name]) - set(arguments)), name
