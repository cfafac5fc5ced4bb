"""The parts of the benchmark that train. Each yields the rows of one table, the heading first."""

import collections
import contextlib
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import shapes
from benchmarks.turns import contender, race, with_library
from weam_tf.base.compiler import FAST_COMPILE_FLAGS

Rows = Iterator[list[object]]
ROUNDS = 9
PEERS = Path(".peers")


class Unavailable(Exception):
    pass


def corpus(name: str) -> Path:
    if "WEAM_DATA" not in os.environ:
        raise Unavailable("set WEAM_DATA to the folder of the corpora")
    return Path(os.environ["WEAM_DATA"], name).resolve()


def our_step(
    method: str, words: int, batch: int = shapes.BATCH, length: int = shapes.LENGTH
) -> list[str]:
    return contender("our_step", method, words, batch, length)


@contextlib.contextmanager
def library_of(commit: str | None) -> Iterator[str | None]:
    if not commit:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "weam_tf"])
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        yield folder


def steps() -> Rows:
    """One whole training step on a random batch, beside PyTorch and the commit in AGAINST."""
    commit = os.environ.get("AGAINST")
    yield [
        *("Shape", "Method", "Tokens/s", "PyTorch", "Ratio (quartiles)", "To one large product"),
        *("GB", "PyTorch GB", "First step, s", *([f"To {commit}"] if commit else [])),
    ]
    with library_of(commit) as earlier:
        yield from _steps(earlier)


def _steps(earlier: str | None) -> Rows:
    for name, words in shapes.WORDS.items():
        # The capped bundle shares a race with exact M-WEAM, to be set against both.
        for methods in [*([method] for method in shapes.METHODS[:3]), shapes.METHODS[3:]]:
            commands = [contender("matrix_product")]
            for method in methods:
                theirs = contender("torch_step", method, words, shapes.BATCH, shapes.LENGTH)
                commands += [our_step(method, words), theirs]
                commands += [with_library(earlier, our_step(method, words))] if earlier else []
            machine, *timings = race(commands, ROUNDS)
            each = len(timings) // len(methods)
            for number, method in enumerate(methods):
                ours, torch, *before = timings[number * each : (number + 1) * each]
                ratio = ours.against(torch)
                if torch is not timings[1]:
                    ratio += f"; {ours.against(timings[1])} to exact"
                share = ours.rate * shapes.flops_per_token(words, method) / machine.rate
                yield [
                    *(name, method, f"{ours.rate:,.0f}", f"{torch.rate:,.0f}", ratio),
                    f"{share:.0%} of {machine.rate / 1e9:.0f} GFLOP/s",
                    *(f"{ours.gigabytes:.1f}", f"{torch.gigabytes:.1f}"),
                    *(f"{ours.warm_up['first_step']:.0f}", *map(ours.against, before)),
                ]


def tuned() -> Rows:
    """A step of m-weam-tuned, beside teacher forcing and M-WEAM."""
    yield ["Shape", "Tokens/s", "To teacher forcing", "To m-weam", "GB", "First step, s"]
    for name, words in shapes.WORDS.items():
        methods = ("m-weam-tuned", "teacher-forcing", "m-weam")
        ours, *others = race([our_step(method, words) for method in methods], ROUNDS)
        yield [
            *(name, f"{ours.rate:,.0f}", *map(ours.against, others)),
            *(f"{ours.gigabytes:.1f}", f"{ours.warm_up['first_step']:.0f}"),
        ]


def sparse() -> Rows:
    """The sparse M-WEAM step with a large vocabulary, beside the other steps and PyTorch's."""
    words, methods = shapes.WORDS["IWSLT14"], ("m-weam-capped", "m-weam")
    steps = {method: our_step(method, words) for method in (*methods, "teacher-forcing")}
    for method in methods:
        arguments = method, words, shapes.BATCH, shapes.LENGTH
        steps[f"{method}, in PyTorch"] = contender("torch_step", *arguments)
    timings = race(list(steps.values()), ROUNDS)
    yield ["Step", "Tokens/s", "The first row to it (quartiles)", "GB"]
    for name, timing in zip(steps, timings, strict=True):
        yield [name, f"{timing.rate:,.0f}", timings[0].against(timing), f"{timing.gigabytes:.1f}"]


