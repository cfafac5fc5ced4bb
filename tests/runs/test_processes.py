"""Real processes: killed, resumed, and working together."""

import contextlib
import json
import os
import random
import re
import resource
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.helpers import ROOT, command, number_pairs, run, weam, write_pairs
from weam_tf.storage.state_file import read_state

pytestmark = pytest.mark.slow


def training(folder, out):
    return [
        *("train", "--train", *write_pairs(folder, number_pairs(400)), "--out", folder / out),
        *("--method", "m-weam", "--width", 16, "--layers", 1, "--epochs", 3, "--buckets", 1),
        *("--batch-tokens", 50, "--checkpoint-steps", 1, "--metric", "bleu"),
    ]


def position(folder):
    path = folder / "checkpoint.npz"
    state = read_state(path) if path.exists() else {"epoch": 0, "batch": 0}
    return state["epoch"], state["batch"]


def wait_for_progress(folder, process):
    before = position(folder)
    while position(folder) == before:
        assert process.poll() is None
        time.sleep(0.02)


def assert_same_end(first, second):
    states = [read_state(folder / "checkpoint.npz") for folder in (first, second)]
    assert states[0]["epoch"] == states[1]["epoch"] == 3
    assert states[0]["variables"].keys() == states[1]["variables"].keys()
    for name, value in states[0]["variables"].items():
        np.testing.assert_array_equal(value, states[1]["variables"][name], name)


def test_sigkill_at_random_moments_changes_nothing(tmp_path):
    weam(*training(tmp_path, "whole"))
    arguments, rng = training(tmp_path, "killed"), random.Random(0)
    for attempt in range(4):
        with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL) as process:
            wait_for_progress(tmp_path / "killed", process)
            if attempt == 0:
                process.send_signal(signal.SIGSTOP)  # so that it cannot finish in the meantime
                assert "Another process" in weam(*arguments, status=2).stderr
            # With a checkpoint at every step, much of the time goes to writing one.
            time.sleep(rng.uniform(0, 0.6))
            process.kill()
    assert "Resuming" in weam(*arguments).stderr
    assert_same_end(tmp_path / "whole", tmp_path / "killed")


def test_input_past_the_limits_fits_under_a_memory_cap(tmp_path):
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)}
    arguments = [*training(tmp_path, "run"), "--no-xla", "--epochs", 1, "--batch-tokens", 1000]
    arguments += ["--valid", *write_pairs(tmp_path, number_pairs(5), "valid")]
    endless = "eins " * 40_000_000 + "\n"
    for path in arguments[2:4]:
        path.write_text(endless + path.read_text("utf-8"), "utf-8")
    log = weam(*arguments, **capped).stderr
    assert "line 1: cut to 1,000,000" in log and "1 over 200 tokens" in log
    done = weam("generate", tmp_path / "run", stdin=f"eins\n{endless}zwei\n".encode(), **capped)
    assert done.stdout.count("\n") == 3 and "Line 2 was cut" in done.stderr

    for path in arguments[2:4]:
        path.write_text("".join(f"w{i}\n" for i in range(1_000_000)))
    error = weam(
        *arguments, "--out", tmp_path / "other", "--tokenizer", "word", status=2, **capped
    ).stderr
    assert "over the limit of 300,000" in error


def test_two_devices_make_one_devices_update():
    assert run([sys.executable, "-m", "tests.runs.two_devices"], cwd=ROOT).stdout == "equal\n"


@contextlib.contextmanager
def two_workers(*arguments):
    with socket.socket() as first, socket.socket() as second:
        for listener in (first, second):
            listener.bind(("127.0.0.1", 0))
        addresses = [f"127.0.0.1:{listener.getsockname()[1]}" for listener in (first, second)]
    with contextlib.ExitStack() as stack:
        workers = []
        for index, own in enumerate(arguments):
            config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}
            env = {**os.environ, "TF_CONFIG": json.dumps(config), "no_proxy": "127.0.0.1"}
            worker = subprocess.Popen(command(*own), env=env, stderr=subprocess.PIPE, text=True)
            workers.append(stack.enter_context(worker))
            stack.callback(worker.kill)
        yield workers


def finish(workers):
    logs = [worker.communicate(timeout=400)[1] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0], logs
    return logs


def test_two_workers_share_the_data_and_resume_after_one_is_killed(tmp_path):
    with two_workers(training(tmp_path, "whole"), training(tmp_path, "other")) as workers:
        logs = finish(workers)
    assert "CPU x 2 in float32 with XLA off" in logs[0]
    first, second = (re.findall(r"scored (\S+) bleu on validation", log) for log in logs)
    assert len(first) == 1 and first == second
    assert (tmp_path / "whole/model.keras").exists() and not (tmp_path / "other").exists()

    arguments = training(tmp_path, "killed")
    with two_workers(arguments, arguments) as (chief, other):
        wait_for_progress(tmp_path / "killed", chief)
        time.sleep(0.5)
        other.kill()
        error = chief.communicate(timeout=200)[1]
    assert chief.returncode == 1 and "worker" in error.splitlines()[-1] and "Traceback" not in error
    with two_workers(arguments, arguments) as workers:
        assert all("Resuming" in log for log in finish(workers))
    assert_same_end(tmp_path / "whole", tmp_path / "killed")
