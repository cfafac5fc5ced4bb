"""Each contender learns a task, and gives its answers to some sources, best first."""

import collections
import json
import math
import os
import subprocess
import sys
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.words.tasks import Task
from weam_tf.data import Pairs
from weam_tf.text.tags import symbols_of, text_of

PEERS = Path(__file__).parents[2] / ".peers/words/bin"
COST = "cost.json"
# Phonetisaurus reserves these, and ends a word at a space.
ESCAPED = str.maketrans(" _|}", "\u2423\u2017\u00a6\u2775")
RESTORED = {ours: theirs for theirs, ours in ESCAPED.items()}


class Result(NamedTuple):
    answers: list[list[str]]
    minutes: float = 0.0
    gigabytes: float = 0.0
    chances: list[float] | None = None  # of each best answer


def trivial(task: Task, sources: Sequence[str], folder: Path, flags: Sequence[str]) -> Result:
    """A source's commonest target in training, or else the source itself."""
    known = {source: target for (source, target), _ in _by_count(task.pairs("train"))}
    spelled = " ".join if task.spaced else str
    return Result([[known.get(source) or spelled(text_of(source))] for source in sources])


def weam(task: Task, sources: Sequence[str], folder: Path, flags: Sequence[str]) -> Result:
    command, run = [sys.executable, "-m", "weam_tf"], folder / "run"
    cost = timed([*command, "train", *task.file_flags(folder), "--out", run, *flags], folder)
    lines = _answered([*command, "generate", run, "--n-best", 5], sources, folder)
    found = list(map(json.loads, lines))
    chances = [math.exp(each[0]["log_probability"]) for each in found]
    return Result([[x["text"] for x in each] for each in found], *cost, chances)


def phonetisaurus(task: Task, sources: Sequence[str], folder: Path, flags: Sequence[str]) -> Result:
    """With its defaults, and with training's words looked up. It has no use for tags."""
    return phonetisaurus_on(task.pairs("train"), task.spaced, sources, folder)


def phonetisaurus_on(pairs: Pairs, spaced: bool, sources: Sequence[str], folder: Path) -> Result:
    """Train Phonetisaurus on the pairs, whose targets have spaces between symbols if `spaced`."""
    lexicon, model = folder / "lexicon", ["--model", folder / "model.fst", "--casing", "ignore"]
    text = "".join(pairs.sources)
    # As in our own runs, a script such as Hangul is taken apart into its letters.
    form: Any = (
        "NFD" if len(set(unicodedata.normalize("NFD", text))) < len(set(text)) / 2 else "NFC"
    )

    def spelled(source: str) -> str:
        return unicodedata.normalize(form, source).translate(ESCAPED)

    entries = [
        f"{spelled(source)} {y if spaced else ' '.join(y.translate(ESCAPED))}\n"
        for (source, y), _ in reversed(_by_count(pairs))
    ]
    lexicon.write_text("".join(entries), encoding="utf-8")
    cost = timed([PEERS / "phonetisaurus", "train", *model, lexicon], folder)
    words, found = list(map(spelled, sources)), collections.defaultdict(list)
    predict = [PEERS / "phonetisaurus", "predict", *model, "--lexicon", lexicon, "--nbest", 3]
    for word, *symbols in filter(None, map(str.split, _answered(predict, words, folder))):
        found[word].append(" ".join(symbols) if spaced else "".join(symbols))
    return Result([[x.translate(RESTORED) for x in found[word]] or [""] for word in words], *cost)


def yoyodyne(task: Task, sources: Sequence[str], folder: Path, flags: Sequence[str]) -> Result:
    """Its attentive LSTM, or its pointer-generator where there are tags, for the task's minutes."""
    tagged = "\t" in sources[0]
    parts = {split: dict.fromkeys(task.pairs(split)) for split in ("train", "valid")}
    for split, pairs in {**parts, "asked": [(source, "a") for source in sources]}.items():
        rows = [f"{text_of(x)}\t{y}\t{';'.join(symbols_of(x))}\n" for x, y in pairs]
        (folder / f"{split}.tsv").write_text("".join(rows), encoding="utf-8")
    config = _yoyodyne_config(task, folder, tagged)
    (folder / "fit.yaml").write_text(json.dumps(config), encoding="utf-8")
    cost = timed([PEERS / "yoyodyne", "fit", "--config", folder / "fit.yaml", *flags], folder)
    best = ["--ckpt_path", folder / "best.ckpt", "--prediction.path", folder / "found"]
    _answered([PEERS / "yoyodyne", "predict", "--config", folder / "fit.yaml", *best], [], folder)
    lines = (folder / "found").read_text(encoding="utf-8").splitlines()
    return Result([[line] for line in lines], *cost)


def _yoyodyne_config(task: Task, folder: Path, tagged: bool) -> dict[str, Any]:
    encoder = {
        "class_path": "yoyodyne.models.modules.LSTMEncoder",
        "init_args": {"embedding_size": 128, "hidden_size": 128, "dropout": 0.3},
    }
    kind = "PointerGeneratorLSTMModel" if tagged else "SoftAttentionLSTMModel"
    model = {
        "source_encoder": encoder,
        **({"features_encoder": encoder} if tagged else {}),
        **{"embedding_size": 128, "decoder_hidden_size": 256, "decoder_dropout": 0.3},
        "label_smoothing": 0.1,
        "optimizer": {"class_path": "yoyodyne.optimizers.Adam", "init_args": {"lr": 0.002}},
    }
    files = {"train": "train", "val": "valid", "predict": "asked"}
    return {
        "seed_everything": 0,
        "model": {"class_path": f"yoyodyne.models.{kind}", "init_args": model},
        "data": {
            **{name: str(folder / f"{split}.tsv") for name, split in files.items()},
            **{"model_dir": str(folder), "features_col": 3 * tagged},
            "target_sep": " " * task.spaced,
        },
        "checkpoint": {
            **{"dirpath": str(folder), "filename": "best"},
            **{"monitor": "val_accuracy", "mode": "max"},
        },
        "trainer": {
            **{"max_time": f"00:00:{task.minutes:02}:00", "max_epochs": -1, "gradient_clip_val": 3},
            "check_val_every_n_epoch": max(
                1, 2 * len(task.pairs("valid")) // len(task.pairs("train"))
            ),
            "enable_progress_bar": False,
            "default_root_dir": str(folder),
        },
    }


def _by_count(pairs: Pairs) -> list[tuple[tuple[str, str], int]]:
    return collections.Counter(pairs).most_common()[::-1]


def timed(command: Sequence[Any], folder: Path) -> tuple[float, float]:
    """Its minutes, and its peak memory in gigabytes. A model is trained once for both splits."""
    if not (folder / COST).exists():
        with (folder / "log").open("a") as log:
            started = time.monotonic()
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"A command failed. See {folder / 'log'}.")
        cost = (time.monotonic() - started) / 60, usage.ru_maxrss / 1e6
        (folder / COST).write_text(json.dumps(cost))
    return tuple(json.loads((folder / COST).read_text()))


def _answered(command: Sequence[Any], sources: Sequence[str], folder: Path) -> list[str]:
    asked = "".join(f"{source}\n" for source in sources).encode()
    with (folder / "log").open("a") as log:
        printed = subprocess.check_output(list(map(str, command)), input=asked, stderr=log)
    (folder / "answers").write_bytes(printed)
    return printed.decode().splitlines()


CONTENDERS = {each.__name__: each for each in (weam, phonetisaurus, yoyodyne, trivial)}
