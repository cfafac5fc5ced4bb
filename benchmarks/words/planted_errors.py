"""Plants mistakes in lexicons of 800 words, and counts those that `weam check` ranks first.

    WEAM_DATA=DIR python -m benchmarks.words.planted_errors [LANGUAGE...]

One check of a lexicon serves every kind of mistake, because each pair is judged by a model that
never trained on it. That model trained on the first kind's mistakes. Running it again carries on.
"""

import argparse
import collections
import json
import random
import tempfile
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path

from benchmarks.words.tasks import SMALL_LEXICONS
from weam_tf.base.compiler import compile_sooner
from weam_tf.base.memory import keep_freed_memory

WRONG_SHARE = 0.02  # of the pairs
READ_SHARE = 0.05  # of the table's rows
PLANTINGS = 3  # for each kind of mistake

Phones = list[str]


class Mistakes:
    """The kinds of mistake. Each method returns a row's phones, changed at one random place."""

    def __init__(self, rows: list[Phones], seed: int) -> None:
        self.rows, self.random = rows, random.Random(seed)
        self.phones = sorted({phone for row in rows for phone in row})

    def random_phone(self, row: int) -> Phones:
        return self._replaced(row, lambda _: self.phones)

    def dropped_phone(self, row: int) -> Phones:
        place = self.random.randrange(len(phones := self.rows[row]))
        return phones[:place] + phones[place + 1 :]

    def swapped_phones(self, row: int) -> Phones:
        place = self.random.randrange(len(phones := self.rows[row]))
        return phones[:place] + phones[place : place + 2][::-1] + phones[place + 2 :]

    def neighbouring_row(self, row: int) -> Phones:
        return self.rows[row - 1]

    def similar_phone(self, row: int) -> Phones:
        """Two phones are similar if they differ only in their marks, such as those of length."""
        return self._replaced(row, lambda old: [x for x in self.phones if _base(x) == _base(old)])

    def _replaced(self, row: int, choices: Callable[[str], Phones]) -> Phones:
        place = self.random.randrange(len(phones := self.rows[row]))
        return [*phones[:place], self.random.choice(choices(phones[place])), *phones[place + 1 :]]


KINDS = [name for name in vars(Mistakes) if not name.startswith("_")]


def _base(phone: str) -> str:
    marks = ("Mn", "Lm", "Sk")
    return "".join(
        x for x in unicodedata.normalize("NFD", phone) if unicodedata.category(x) not in marks
    )


def planted(targets: list[str], kind: str, seed: int) -> dict[int, str]:
    """Return wrong targets for some rows. A small alphabet may allow fewer than were wanted."""
    mistakes = Mistakes([target.split() for target in targets], seed)
    rows = mistakes.random.sample(range(len(targets)), len(targets))
    changed = ((row, " ".join(getattr(mistakes, kind)(row))) for row in rows)
    wrong = [(row, target) for row, target in changed if target not in ("", targets[row])]
    return dict(wrong[: round(WRONG_SHARE * len(targets))])


def found_in(language: str) -> dict[str, list[float]]:
    """Return how many mistakes of each kind were found and planted, and the check's seconds."""
    from weam_tf.checking.cross_validation import trained_folds
    from weam_tf.checking.judging import judged
    from weam_tf.data import Pairs
    from weam_tf.runs.inputs.run_inputs import Inputs

    # Sorting puts similar words in neighbouring rows, as most lexicons do.
    sources, targets = map(list, zip(*sorted(SMALL_LEXICONS[language].pairs("train")), strict=True))

    def pairs_with(wrong: dict[int, str]) -> Pairs:
        return Pairs(sources, [wrong.get(row, target) for row, target in enumerate(targets)])

    counts: dict[str, list[float]] = collections.defaultdict(lambda: [0, 0])
    with tempfile.TemporaryDirectory() as scratch:
        started, given = time.process_time(), {"out": scratch}
        inputs = Inputs.of_pairs(pairs_with(planted(targets, KINDS[0], 0)), None, None, given)
        models, _ = trained_folds(given, inputs, verbose=0)
        for kind in KINDS:
            for seed in range(PLANTINGS):
                rows = judged(models, pairs_with(wrong := planted(targets, kind, seed))).rows
                counts.setdefault("seconds", [time.process_time() - started, 1])
                first = {row[:2] for row in rows[: round(READ_SHARE * len(rows))]}
                counts[kind][0] += sum((sources[row], x) in first for row, x in wrong.items())
                counts[kind][1] += len(wrong)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(SMALL_LEXICONS))
    parser.add_argument("--out", type=Path, default=Path("runs/planted-errors"))
    arguments = parser.parse_args()
    keep_freed_memory()
    compile_sooner()
    arguments.out.mkdir(parents=True, exist_ok=True)
    results = {}
    for language in arguments.languages:
        if not (path := arguments.out / f"{language}.json").exists():
            path.write_text(json.dumps(found_in(language)))
        results[language] = json.loads(path.read_text())
    print(f"| Mistake | Found | {' | '.join(results)} |\n{'|---' * (len(results) + 2)}|")
    for kind in KINDS:
        found, count = zip(*(each[kind] for each in results.values()), strict=True)
        cells = " | ".join(f"{a} of {b}" for a, b in zip(found, count, strict=True))
        print(f"| {kind.replace('_', ' ')} | {sum(found) / sum(count):.0%} | {cells} |")
    seconds = " | ".join(f"{each['seconds'][0]:.0f}" for each in results.values())
    print(f"| seconds of processor time | | {seconds} |")


if __name__ == "__main__":
    main()
