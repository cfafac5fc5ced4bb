"""Times one feature of `benchmarks.breadth` in Python, and prints its costs for each file."""

import io
import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import weam_tf

TEXTS_A_CALL = 64  # of a SavedModel
Work = Callable[..., Any]  # takes the file's columns


def of_model(feature: str, path: str, lexicon: str) -> Work:
    model = weam_tf.load(path, lexicon=lexicon if feature == "look_up" else None)
    works: dict[str, Work] = {
        "generate": model.generate,
        "n_best": lambda words: model.search(words, n_best=5),
        "score": model.score,
        "look_up": model.generate,
        "running_text": lambda lines: model.generate(lines, word_separator="/"),
        "lexicon": lambda lines: weam_tf.write_lexicon(model, lines, io.StringIO()),
        "review": lambda lines: weam_tf.write_review(model, lines, io.StringIO(), 100),
        "evaluate": lambda x, y: weam_tf.evaluate(model.generate(x), y, "exact_match"),
    }
    return works[feature]


def of_saved_model(feature: str, path: str) -> Work:
    import tensorflow as tf
    import tensorflow_text  # noqa: F401 (it registers the tokenizers' operations)

    model = tf.saved_model.load(path)
    names = ("source", "target") if feature == "score" else ("text",)

    def work(*columns: list[str]) -> None:
        signature = model.signatures["serving_default" if feature == "generate" else feature]
        for start in range(0, len(columns[0]), TEXTS_A_CALL):
            texts = (tf.constant(column[start : start + TEXTS_A_CALL]) for column in columns)
            signature(**dict(zip(names, texts, strict=True)))

    return work


def main(feature: str, path: str, lexicon: str, *files: str) -> None:
    is_saved_model = Path(path, "saved_model.pb").exists()
    work = of_saved_model(feature, path) if is_saved_model else of_model(feature, path, lexicon)
    costs = []
    for file in files:
        rows = [line.split("\t") for line in Path(file).read_text("utf-8").splitlines()]
        columns = list(map(list, zip(*rows, strict=True)))
        work(*(column[:1] for column in columns))
        started = time.perf_counter()
        work(*columns)
        kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        costs.append((time.perf_counter() - started, kilobytes / 1000))
    print(json.dumps(costs))


if __name__ == "__main__":
    main(*sys.argv[1:])
