"""Timing processes in turns, so that a noisy machine slows them all alike.

Each contender has a process of its own, which keeps thread pools and peak memory apart. Only the
standard library is used here, because the peers' environments import it too.
"""

import contextlib
import dataclasses
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

MARK = "@turn "
_started = time.perf_counter()


def end_turn(units: float, **facts: Any) -> None:
    """In a contender: report the work done since the last call, and wait for the next turn."""
    global _started
    seconds = time.perf_counter() - _started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    report = {"units": float(units), "seconds": seconds, "gigabytes": gigabytes, **facts}
    print(f"\n{MARK}{json.dumps(report)}", file=sys.__stdout__, flush=True)
    if not sys.stdin.readline():
        sys.exit()
    _started = time.perf_counter()


def take_turns(work: Callable[[], float], **facts: Any) -> None:
    while True:
        end_turn(work(), **facts)


@dataclasses.dataclass
class Timing:
    warm_up: dict[str, Any]
    turns: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    @property
    def rates(self) -> list[float]:
        return [turn["units"] / turn["seconds"] for turn in self.turns]

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)

    @property
    def gigabytes(self) -> float:
        return self.turns[-1]["gigabytes"]

    def against(self, other: "Timing") -> str:
        """The median ratio of rates within a round, and its quartiles."""
        ratios = [ours / theirs for ours, theirs in zip(self.rates, other.rates, strict=True)]
        low, middle, high = statistics.quantiles(ratios, method="inclusive")
        return f"{middle:.2f} ({low:.2f} to {high:.2f})"


def contender(module: str, *arguments: Any, python: Any = sys.executable) -> list[str]:
    return [str(python), "-m", f"benchmarks.contenders.{module}", *map(str, arguments)]


def with_library(folder: str, command: list[str]) -> list[str]:
    """The same contender, importing the `weam_tf` that lies in `folder`."""
    return ["env", f"PYTHONPATH={folder}:.", "PYTHONSAFEPATH=1", *command]


def race(commands: Sequence[list[str]], rounds: int) -> list[Timing]:
    """Start the contenders one by one, then give each a turn in each round."""
    with contextlib.ExitStack() as stack:
        turns = [stack.enter_context(running(command)) for command in commands]
        timings = [Timing(next(each)) for each in turns]
        for _ in range(rounds):
            for timing, each in zip(timings, turns, strict=True):
                timing.turns.append(next(each))
    return timings


@contextlib.contextmanager
def running(command: list[str]) -> Iterator[Iterator[dict[str, Any]]]:
    """A contender's reports. It works only while the next one is awaited."""
    with tempfile.TemporaryFile("w+") as errors, contextlib.ExitStack() as stack:

        def turns() -> Iterator[dict[str, Any]]:
            pipe = subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdin and process.stdout
            for line in process.stdout:
                if line.startswith(MARK):
                    yield json.loads(line.removeprefix(MARK))
                    time.sleep(0.05)  # lets the threads of the contender before stop spinning
                    print(file=process.stdin, flush=True)
            errors.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")

        yield turns()
