"""Trivial baselines, such as copying the source, which need no model."""

import collections
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from weam_tf.evaluation.metrics import evaluate
from weam_tf.evaluation.names import LOWER_IS_BETTER, METRIC_OF
from weam_tf.evaluation.references import ReferenceSets
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import text_of

# The names of the two baselines that use the training pairs.
LOOKING_UP = "looking the source up in the training pairs"
COMMONEST = "the commonest target"


def baseline_memory(train: Pairs, sources: Sequence[str]) -> dict[str, Any]:
    """Return what the baselines need of the training pairs, as JSON values.

    That is the commonest target of each of `sources` that `train` has, and the commonest of all.
    """
    wanted = np.isin(train.sources.checksums(), Pairs(sources, sources).sources.checksums())
    answers: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for source, target in train.at(np.flatnonzero(wanted)):
        answers[source][target] += 1
    _, rows, counts = np.unique(train.targets.checksums(), return_index=True, return_counts=True)
    return {
        "answers": {source: each.most_common(1)[0][0] for source, each in answers.items()},
        "commonest": train.targets[int(rows[counts.argmax()])],
    }


def best_trivial(
    sources: Sequence[str],
    references: ReferenceSets,
    figure: str,
    tokenize: str,
    memory: Mapping[str, Any] | None = None,
    tagged: bool = False,
) -> tuple[str, float]:
    """Return the description and the score of the trivial baseline that does best on `figure`.

    Args:
        memory: The result of `baseline_memory`, for the baselines that use the training pairs.
        tagged: Whether the sources carry tags, which are then left out of the copies.

    >>> best_trivial(["cat", "dog"], [["k a t", "d o g"]], "exact_match", "none")
    ("the source's letters", 50.0)
    """
    texts = list(map(text_of, sources) if tagged else sources)
    count = round(statistics.fmean(len((text or "").split()) for text in references[0]))
    ways = {"the source itself": texts}
    if any(len(text.split()) > count for text in texts):
        ways[f"the source's first {count} words"] = [" ".join(x.split()[:count]) for x in texts]
    else:
        ways["the source's letters"] = [" ".join(text) for text in texts]
    if memory:
        ways[LOOKING_UP] = list(map(memory["answers"].get, sources, texts))
        ways[COMMONEST] = [memory["commonest"]] * len(texts)
    scores = {
        way: evaluate(outputs, references, METRIC_OF[figure], tokenize=tokenize, warn=False)[figure]
        for way, outputs in ways.items()
    }
    return (min if figure in LOWER_IS_BETTER else max)(scores.items(), key=lambda item: item[1])
