"""Methods against the first, with several seeds each. Running it again carries on.

    WEAM_DATA=DIR python -m benchmarks.own_output low teacher-forcing optimal-completion:epochs=50

Unlike `weam compare`, it pools languages, and a method's seeds share one compiled step.
`teacher=2` distils the second method's seeds as one, and `init_from=2` goes on from each of them.
"""

import argparse
import ast
import contextlib
import functools
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import weam_tf
import weam_tf.quiet
from benchmarks.tasks import TASKS, Task
from weam_tf.base.files import write_text
from weam_tf.base.memory import keep_freed_memory
from weam_tf.data import Pairs
from weam_tf.evaluation import evaluate, paired_bootstrap
from weam_tf.evaluation.names import METRIC_OF
from weam_tf.evaluation.overlap import repeated_share
from weam_tf.experiments.probes import input_size
from weam_tf.runs.run_folder import RunFolder

EXTRAS = ("greedy", "noise", "ensemble")
PROCESSOR_TIME = "processor-seconds"

load = functools.lru_cache(maxsize=1)(weam_tf.load)


def settings_in(text: str) -> dict[str, Any]:
    settings = dict(each.split("=") for each in text.split(",") if each)
    for name, value in settings.items():
        with contextlib.suppress(ValueError, SyntaxError):
            settings[name] = ast.literal_eval(value)
    return settings


def outputs(run: Path, pairs: Pairs, split: str, search: str) -> list[str]:
    """They are kept in the run's folder, so that a table costs nothing the second time."""
    path = run / f"{split}-{search}.txt"
    if not path.exists():
        model = load(run)
        noise = input_size(model, pairs) if search == "noise" else 0.0
        beam = 5 if search == "beam" else 1
        texts = model.generate(pairs.sources, beam_size=beam, input_noise=noise)
        write_text(path, "".join(f"{text}\n" for text in texts))
    return path.read_text("utf-8").split("\n")[:-1]


class Trial:
    """One method's runs on a task."""

    def __init__(self, task: Task, method: str, shared: str, out: Path) -> None:
        name, _, own = method.partition(":")
        self.task, self.folder = task, out / method.replace(":", ",").replace("/", "_")
        usual = {"network": "lstm", "ensemble": 3}
        self.settings = {**usual, **settings_in(shared), **settings_in(own), "method": name}

    def train(self, trials: list["Trial"]) -> None:
        for part, splits in self.task.parts.items():
            for out, settings in self._jobs(part, trials):
                if not (out / PROCESSOR_TIME).exists():
                    started = time.process_time()
                    weam_tf.train(splits["train"], splits["valid"], out=out, verbose=0, **settings)
                    write_text(out / PROCESSOR_TIME, f"{time.process_time() - started:.0f}\n")

    def _jobs(self, part: str, trials: list["Trial"]) -> Iterator[tuple[Path, dict[str, Any]]]:
        settings = dict(self.settings)
        if "teacher" in settings:
            settings["teacher"] = trials[settings["teacher"] - 1].folder / part
        if not isinstance(settings.get("init_from"), int):
            yield self.folder / part, settings
            return
        parents = trials[settings["init_from"] - 1].seeds(part)
        for seed, (run, parent) in enumerate(zip(self.seeds(part), parents, strict=False), 1):
            yield run, {**settings, "init_from": parent, "ensemble": 1, "seed": seed}

    def seeds(self, part: str) -> list[Path]:
        return [x.path for x in RunFolder(self.folder / part).members(self.settings["ensemble"])]

    def minutes(self) -> float:
        """For a seed, without its parent or teacher. Of a resumed run, the last stretch counts."""
        seconds = sum(float(path.read_text()) for path in self.folder.rglob(PROCESSOR_TIME))
        return seconds / 60 / self.settings["ensemble"]

    def texts(self, split: str, search: str) -> list[list[str]]:
        """For each seed, or for the ensemble alone."""
        together = search == "ensemble"
        count = 1 if together else self.settings["ensemble"]
        found: list[list[str]] = [[] for _ in range(count)]
        for part, splits in self.task.parts.items():
            runs = [self.folder / part] if together else self.seeds(part)
            for texts, run in zip(found, runs, strict=True):
                texts += outputs(run, splits[split], split, "beam" if together else search)
        return found


def row(trial: Trial, first: Trial, split: str, extras: list[str]) -> list[str]:
    figure = trial.task.figure
    references = [text for splits in trial.task.parts.values() for text in splits[split].targets]

    def scores(search: str) -> list[float]:
        found = [
            evaluate(texts, references, METRIC_OF[figure], tokenize="none")[figure]
            for texts in trial.texts(split, search)
        ]
        return [100 - x for x in found] if figure == "exact_match" else found

    ours, by_seed = trial.texts(split, "beam"), scores("beam")
    p_values = [
        paired_bootstrap(theirs, texts, references, figure, "none")
        for theirs, texts in zip(first.texts(split, "beam"), ours, strict=False)
        if trial is not first
    ]
    return [
        f"{statistics.fmean(by_seed):.1f}",
        ", ".join(f"{score:.1f}" for score in by_seed),
        ", ".join(f"{p:.3f}" for p in p_values),
        *(f"{statistics.fmean(scores(search)):.1f}" for search in extras),
        f"{repeated_share([text.split() for texts in ours for text in texts]):.2f}%",
        f"{trial.minutes():.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.own_output", description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("methods", nargs="+", metavar="METHOD[:SETTING=VALUE,...]")
    parser.add_argument("--shared", default="", help="settings for all; `ensemble` counts seeds")
    parser.add_argument("--split", choices=("valid", "test"), default="valid")
    parser.add_argument("--also", nargs="+", choices=EXTRAS, default=[])
    parser.add_argument("--out", type=Path, default=Path("runs/own-output"))
    given = parser.parse_args()
    keep_freed_memory()
    task = TASKS[given.task]()
    out = given.out / given.task / given.shared.replace("/", "_")
    trials = [Trial(task, each, given.shared, out) for each in given.methods]
    score = "word error" if task.figure == "exact_match" else task.figure
    heads = ["Method", score, "By seed", "p", *given.also, "Repeated", "Minutes"]
    print("|", *(f"{head} |" for head in heads))
    print("|---" * len(heads) + "|")
    for method, trial in zip(given.methods, trials, strict=True):
        trial.train(trials)
        cells = row(trial, trials[0], given.split, given.also)
        print(f"| `{method}` |", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
