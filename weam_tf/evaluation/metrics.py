"""Corpus-level metrics, each from 0 to 100."""

from collections.abc import Sequence
from typing import Any

import sacrebleu

from weam_tf.base.errors import check_choice
from weam_tf.evaluation import advice, overlap
from weam_tf.evaluation.names import DEFAULT_METRICS, FIGURES, METRIC_OF, TOKENIZERS
from weam_tf.evaluation.references import (
    References,
    ReferenceSets,
    by_output,
    cleaned,
    composed,
    given_sets,
    grouped_by_source,
)

LINES_AT_ONCE = 1000


class Scores(dict[str, float]):
    """Figures by name. `signatures` has sacrebleu's account of how BLEU and chrF were computed."""

    signatures: dict[str, str]


def evaluate(
    hypotheses: Sequence[str],
    references: References,
    metrics: Sequence[str] = DEFAULT_METRICS,
    *,
    tokenize: str = "13a",
    stem: bool = False,
    warn: bool = True,
) -> Scores:
    """Score outputs against one list of references, or against several such lists.

    A blank or `None` is no reference. Accents are composed first.

    Args:
        metrics: Any of `bleu`, `chrf`, `rouge` (rouge1, rouge2, rougeL), `rougeLsum`,
            `distinct` (distinct1, distinct2), `exact_match` and `token_error_rate`.
        tokenize: sacrebleu's tokenizer, for BLEU; `none` suits tokenised text. `char` and `zh` also
            split the tokens of distinct-n and the error rate, which otherwise end at spaces.
        stem: Reduce English words to their stems, for ROUGE.
        warn: Log a warning when the text or BLEU's settings make a score misleading.

    >>> evaluate(["a b c d"], ["a b c d"], ["bleu", "exact_match"])
    {'bleu': 100.0, 'exact_match': 100.0}
    """
    given = given_sets(hypotheses, references)
    check_choice("tokenizer", tokenize, TOKENIZERS)
    metrics = [metrics] if isinstance(metrics, str) else list(metrics)
    for metric in metrics:
        check_choice("metric", metric, FIGURES)
    if warn:
        advice.on_references(given)
    if warn and {"bleu", "chrf"} & set(metrics):
        advice.on_sacrebleu(hypotheses, given)

    outputs, sets = list(map(composed, hypotheses)), cleaned(given)
    scores = Scores()
    scores.signatures = {}
    for metric in metrics:
        if metric in ("bleu", "chrf"):
            scorer = sacrebleu_metric(metric, tokenize)
            result = _corpus_score(scorer, outputs, sets)
            scores[metric] = min(result.score, 100.0)
            scores.signatures[metric] = str(scorer.get_signature())
            if metric == "bleu" and warn:
                advice.on_bleu(scorer, result, sets[0], tokenize)
        elif metric.startswith("rouge"):
            scores.update(overlap.rouge(outputs, by_output(sets), FIGURES[metric], stem))
        else:
            scores.update(overlap.BY_TOKENS[metric](*tokens_to_compare(outputs, sets, tokenize)))
    return scores


def sacrebleu_metric(name: str, tokenize: str) -> sacrebleu.metrics.base.Metric:
    # `force` only silences the advice to detokenise.
    return sacrebleu.BLEU(tokenize=tokenize, force=True) if name == "bleu" else sacrebleu.CHRF()


def _corpus_score(scorer: Any, outputs: list[str], sets: ReferenceSets) -> Any:
    """`scorer.corpus_score`, which would hold the n-grams of every reference at once."""
    statistics, counts = [], set()
    for start in range(0, len(outputs), LINES_AT_ONCE):
        part = slice(start, start + LINES_AT_ONCE)
        statistics += scorer._extract_corpus_statistics(outputs[part], [x[part] for x in sets])
        counts.add(scorer.num_refs)
    scorer.num_refs = counts.pop() if len(counts) == 1 else -1  # for the signature
    return scorer._aggregate_and_compute(statistics)


def tokens_of(texts: Sequence[str], tokenize: str) -> list[overlap.Tokens]:
    split = sacrebleu.BLEU(tokenize=tokenize if tokenize in ("char", "zh") else "none").tokenizer
    return [split(composed(text)).split() for text in texts]


def tokens_to_compare(
    outputs: Sequence[str], sets: ReferenceSets, tokenize: str
) -> tuple[list[overlap.Tokens], list[list[overlap.Tokens]]]:
    """Those of each output, and of each of its references."""
    texts, references = overlap.with_unknowns_apart(outputs, by_output(sets))
    flat = iter(tokens_of([text for each in references for text in each], tokenize))
    return tokens_of(texts, tokenize), [[next(flat) for _ in each] for each in references]


def rows_to_score(pairs: Sequence[tuple[str, str]], figure: str) -> tuple[list[int], ReferenceSets]:
    """The rows of a test set that count, and their references.

    A lexicon lists a word once for each right answer. A test set of sentences repeats a few by
    chance, and its published scores count every line.
    """
    if METRIC_OF[figure] in ("exact_match", "token_error_rate"):
        return grouped_by_source(pairs)
    return list(range(len(pairs))), [[target for _, target in pairs]]
