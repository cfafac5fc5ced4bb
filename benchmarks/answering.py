"""Answering from the default model of 800 Italian words, beside TensorFlow and Phonetisaurus."""

import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import clients
from benchmarks.parts import PEERS, Rows, Unavailable, corpus
from benchmarks.turns import contender, race

WEAM = [sys.executable, "-m", "weam_tf"]
PHONETISAURUS = PEERS / "words/bin/phonetisaurus"
ROUNDS, BULK_ROUNDS, BULK = 5, 3, 40_000


def weam(*arguments: object) -> None:
    subprocess.run([*WEAM, *map(str, arguments)], check=True, capture_output=True)


@contextlib.contextmanager
def models() -> Iterator[Path]:
    """A folder of exports and inputs. RUN names a run on those words, if there is one already."""
    if not PHONETISAURUS.exists():
        raise Unavailable("run make .peers/words/installed")
    train, valid = (corpus(f"g2p-2021/low/ita_{split}.tsv") for split in ("train", "dev"))
    with tempfile.TemporaryDirectory() as scratch:
        run = (folder := Path(scratch)) / "run"
        if "RUN" in os.environ:
            run.symlink_to(Path(os.environ["RUN"]).resolve())
        else:
            weam("train", "--train", train, "--valid", valid, "--out", run)
        weam("export", run, folder / "default", "--format", "onnx")
        weam("export", run / "member-1", folder / "member", "--format", "onnx")
        theirs = ["train", "--casing", "ignore", "--model", folder / "model.fst", train]
        subprocess.run([PHONETISAURUS, *theirs], check=True, capture_output=True)  # type: ignore[list-item]
        words = [line.split("\t")[0] for line in train.read_text("utf-8").splitlines()]
        spliced = (a[: len(a) // 2] + b[len(b) // 2 :] for a, b in itertools.product(words, words))
        many = list(dict.fromkeys(spliced))
        many = many[:: len(many) // BULK][:BULK]
        for name, chosen in {"one": words[:1], "some": words[::8], "many": many}.items():
            (folder / name).write_text("\n".join(chosen) + "\n", "utf-8")
        yield folder


def timed(command: list, path: Path) -> tuple[float, float]:
    """Run a command on a file's lines, and return its seconds and peak megabytes.

    Python keeps its compiled modules beside the file, as it would for an installed package.
    """
    cached = {"PYTHONPYCACHEPREFIX": str(path.parent / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
    cached["PYTHONUNBUFFERED"] = ""
    with path.open() as stdin, (path.parent / "outputs").open("w") as stdout:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, env=os.environ | cached
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def _in_turns(commands: Sequence[list], words: Path, rounds: int) -> list[tuple[float, float]]:
    """Return each command's median seconds and megabytes, after one run that warms its caches."""
    for command in commands:
        timed(command, words.with_name("one"))
    turns = [[timed(command, words) for command in commands] for _ in range(rounds)]
    return [
        (statistics.median(x for x, _ in each), each[-1][1]) for each in zip(*turns, strict=True)
    ]


def answering() -> Rows:
    """The first answer, words in bulk, one word in Python, and the server."""
    with models() as folder:
        theirs = [PHONETISAURUS, "predict", "--casing", "ignore", "--model", folder / "model.fst"]
        run, default, member = (
            [*WEAM, "generate", folder / x] for x in ("run", "default", "member")
        )
        yield ["Measure", "By", "Figure", "To the first", "MB"]

        first = {"ONNX": default, "The run": run, "Phonetisaurus": theirs}
        found = _in_turns(list(first.values()), folder / "one", ROUNDS)
        for name, (seconds, size) in zip(first, found, strict=True):
            ratio = f"{seconds / found[0][0]:.2f}"
            yield ["First answer", name, f"{seconds:.2f} s", ratio, f"{size:.0f}"]

        bulk = {"Phonetisaurus": theirs, "One member, greedy": [*member, "--beam", "1"]}
        found = _in_turns(list(bulk.values()), folder / "many", BULK_ROUNDS)
        found += _in_turns([default], folder / "many", 1)
        for name, (seconds, size) in zip([*bulk, "The default model"], found, strict=True):
            ratio = f"{found[0][0] / seconds:.2f}"
            yield ["Words a second", name, f"{BULK / seconds:,.0f}", ratio, f"{size:.0f}"]

        commands = [contender("our_words", folder / x, folder / "some") for x in ("default", "run")]
        timings = race(commands, ROUNDS)
        for name, timing in zip(("ONNX", "TensorFlow"), timings, strict=True):
            figures = f"{1000 / timing.rate:.1f} ms", timings[0].against(timing)
            yield ["One word", name, *figures, f"{1000 * timing.gigabytes:.0f}"]

        words = (folder / "some").read_text("utf-8").splitlines()
        yield from clients.measure([*WEAM, "serve", str(folder / "default")], words)
