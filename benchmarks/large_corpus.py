"""`weam train` on a corpus made large by repeating a real one."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import parts

PAIRS = (380_000, 3_800_000)


def corpus() -> parts.Rows:
    """From starting `weam train` at the paper's size to the end of its first step."""
    folder = parts.corpus("sentence-compression")
    yield ["Pairs", "Text, MB", "Token ids", "Step", "Seconds to the first step", "Peak GB"]
    for pairs in PAIRS:
        with tempfile.TemporaryDirectory() as scratch:
            files = [
                _repeat(folder / name, Path(scratch), pairs) for name in ("train.src", "train.tgt")
            ]
            megabytes = f"{sum(file.stat().st_size for file in files) / 1e6:.0f}"
            arguments = [
                *("--train", *files, "--valid", folder / "valid.src", folder / "valid.tgt"),
                *("--out", Path(scratch, "run"), "--shared-vocab", "--vocab-size", 30_000),
            ]
            for ids, step in [("made", "XLA"), ("cached", "XLA"), ("cached", "plain")]:
                for checkpoint in Path(scratch).glob("run/checkpoint.npz"):
                    checkpoint.unlink()
                flags = [] if step == "XLA" else ["--no-xla"]
                seconds, gigabytes = _first_step([*map(str, arguments), *flags], Path(scratch))
                yield [f"{pairs:,}", megabytes, ids, step, f"{seconds:.0f}", f"{gigabytes:.1f}"]


def _repeat(path: Path, folder: Path, count: int) -> Path:
    lines = path.read_bytes().splitlines(keepends=True)
    with (folder / path.name).open("wb") as file:
        file.writelines(lines[i % len(lines)] for i in range(count))
    return folder / path.name


def _first_step(arguments: list[str], scratch: Path) -> tuple[float, float]:
    """The first step has ended when its checkpoint begins to be written."""
    command = [sys.executable, "-m", "weam_tf", "train", *arguments, "--checkpoint-steps", "1"]
    command += ["--preset", "paper", "--method", "m-weam"]
    started = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    while not list(scratch.glob("run/*checkpoint.npz")):
        if process.poll() is not None:
            raise RuntimeError(f"{' '.join(command)} failed")
        time.sleep(0.05)
    seconds = time.perf_counter() - started
    process.kill()
    peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e9
    for partial in scratch.glob("run/.partial*"):
        partial.unlink()
    return seconds, peak
