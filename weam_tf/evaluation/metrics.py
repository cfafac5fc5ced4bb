"""Corpus-level metrics, each from 0 to 100."""

import logging
from collections.abc import Sequence

import regex
import sacrebleu

from weam_tf.errors import InputError, check_choice
from weam_tf.evaluation import overlap
from weam_tf.evaluation.names import DEFAULT_METRICS, FIGURES, TOKENIZERS

References = Sequence[str] | Sequence[Sequence[str]]

log = logging.getLogger(__name__)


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

    Args:
        metrics: Any of `bleu`, `chrf`, `rouge` (rouge1, rouge2, rougeL), `distinct` (distinct1,
            distinct2), `exact_match` and `token_error_rate`.
        tokenize: sacrebleu's tokenizer, for BLEU; `none` suits tokenised text. `char` and `zh` also
            split the tokens of distinct-n and the error rate, which otherwise end at spaces.
        stem: Reduce English words to their stems, for ROUGE.
        warn: Log a warning when BLEU's settings do not suit the text.

    >>> evaluate(["a b c d"], ["a b c d"], ["bleu", "exact_match"])
    {'bleu': 100.0, 'exact_match': 100.0}
    """
    hypotheses, sets = list(hypotheses), reference_sets(hypotheses, references)
    check_choice("tokenizer", tokenize, TOKENIZERS)
    scores = Scores()
    scores.signatures = {}
    for metric in [metrics] if isinstance(metrics, str) else metrics:
        check_choice("metric", metric, FIGURES)
        if metric in ("bleu", "chrf"):
            scorer = sacrebleu_metric(metric, tokenize)
            result = scorer.corpus_score(hypotheses, sets)
            scores[metric] = min(result.score, 100.0)
            scores.signatures[metric] = str(scorer.get_signature())
            if metric == "bleu" and warn:
                _warn_of_unsuitable_bleu(result, sets[0], tokenize)
        elif metric == "rouge":
            scores.update(overlap.rouge(hypotheses, sets, stem))
        else:
            outputs = tokens_of(hypotheses, tokenize)
            wanted = list(zip(*(tokens_of(each, tokenize) for each in sets), strict=True))
            scores.update(overlap.BY_TOKENS[metric](outputs, wanted))
    return scores


def sacrebleu_metric(name: str, tokenize: str) -> sacrebleu.metrics.base.Metric:
    # `force` only silences the advice to detokenise.
    return sacrebleu.BLEU(tokenize=tokenize, force=True) if name == "bleu" else sacrebleu.CHRF()


def reference_sets(hypotheses: Sequence[str], references: References) -> list[list[str]]:
    """The references as a list of lists, each aligned with the hypotheses."""
    if isinstance(hypotheses, str) or isinstance(references, str):
        raise InputError("Expected lists of texts, not one string.")
    if not len(hypotheses):
        raise InputError("There are no hypotheses to score.")
    several = len(references) > 0 and not isinstance(references[0], str)
    sets: list[list[str]] = list(map(list, references if several else [references]))  # type: ignore[arg-type]
    for each in sets:
        if len(each) != len(hypotheses):
            raise InputError(f"There are {len(hypotheses)} hypotheses but {len(each)} references.")
    return sets


def tokens_of(texts: Sequence[str], tokenize: str) -> list[list[str]]:
    split = sacrebleu.BLEU(tokenize=tokenize if tokenize in ("char", "zh") else "none").tokenizer
    return [split(overlap.composed(text)).split() for text in texts]


def _warn_of_unsuitable_bleu(bleu: object, references: list[str], tokenize: str) -> None:
    sample = " ".join(references[:1000])
    unspaced = sum(map(len, regex.findall(r"[\p{Han}\p{Hiragana}\p{Katakana}]{2,}", sample)))
    if tokenize in ("13a", "intl") and unspaced > len(sample) / 4:
        log.warning(
            f"The text is Chinese or Japanese, which the {tokenize} tokenizer does not split. "
            f"Use --tokenize zh or --tokenize char."
        )
    elif not bleu.totals[-1]:  # type: ignore[attr-defined]
        log.warning(
            "No output has 4 tokens, so BLEU is 0. Use --metrics chrf,exact_match or "
            "--tokenize char."
        )
