"""Trains on the shared tasks' files, and prints the table of all that has been measured so far.

    WEAM_DATA=DIR python -m benchmarks.words [TASK...] [--by CONTENDER...] [-- FLAG...]

A task is named by its beginning, such as g2p-low or inflection-medium/turkish. Running it again
carries on. To compare flags, give --split valid.
"""

import argparse
import collections
import json
import shutil
import statistics
import sys
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.words.contenders import CONTENDERS, COST, Result
from benchmarks.words.tasks import TASKS, Task

BINS, SURE = 10, 0.9


def questions(task: Task, split: str) -> list[tuple[str, set[str]]]:
    """The sources that count, each with its right answers."""
    pairs = [(source, _plain(target)) for source, target in task.pairs(split)]
    if task.running_text:
        return [(source, {target}) for source, target in pairs]
    right = collections.defaultdict(set)
    for source, target in pairs:
        right[source].add(target)
    return list(right.items())


def marked(asked: list[tuple[str, set[str]]], sources: list[str], result: Result) -> dict[str, Any]:
    places = {source: place for place, source in enumerate(sources)}
    hits = [[_plain(x) in right for x in result.answers[places[source]]] for source, right in asked]
    return {
        "right": [each[0] for each in hits],
        "in_best_3": [any(each[:3]) for each in hits],
        "chances": result.chances and [result.chances[places[source]] for source, _ in asked],
        "minutes": result.minutes,
        "gigabytes": result.gigabytes,
    }


def calibration_error(chances: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between the chance that is claimed and the share that is right, by tenths."""
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, chances - right)).sum() / len(right))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _row(group: str, by: str, marks: dict[str, Any]) -> str:
    def mean(name: str) -> float:
        return 100 * statistics.fmean(statistics.fmean(each[name]) for each in marks.values())

    published = [x for name in marks if (x := TASKS[name].published)]
    cells = [
        group,
        by,
        f"{mean('right'):.2f}",
        f"{statistics.fmean(published):.2f}" if published else "",
    ]
    cells += [f"{mean('in_best_3'):.1f}"]
    cells += [f"{max(x[name] for x in marks.values()):.1f}" for name in ("minutes", "gigabytes")]
    if all(each["chances"] for each in marks.values()):
        chances, right = (
            np.concatenate([x[n] for x in marks.values()]) for n in ("chances", "right")
        )
        sure = chances >= SURE
        cells += [f"{100 * calibration_error(chances, right):.1f}"]
        cells += [f"{sure.mean():.0%}: {right[sure].sum() / max(sure.sum(), 1):.0%}"]
    else:
        cells += ["", ""]
    each = [f"{n.partition('/')[2]} {100 * np.mean(x['right']):.1f}" for n, x in marks.items()]
    return f"| {' | '.join(cells)} | {', '.join(each)} |"


def print_table(out: Path, split: str) -> None:
    heads = ["Task", "By", "Accuracy", "Published", "In best 3", "Most minutes", "Most GB"]
    heads += ["Calibration error", f"Share at {SURE} or more: right", "Each"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    groups: dict[tuple[str, str], dict[str, Any]] = collections.defaultdict(dict)
    for name in TASKS:
        for path in sorted(out.glob(f"{name}/*/{split}.json")):
            groups[name.partition("/")[0], path.parent.name][name] = json.loads(path.read_text())
    for (group, by), marks in groups.items():
        print(_row(group, by, marks))


def main() -> None:
    ours = sys.argv[1 : (sys.argv + ["--"]).index("--")]
    flags = sys.argv[len(ours) + 2 :]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[""])
    parser.add_argument("--by", nargs="*", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--out", type=Path, default=Path("runs/words"))
    arguments = parser.parse_args(ours)
    out = arguments.out.absolute()
    for name in (name for name in TASKS if name.startswith(tuple(arguments.tasks))):
        asked = questions(TASKS[name], arguments.split)
        sources = list(dict(asked))
        for by in arguments.by:
            folder = out / name / " ".join([by, *flags])
            marks = folder / f"{arguments.split}.json"
            if marks.exists() or (by == "phonetisaurus" and "\t" in sources[0]):
                continue
            if by != "trivial" and not (folder / COST).exists():
                shutil.rmtree(folder, ignore_errors=True)  # half a run would be timed short
            folder.mkdir(parents=True, exist_ok=True)
            result = CONTENDERS[by](TASKS[name], sources, folder, flags)
            marks.write_text(json.dumps(marked(asked, sources, result)))
    print_table(out, arguments.split)


if __name__ == "__main__":
    main()
