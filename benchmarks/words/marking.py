"""Runs a contender on a task, and marks its answers."""

import collections
import json
import shutil
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.words.contenders import CONTENDERS, COST, Result
from benchmarks.words.tasks import Task
from weam_tf.data import Pairs


def measured(task: Task, by: str, flags: Sequence[str], split: str, folder: Path) -> dict[str, Any]:
    """Return a contender's marks on a split. They are kept in `folder`, as is its model."""
    marks = folder / f"{split}.json"
    if not marks.exists():
        if by != "trivial" and not (folder / COST).exists():
            shutil.rmtree(folder, ignore_errors=True)  # half a run would be timed short
        folder.mkdir(parents=True, exist_ok=True)
        asked = questions(task.pairs(split), task.running_text)
        sources = list(dict(asked))
        result = CONTENDERS[by](task, sources, folder, flags)
        marks.write_text(json.dumps(marked(asked, sources, result)))
    return json.loads(marks.read_text())


def questions(pairs: Pairs, running_text: bool = False) -> list[tuple[str, set[str]]]:
    """The sources that count, each with its right answers."""
    if running_text:
        return [(source, {_plain(target)}) for source, target in pairs]
    right = collections.defaultdict(set)
    for source, target in pairs:
        right[source].add(_plain(target))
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


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
