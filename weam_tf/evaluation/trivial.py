"""What can be scored with no model at all."""

import statistics
from collections.abc import Sequence

from weam_tf.evaluation.metrics import evaluate
from weam_tf.evaluation.names import LOWER_IS_BETTER, METRIC_OF
from weam_tf.evaluation.references import ReferenceSets


def best_trivial(
    sources: Sequence[str], references: ReferenceSets, figure: str, tokenize: str
) -> tuple[str, float]:
    """The best way to make outputs of the sources themselves, in words, and its score.

    >>> best_trivial(["cat", "dog"], [["k a t", "d o g"]], "exact_match", "none")
    ("the source's letters", 50.0)
    """
    count = round(statistics.fmean(len((text or "").split()) for text in references[0]))
    ways = {"the source itself": list(sources)}
    if any(len(text.split()) > count for text in sources):
        name = f"the source's first {count} words"
        ways[name] = [" ".join(text.split()[:count]) for text in sources]
    else:
        ways["the source's letters"] = [" ".join(text) for text in sources]
    scores = {
        way: evaluate(outputs, references, METRIC_OF[figure], tokenize=tokenize, warn=False)[figure]
        for way, outputs in ways.items()
    }
    return (min if figure in LOWER_IS_BETTER else max)(scores.items(), key=lambda item: item[1])
