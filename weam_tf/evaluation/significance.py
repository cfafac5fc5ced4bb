"""Bootstrap resampling: how much a score, or a lead over another system, owes to the test set."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.significance import PairedTest

from weam_tf.base.errors import InputError, check_choice
from weam_tf.evaluation import overlap
from weam_tf.evaluation.intervals import ACCURACY, CONFIDENCE, Interval, accuracy_interval
from weam_tf.evaluation.metrics import sacrebleu_metric, sentence_statistics, tokens_to_compare
from weam_tf.evaluation.names import METRIC_OF
from weam_tf.evaluation.references import (
    References,
    ReferenceSets,
    by_output,
    cleaned,
    composed,
    given_sets,
)

RESAMPLES = 1000


def paired_bootstrap(
    baseline: Sequence[str],
    other: Sequence[str],
    references: References,
    figure: str = "bleu",
    tokenize: str = "13a",
) -> float:
    """Return the two-sided p-value of the difference in `figure`, by resampling the sentences.

    The test ignores the randomness of training, which runs with several seeds measure.

    Args:
        baseline: The first system's outputs.
        other: The second system's outputs.
        references: As in `evaluate`.
        figure: The name of one score, such as `bleu` or `rougeL`. Distinct-n cannot be tested.
        tokenize: As in `evaluate`.
    """
    check_choice("metric", figure, METRIC_OF)
    if METRIC_OF[figure] == "distinct":
        raise InputError("Resampling repeats sentences, so it cannot test distinct-n.")
    sets = cleaned(given_sets(baseline, references))
    given_sets(other, references)
    baseline, other = list(map(composed, baseline)), list(map(composed, other))
    # The test counts resamples that differ by more than the systems do, which a tie would pass.
    if baseline == other:
        return 1.0
    if figure in ("bleu", "chrf"):
        systems: Any = [("baseline", baseline), ("other", other)]
        metrics = {figure: sacrebleu_metric(figure, tokenize)}
        results: Any = PairedTest(systems, metrics, sets, "bs", RESAMPLES)()[1]  # type: ignore[arg-type]
        first, second = list(results.values())[1]
        return 1.0 if first.score == second.score else float(second.p_value)

    # The same test for a figure that is a ratio of two sums over sentences.
    parts = np.array([_by_sentence(system, sets, figure, tokenize) for system in (baseline, other)])

    def difference(sentences: np.ndarray) -> float:
        totals = parts[:, sentences].sum(axis=1)
        return abs(np.diff(totals[:, 0] / np.maximum(totals[:, 1], 1))[0])

    random, size = np.random.default_rng(0), len(baseline)
    resampled = np.array([difference(random.integers(size, size=size)) for _ in range(RESAMPLES)])
    if not (observed := difference(np.arange(size))):
        return 1.0
    return float((np.sum(resampled - resampled.mean() > observed) + 1) / (RESAMPLES + 1))


def interval_of(
    outputs: Sequence[str],
    references: References,
    figure: str,
    tokenize: str,
    variance_ratio: float = 1.0,
) -> Interval:
    """Return the confidence interval of a figure other than distinct-n.

    An accuracy's interval needs no resampling.

    Args:
        outputs, references, figure, tokenize: As in `paired_bootstrap`.
        variance_ratio: The figure's variance over what it would be if the outputs were independent.
    """
    sets, outputs = cleaned(given_sets(outputs, references)), list(map(composed, outputs))
    scorer: Any = figure in ("bleu", "chrf") and sacrebleu_metric(figure, tokenize)
    if scorer:
        parts = np.array(sentence_statistics(scorer, outputs, sets))
    else:
        parts = np.array(_by_sentence(outputs, sets, figure, tokenize))

    def score(totals: np.ndarray) -> float:
        if scorer:
            return scorer._compute_score_from_stats(totals.tolist()).score
        return 100 * totals[0] / max(totals[1], 1)

    random, size = np.random.default_rng(0), math.ceil(len(outputs) / variance_ratio)
    if figure == ACCURACY:
        return accuracy_interval(score(parts.sum(axis=0)), size)
    resamples = (random.integers(len(outputs), size=size) for _ in range(RESAMPLES))
    scores = [score(parts[rows].sum(axis=0)) for rows in resamples]
    low, high = np.quantile(scores, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return low, high


def _by_sentence(
    outputs: Sequence[str], sets: ReferenceSets, figure: str, tokenize: str
) -> list[tuple[float, float]]:
    """Return each sentence's share of the figure's numerator and of its denominator."""
    if figure.startswith("rouge"):
        scores = overlap.rouge_by_output(outputs, by_output(sets), [figure], stem=False)
        return [(each[figure], 1) for each in scores]
    nearest = map(overlap.nearest_reference, *tokens_to_compare(outputs, sets, figure, tokenize))
    return [(not edits, 1) if figure == "exact_match" else (edits, n) for edits, n in nearest]
