"""Methods against the first, on five languages of 800 words, with three seeds each.

    WEAM_DATA=DIR python -m benchmarks.own_output teacher-forcing:120 optimal-completion:80

Each method is given with its epochs, to be set so that the minutes agree. Running it again
carries on. The languages are pooled, because each has only 100 words to validate and 100 to test.
"""

import argparse
import dataclasses
import statistics
from pathlib import Path

import weam_tf
import weam_tf.quiet
from benchmarks.parts import corpus
from weam_tf.data import Pairs, read_pairs
from weam_tf.evaluation import evaluate, paired_bootstrap
from weam_tf.evaluation.overlap import repeated_share
from weam_tf.memory import keep_freed_memory
from weam_tf.training.run_folder import RunFolder

LANGUAGES = ("ady", "ita", "lav", "rum", "slv")
SEEDS = 3


@dataclasses.dataclass
class Outputs:
    """With beam 5: a list for each seed, and the ensemble's last."""

    dev: list[list[str]]
    test: list[list[str]]
    minutes: float


def words(language: str, split: str) -> Pairs:
    return read_pairs(corpus("g2p-2021/low") / f"{language}_{split}.tsv")


def trained(method: str, epochs: int, out: Path) -> Outputs:
    outputs = Outputs([[] for _ in range(SEEDS + 1)], [[] for _ in range(SEEDS + 1)], 0.0)
    for language in LANGUAGES:
        # The members of an ensemble are the seeds, and share one compiled step.
        run = RunFolder(out / f"{method}-{epochs}" / language)
        ensemble = weam_tf.train(
            words(language, "train"), words(language, "dev"), out=run.path, method=method,
            epochs=epochs, ensemble=SEEDS, verbose=0,
        )  # fmt: skip
        outputs.minutes += (run.seconds() or 0.0) / 60
        models = [*(weam_tf.load(member.path) for member in run.members(SEEDS)), ensemble]
        for model, dev, test in zip(models, outputs.dev, outputs.test, strict=True):
            dev += model.generate(words(language, "dev").sources)
            test += model.generate(words(language, "test").sources)
    return outputs


def references(split: str) -> list[str]:
    return [target for language in LANGUAGES for target in words(language, split).targets]


def word_errors(systems: list[list[str]], split: str) -> list[float]:
    scores = (evaluate(texts, references(split), "exact_match") for texts in systems)
    return [100 - score["exact_match"] for score in scores]


def row(ours: Outputs, baseline: Outputs) -> list[str]:
    *by_seed, ensemble = word_errors(ours.test, "test")
    p_values = [
        paired_bootstrap(theirs, texts, references("test"), "exact_match")
        for theirs, texts in zip(baseline.test[:SEEDS], ours.test, strict=False)
    ]
    repeated = repeated_share([text.split() for texts in ours.test[:SEEDS] for text in texts])
    return [
        f"{statistics.fmean(word_errors(ours.dev[:SEEDS], 'dev')):.1f}",
        f"{statistics.fmean(by_seed):.1f}",
        ", ".join(f"{error:.1f}" for error in by_seed),
        "" if ours is baseline else ", ".join(f"{p:.2f}" for p in p_values),
        *(f"{ensemble:.1f}", f"{repeated:.1f}%", f"{ours.minutes:.0f}"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.own_output", description=__doc__)
    parser.add_argument("methods", nargs="+", metavar="METHOD:EPOCHS")
    parser.add_argument("--out", type=Path, default=Path("runs/own-output"))
    arguments = parser.parse_args()
    keep_freed_memory()
    print("| Method | Epochs | Validation | Test | By seed | p | Ensemble | Repeated | Minutes |")
    print("|---" * 9 + "|")
    results = []
    for method, epochs in (each.split(":") for each in arguments.methods):
        results.append(trained(method, int(epochs), arguments.out))
        print(f"| `{method}` | {epochs} |", *(f"{x} |" for x in row(results[-1], results[0])))


if __name__ == "__main__":
    main()
