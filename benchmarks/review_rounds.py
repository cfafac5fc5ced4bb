"""Simulated rounds of review, with CMUdict as the reviewer of Multi30k's English text.

python -m benchmarks.review_rounds [FLAGS OF weam train]

The text keeps only the words that CMUdict has. A word is right if it gets any of their answers.
"""

import argparse
import collections
import io
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import weam_tf
from benchmarks.parts import corpus
from recipes.english_words import pronunciations

FIRST_WORDS = 300
ROUNDS = 3
WORDS_PER_ROUND = 100


class Simulation:
    """One text with its right answers, and the models that are trained on parts of them."""

    def __init__(self, scratch: Path, flags: Sequence[str]) -> None:
        self.scratch, self.flags, self.sounds = scratch, flags, pronunciations()
        text = corpus("multi30k/raw/train.en").read_text("utf-8").lower()
        self.words = [x for x in re.findall(r"[a-z]+(?:'[a-z]+)*", text) if x in self.sounds]
        self.counts = collections.Counter(self.words)

    def model(self, checked: Sequence[str]) -> Any:
        """Train on the checked words, and return the export with those words as its lexicon."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        pairs, run, export = (folder / name for name in ("checked.tsv", "run", "export"))
        pairs.write_text("".join(f"{x}\t{self.sounds[x][0]}\n" for x in checked), "utf-8")
        for command in (
            ["train", "--train", str(pairs), "--out", str(run), *self.flags],
            ["export", str(run), str(export), "--format", "onnx"],
        ):
            subprocess.run([sys.executable, "-m", "weam_tf", *command], check=True, stdout=2)
        return weam_tf.load(export, lexicon=pairs)

    def to_review(self, model: Any) -> list[str]:
        weam_tf.write_review(model, self.words, table := self.scratch / "r.tsv", WORDS_PER_ROUND)
        return list(weam_tf.data.read_pairs(table).sources)

    def report(self, name: str, model: Any) -> None:
        weam_tf.write_lexicon(model, self.counts, lexicon := io.StringIO())
        answers = dict(line.split("\t") for line in lexicon.getvalue().splitlines())
        wrong = [n for x, n in self.counts.items() if answers.get(x) not in self.sounds[x]]
        shares = sum(wrong) / len(self.words), len(wrong) / len(self.counts)
        print(f"| {name} | {sum(wrong):,} | {shares[0]:.1%} | {shares[1]:.1%} |", flush=True)


def main() -> None:
    _, flags = argparse.ArgumentParser(description=__doc__).parse_known_args()
    print("| Reviewed | Wrong words in the text | Of all its words | Of its distinct words |")
    print("|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        simulation = Simulation(Path(scratch), flags)
        first = list(simulation.sounds)[:FIRST_WORDS]
        simulation.report("Nothing", model := simulation.model(first))
        # These two choices do not depend on the model, so one training stands for all the rounds.
        missing = [x for x, _ in simulation.counts.most_common() if x not in first]
        size = ROUNDS * WORDS_PER_ROUND
        simulation.report(
            "At random", simulation.model(first + random.Random(0).sample(missing, size))
        )
        simulation.report("By count", simulation.model(first + missing[:size]))
        checked = list(first)
        for _ in range(ROUNDS):
            checked += simulation.to_review(model)
            model = simulation.model(checked)
        simulation.report("By `--review`", model)


if __name__ == "__main__":
    main()
