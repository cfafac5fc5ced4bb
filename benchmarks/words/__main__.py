"""Trains on the shared tasks' files, and prints the table of all that has been measured so far.

    WEAM_DATA=DIR python -m benchmarks.words [TASK...] [--by CONTENDER...] [-- FLAG...]

A task is named by its beginning, such as g2p-low or inflection-medium/turkish. Running it again
carries on. To compare flags, give --split valid.
"""

import argparse
import collections
import json
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.words.contenders import CONTENDERS
from benchmarks.words.marking import measured
from benchmarks.words.tasks import TASKS

BINS, SURE = 10, 0.9


def calibration_error(chances: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between the chance that is claimed and the share that is right, by tenths."""
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, chances - right)).sum() / len(right))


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
        for by in arguments.by:
            if by != "phonetisaurus" or "\t" not in TASKS[name].pairs("valid").sources[0]:
                folder = out / name / " ".join([by, *flags]).replace("/", "_")
                measured(TASKS[name], by, flags, arguments.split, folder)
    print_table(out, arguments.split)


if __name__ == "__main__":
    main()
