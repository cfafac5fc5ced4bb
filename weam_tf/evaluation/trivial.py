"""What can be scored with no model at all."""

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

LOOKING_UP, COMMONEST = "looking the source up in the training pairs", "the commonest target"


def remembered(train: Pairs, sources: Sequence[str]) -> dict[str, Any]:
    """What the baselines need of the training pairs, as JSON values."""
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
    """The best way to answer with no model, in words, and its score. `memory` is `remembered`.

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
