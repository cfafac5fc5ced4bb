"""Corpus-level metrics, each from 0 to 100."""

import itertools
from collections.abc import Sequence
from typing import Any

import sacrebleu

from weam_tf.base.errors import check_choice
from weam_tf.evaluation import advice, overlap
from weam_tf.evaluation.names import DEFAULT_METRICS, FIGURES, TOKENIZERS, WORD_METRICS
from weam_tf.evaluation.references import (
    References,
    ReferenceSets,
    by_output,
    cleaned,
    composed,
    given_sets,
    grouped_by_source,
)
from weam_tf.evaluation.words import Texts
from weam_tf.text.pairs import Pairs

# The number of lines whose n-grams sacrebleu holds in memory at once.
LINES_AT_ONCE = 1000
# Up to this share of the sources in aligned files are taken to repeat by chance.
CHANCE_REPEATS = 0.1


class Scores(dict[str, float]):
    """Figures by name.

    Attributes:
        signatures: sacrebleu's account of how BLEU and chrF were computed.
        counts: The number of outputs that each figure rests on.
    """

    def __init__(self) -> None:
        super().__init__()
        self.signatures: dict[str, str] = {}
        self.counts: dict[str, int] = {}


def evaluate(
    hypotheses: Sequence[str],
    references: References,
    metrics: Sequence[str] = DEFAULT_METRICS,
    *,
    tokenize: str = "13a",
    stem: bool = False,
    lowercase: bool = False,
    warn: bool = True,
) -> Scores:
    """Score outputs against one list of references, or against several such lists.

    A blank or `None` is no reference. Accents are composed first.

    Args:
        metrics: Any of `bleu`, `chrf`, `rouge` (rouge1, rouge2, rougeL), `rougeLsum`,
            `distinct` (distinct1, distinct2), `exact_match` and `token_error_rate`.
        tokenize: sacrebleu's tokenizer, for BLEU; `none` suits tokenised text. `char` and `zh` also
            split the tokens of distinct-n and the error rate, which otherwise end at spaces.
            Where the references are single words, only `none` keeps the error rate from
            counting their letters.
        stem: Reduce English words to their stems, for ROUGE.
        lowercase: Ignore case in BLEU, as sacrebleu's `-lc` does.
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
    for metric in metrics:
        if metric in ("bleu", "chrf"):
            scorer = sacrebleu_metric(metric, tokenize, lowercase)
            result = scorer._aggregate_and_compute(sentence_statistics(scorer, outputs, sets))
            scores[metric] = min(result.score, 100.0)
            scores.signatures[metric] = str(scorer.get_signature())
            if metric == "bleu" and warn:
                advice.on_bleu(scorer, result, sets[0], tokenize)
        elif metric.startswith("rouge"):
            scores.update(overlap.rouge(outputs, by_output(sets), FIGURES[metric], stem))
        else:
            tokens = tokens_to_compare(outputs, sets, metric, tokenize)
            scores.update(overlap.BY_TOKENS[metric](*tokens))
    scores.counts = dict.fromkeys(scores, len(outputs))
    return scores


def sacrebleu_metric(
    name: str, tokenize: str, lowercase: bool = False
) -> sacrebleu.metrics.base.Metric:
    """Return sacrebleu's chrF metric if `name` is `"chrf"`, and otherwise its BLEU metric."""
    if name == "chrf":
        return sacrebleu.CHRF()
    # `force` only silences the advice to detokenise.
    return sacrebleu.BLEU(lowercase=lowercase, tokenize=tokenize, force=True)


def sentence_statistics(scorer: Any, outputs: list[str], sets: ReferenceSets) -> list[list[int]]:
    """Return sacrebleu's counts for each output, without holding all references' n-grams."""
    statistics, counts = [], set()
    for start in range(0, len(outputs), LINES_AT_ONCE):
        part = slice(start, start + LINES_AT_ONCE)
        statistics += scorer._extract_corpus_statistics(outputs[part], [x[part] for x in sets])
        counts.add(scorer.num_refs)
    scorer.num_refs = counts.pop() if len(counts) == 1 else -1  # for the signature
    return statistics


def tokens_of(texts: Sequence[str], tokenize: str) -> list[overlap.Tokens]:
    """Split each text at spaces, or by sacrebleu's tokenizer if `tokenize` is `char` or `zh`."""
    split = sacrebleu.BLEU(tokenize=tokenize if tokenize in ("char", "zh") else "none").tokenizer
    return [split(composed(text)).split() for text in texts]


def tokens_to_compare(
    outputs: Sequence[str], sets: ReferenceSets, metric: str, tokenize: str
) -> tuple[list[overlap.Tokens], list[list[overlap.Tokens]]]:
    """Return the tokens that `metric` compares: each output's, and each of its references'."""
    if metric == "exact_match":
        tokenize = "none"  # characters would hide the spaces
    elif (
        metric in WORD_METRICS
        and tokenize != "none"
        and Texts(itertools.chain(*sets)).are_single_words()
    ):
        tokenize = "char"  # or the error rate would only repeat exact match
    texts, references = overlap.with_unknowns_apart(outputs, by_output(sets))
    flat = iter(tokens_of([text for each in references for text in each], tokenize))
    return tokens_of(texts, tokenize), [[next(flat) for _ in each] for each in references]


def rows_to_score(pairs: Pairs, figure: str) -> tuple[list[int], ReferenceSets]:
    """Return the rows of a test set that count towards `figure`, and their references.

    A source counts once, with all its targets. The exception is aligned files of sentences, which
    repeat a few sources by chance. There every line counts, as it does in published scores.
    """
    rows, references = grouped_by_source(pairs)
    by_chance = pairs.columns is None and len(rows) >= (1 - CHANCE_REPEATS) * len(pairs)
    if by_chance and figure not in WORD_METRICS:
        return list(range(len(pairs))), [list(pairs.targets)]
    return rows, references


def evaluate_pairs(
    outputs: Sequence[str], pairs: Pairs, metrics: Sequence[str], **options: Any
) -> Scores:
    """Run `evaluate` on the output for each pair's source, over the rows of `rows_to_score`."""
    scores = Scores()
    for by_answer, group in itertools.groupby(metrics, WORD_METRICS.__contains__):
        rows, references = rows_to_score(pairs, WORD_METRICS[0] if by_answer else "bleu")
        part = evaluate([outputs[row] for row in rows], references, list(group), **options)
        options["warn"] = False  # once is enough
        scores.update(part)
        scores.signatures.update(part.signatures)
        scores.counts.update(part.counts)
    return scores