def padding() -> Rows:
    """The padding in an epoch."""
    folders = {"Multi30k": corpus("multi30k/tok"), "IWSLT14": corpus("iwslt14-de-en")}
    from benchmarks.real_batches import RealBatches

    yield ["Corpus", "Target padding", "Source and target"]
    for name, folder in folders.items():
        data = RealBatches(str(folder))
        yield [name, *(f"{data.padding('target', *s):.1%}" for s in ([], ["source"]))]


def compiling() -> Rows:
    """All tracing and compiling in an m-weam run on Multi30k, beside the commit in AGAINST."""
    start, commit = contender("our_start", corpus("multi30k/tok"), "m-weam"), os.getenv("AGAINST")
    with library_of(commit) as earlier:
        # As `weam train` runs it the first time, when no compiled program has been kept.
        commands = [["env", f"XLA_FLAGS={FAST_COMPILE_FLAGS}", *start]]
        timings = race(commands + ([with_library(earlier, start)] if earlier else []), 0)
    yield ["Library", "Compiles", "Seconds"]
    for name, timing in zip(("Ours", commit), timings, strict=False):
        yield [name, timing.warm_up["compiles"], f"{timing.warm_up['overhead']:.0f}"]


def scaling() -> Rows:
    """An m-weam step at ten times the length or the vocabulary, and at a large batch."""
    small, large = shapes.WORDS.values()
    sizes = [(small, 64, 16), (small, 64, 160), (10 * small, 64, 16), (large, 82, 50)]
    timings = race([our_step("m-weam", *size) for size in sizes], 3)
    yield ["Words", "Sentences", "Length", "Seconds", "Times the first", "Peak GB", "First step, s"]
    seconds = [b * length / t.rate for (_, b, length), t in zip(sizes, timings, strict=True)]
    for size, timing, taken in zip(sizes, timings, seconds, strict=True):
        figures = f"{taken:.2f}", f"{taken / seconds[0]:.1f}", f"{timing.gigabytes:.1f}"
        yield [*size, *figures, f"{timing.warm_up['first_step']:.0f}"]


@contextlib.contextmanager
def word_lists(folder: Path | None) -> Iterator[Path]:
    """A folder with each side's vocabulary and some input: Multi30k's, or made up at its sizes."""
    with tempfile.TemporaryDirectory() as scratch:
        made_up, rng = [f"w{i}" for i in range(shapes.WORDS["Multi30k"])], random.Random(0)
        texts = [" ".join(rng.choices(made_up, k=rng.randint(6, 18))) for _ in range(256)]
        for side in ("de", "en"):
            words = made_up
            if folder:
                counts = collections.Counter((folder / f"train.{side}").read_text("utf-8").split())
                words = [word for word, n in counts.most_common() if n >= shapes.MIN_COUNT]
                texts = (folder / "valid.de").read_text("utf-8").splitlines()[:256]
            Path(scratch, f"words.{side}").write_text("\n".join(words) + "\n", "utf-8")
        Path(scratch, "input.de").write_text("\n".join(texts) + "\n", "utf-8")
        yield Path(scratch)


def python_of(peer: str) -> Path:
    return PEERS / peer / "bin/python"


def peer(name: str, *arguments: object) -> list[str]:
    return contender(name.replace("-", "_"), *arguments, python=python_of(name))


def loops() -> Rows:
    """Whole training loops on Multi30k, with XLA and without; beside the peers if installed."""
    folder = corpus("multi30k/tok")
    with word_lists(folder) as words:
        commands = {
            f"{method}, {name}": contender("our_loop", folder, method, xla)
            for name, xla in [("XLA", 1), ("plain graph", 0)]
            for method in ("teacher-forcing", "m-weam")
        }
        if (PEERS / "installed").exists():
            commands["OpenNMT-py"] = peer("opennmt-py", folder, words, "train")
            for name, sampling in [("", "forced"), (", scheduled sampling", "scheduled")]:
                commands[f"OpenNMT-tf{name}"] = peer("opennmt-tf", folder, words, sampling)
        timings = race(list(commands.values()), 5)
    yield ["Loop", "Tokens/s", "Teacher forcing with XLA to it", "M-WEAM with XLA to it", "Peak GB"]
    for name, timing in zip(commands, timings, strict=True):
        ratios = ["" if ours is timing else ours.against(timing) for ours in timings[:2]]
        yield [name, f"{timing.rate:,.0f}", *ratios, f"{timing.gigabytes:.1f}"]
