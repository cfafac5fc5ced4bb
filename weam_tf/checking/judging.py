"""Scores each pair, and answers its source, with the model that did not train on it."""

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
    folds, rows = folds_of(pairs, settings.folds, settings.seed), []
    for fold in range(settings.folds):
        log.info(f"Answering fold {fold + 1} of {settings.folds}.")
        models.select(fold)
        held_out = list(dict.fromkeys(pairs.at(np.flatnonzero(folds == fold))))
        sources, targets = zip(*held_out, strict=True)
        answers = ensemble.generate(sources, warn=False)
        scores = zip(
            *(x.score(sources, targets, warn=False) for x in models.directions), strict=True
        )
        for pair, answer, by_direction in zip(held_out, answers, scores, strict=True):
            rows.append(CheckedPair(*pair, answer, *_weakest_point(by_direction, summary)))
    rows.sort(key=lambda row: row.probability)

    answer_to = {row.source: row.answer for row in rows}
    metric, tokenize = settings.metric, suited_tokenizer(ensemble.target.kind, pairs.targets)
    scored, references = rows_to_score(pairs, metric)
    outputs = [answer_to[source] for source in pairs.sources.at(scored)]
    score = evaluate(outputs, references, [METRIC_OF[metric]], tokenize=tokenize)[metric]
    interval = interval_of(outputs, references, metric, tokenize)
    return Check(rows, metric, score, interval, len(outputs), ensemble.source.tagged)


def _weakest_point(
    by_direction: Sequence[Score], summary: Callable[[list[float]], float]
) -> tuple[str, float]:
    """Return a target's least likely token, and the probability by which the pair is ranked.

    Each direction is summarised by itself, because they notice a missing token on its two sides.
    """
    each = [score.token_log_probabilities for score in by_direction]
    names = [SPACE_NAME if token == " " else token for token in by_direction[0].tokens]
    token = [*names, END_NAME][np.sum(each, axis=0).argmin()]
    return token, math.exp(statistics.fmean(map(summary, each)))
