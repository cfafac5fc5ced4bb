"""Scores each pair, and answers its source, with the model that did not train on it."""

import collections
import logging
import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np

from weam_tf.answering.results import Score
from weam_tf.checking.fold_models import FoldModels
from weam_tf.checking.result import Check
from weam_tf.evaluation.metrics import evaluate, rows_to_score
from weam_tf.evaluation.names import METRIC_OF, suited_tokenizer
from weam_tf.evaluation.significance import interval_of
from weam_tf.runs.inputs.holding_out import folds_of
from weam_tf.text.formats.reviews import CheckedPair
from weam_tf.text.pairs import Pairs

# What the table calls the end of an answer, and a space, when that is the least likely token.
END_NAME = "(end)"
SPACE_NAME = "(space)"

log = logging.getLogger(__name__)


def judged(models: FoldModels, pairs: Pairs) -> Check:
    """Rank the pairs and score the answers. The sources must be those that `models` was given."""
    settings, ensemble = models.settings, models.ensemble
    assert settings.folds
    # One wrong phone spoils a word. In a sentence, the least likely token is only a rare word.
    is_words = ensemble.is_word_model()
    summary = min if is_words else statistics.fmean
    folds = folds_of(pairs, settings.folds, settings.seed)
    plausibility: dict[CheckedPair, float] = {}
    for fold in range(settings.folds):
        log.info(f"Answering fold {fold + 1} of {settings.folds}.")
        models.select(fold)
        held_out = list(dict.fromkeys(pairs.at(np.flatnonzero(folds == fold))))
        sources, targets = zip(*held_out, strict=True)
        answers = [found[0] for found in ensemble.search(sources, warn=False)]
        scores = zip(
            *(x.score(sources, targets, warn=False) for x in models.directions), strict=True
        )
        for pair, answer, by_direction in zip(held_out, answers, scores, strict=True):
            row = CheckedPair(*pair, answer.text, *_weakest_point(by_direction, summary))
            # A slip that adds a token is spread over the whole vocabulary. One that drops or swaps
            # tokens is not, so it explains the same surprise that many times better.
            is_favoured = is_words and _drops_or_reorders(by_direction[0].tokens, answer.tokens)
            odds = ensemble.target.vocabulary_size if is_favoured else 1
            plausibility[row] = row.probability / odds
    rows = sorted(plausibility, key=plausibility.__getitem__)

    answer_to = {row.source: row.answer for row in rows}
    metric, tokenize = settings.metric, suited_tokenizer(ensemble.target.kind, pairs.targets)
    scored, references = rows_to_score(pairs, metric)
    outputs = [answer_to[source] for source in pairs.sources.at(scored)]
    score = evaluate(outputs, references, [METRIC_OF[metric]], tokenize=tokenize)[metric]
    # The folds share most of their training pairs, so their errors are correlated. This is the
    # corrected variance of Nadeau and Bengio (2003).
    variance_ratio = 1 + settings.folds / (settings.folds - 1)
    interval = interval_of(outputs, references, metric, tokenize, variance_ratio)
    return Check(rows, metric, score, interval, len(outputs), ensemble.source.tagged)


def _drops_or_reorders(listed: list[str], answer: list[str]) -> bool:
    """Return whether the listed tokens differ from the answer's, but add none to them.

    >>> [_drops_or_reorders(list(x), list("cat")) for x in ("ct", "cta", "cat", "cot", "catt")]
    [True, True, False, False, False]
    """
    return listed != answer and collections.Counter(listed) <= collections.Counter(answer)


def _weakest_point(
    by_direction: Sequence[Score], summary: Callable[[list[float]], float]
) -> tuple[str, float]:
    """Return a target's least likely token, and the `summary` of its tokens' probabilities.

    Each direction is summarised by itself, because they notice a missing token on its two sides.
    """
    each = [score.token_log_probabilities for score in by_direction]
    names = [SPACE_NAME if token == " " else token for token in by_direction[0].tokens]
    token = [*names, END_NAME][np.sum(each, axis=0).argmin()]
    return token, math.exp(statistics.fmean(map(summary, each)))
