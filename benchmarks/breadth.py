"""Each way of answering through each interface, on a small input and on one ten times as large."""

import contextlib
import http.client
import itertools
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.answering import WEAM, timed, weam
from benchmarks.parts import Rows, corpus
from benchmarks.turns import contender

SIZES = (500, 5000)  # words
WORDS_A_LINE = 10  # of running text
TEXTS_A_REQUEST = 250
# Seconds and peak megabytes, for each size.
Costs = list[tuple[float, float]]


class Feature(NamedTuple):
    file: str  # "words", "pairs" or "text"
    command: str  # the arguments of `weam`, with RUN for the model and FILE for the input
    signature: str | None = None  # by which a server offers it
    server_flags: str = ""


FEATURES = {
    "generate": Feature("words", "generate RUN", "serving_default"),
    "n_best": Feature("words", "generate RUN --n-best 5", "n_best"),
    "score": Feature("pairs", "score RUN FILE", "score"),
    "look_up": Feature(
        "words", "generate RUN --lexicon PAIRS", "serving_default", "--lexicon PAIRS"
    ),
    "running_text": Feature(
        "text", "generate RUN --word-separator /", "serving_default", "--word-separator /"
    ),
    "lexicon": Feature("text", "lexicon RUN FILE"),
    "review": Feature("text", "lexicon RUN FILE --review 100"),
    "evaluate": Feature("pairs", "evaluate RUN --test FILE"),
}


def breadth() -> Rows:
    """Every way of answering, by the default model of 800 Faroese words.

    The command's seconds include its start. The others are for a model that is loaded and has
    answered once. RUN names a run on those words, if there is one already.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = _prepared(Path(scratch))
        small, large = (f"{size:,} words" for size in SIZES)
        yield ["Feature", "Interface", f"{small}, s", f"{large}, s", "Growth", "MB", "MB, large"]
        for name, feature in FEATURES.items():
            for interface, costs in _interfaces(name, feature, folder):
                seconds, megabytes = zip(*costs, strict=True)
                cells = [f"{x:.2f}" for x in seconds] + [f"{seconds[1] / seconds[0]:.1f}"]
                yield [name, interface, *cells, *(f"{x:.0f}" for x in megabytes)]


def _prepared(folder: Path) -> Path:
    """Write the run, its exports and the inputs. The words are spliced, so that all are new."""
    train = corpus("wikipron/held-out/fao_train.tsv")
    if "RUN" in os.environ:
        (folder / "run").symlink_to(Path(os.environ["RUN"]).resolve())
    else:
        weam("train", "--train", train, "--out", folder / "run")
    weam("export", folder / "run", folder / "onnx", "--format", "onnx")
    weam("export", folder / "run", folder / "saved")
    listed = [line.split("\t") for line in train.read_text("utf-8").splitlines()]
    spliced = {
        word[: len(word) // 2] + other[len(other) // 2 :]: sounds
        for (word, sounds), (other, _) in itertools.product(listed, listed[::50])
    }
    for size in SIZES:
        words = list(spliced)[:: len(spliced) // SIZES[-1]][:size]
        lines = {
            "words": words,
            "pairs": [f"{word}\t{spliced[word]}" for word in words],
            "text": [" ".join(words[i : i + WORDS_A_LINE]) for i in range(0, size, WORDS_A_LINE)],
        }
        for name, each in lines.items():
            (folder / f"{name}-{size}.tsv").write_text("\n".join(each) + "\n", "utf-8")
    return folder


def _interfaces(name: str, feature: Feature, folder: Path) -> Iterator[tuple[str, Costs]]:
    files = [folder / f"{feature.file}-{size}.tsv" for size in SIZES]
    lexicon = folder / f"pairs-{SIZES[-1]}.tsv"

    def arguments(text: str, file: Path) -> list[str]:
        paths = {"RUN": folder / "run", "FILE": file, "PAIRS": lexicon}
        return [str(paths.get(word, word)) for word in text.split()]

    def in_python(model: str) -> Costs:
        command = contender("one_feature", name, folder / model, lexicon, *files)
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    commands = [([*WEAM, *arguments(feature.command, file)], file) for file in files]
    timed(*commands[0])  # warms Python's caches
    yield "Command", [timed(*each) for each in commands]
    yield "Python, Keras", in_python("run")
    yield "Python, ONNX", in_python("onnx")
    if feature.signature and not feature.server_flags:
        yield "SavedModel", in_python("saved/1")
    if feature.signature:
        command = [*WEAM, *arguments(f"serve RUN --port 0 {feature.server_flags}", files[0])]
        yield "Server", _served(command, feature.signature, files)


def _served(command: list[str], signature: str, files: list[Path]) -> Costs:
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        ports = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stderr or ())
        connection = http.client.HTTPConnection("127.0.0.1", int(next(filter(None, ports))[1]))
        costs = []
        for file in files:
            lines, started = file.read_text("utf-8").splitlines(), time.perf_counter()
            for start in range(0, len(lines), TEXTS_A_REQUEST):
                _predict(connection, signature, lines[start : start + TEXTS_A_REQUEST])
            status = Path(f"/proc/{server.pid}/status").read_text()
            kilobytes = int(status.partition("VmHWM:")[2].split()[0])
            costs.append((time.perf_counter() - started, kilobytes / 1000))
        return costs


def _predict(connection: http.client.HTTPConnection, signature: str, lines: list[str]) -> None:
    names = ("source", "target") if signature == "score" else ("text",)
    instances = [dict(zip(names, line.split("\t"), strict=True)) for line in lines]
    body = json.dumps({"signature_name": signature, "instances": instances})
    connection.request("POST", "/v1/models/model:predict", body)
    if "predictions" not in (answer := json.load(connection.getresponse())):
        raise RuntimeError(answer)
