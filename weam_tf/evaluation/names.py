"""The names of metrics, and of the figures that each gives."""

import re
from collections.abc import Sequence

import regex

from weam_tf.evaluation.overlap import UNSPACED
from weam_tf.evaluation.words import FEW_WORDS, Texts

FIGURES = {
    "bleu": ("bleu",),
    "chrf": ("chrf",),
    "rouge": ("rouge1", "rouge2", "rougeL"),
    "rougeLsum": ("rougeLsum",),
    "distinct": ("distinct1", "distinct2"),
    "exact_match": ("exact_match",),
    "token_error_rate": ("token_error_rate",),
}
METRIC_OF = {figure: metric for metric, figures in FIGURES.items() for figure in figures}
# The metrics for a lexicon. Each source counts once, and any of its answers is right.
WORD_METRICS = ("exact_match", "token_error_rate")
# The number of references that are inspected to choose a tokenizer.
SAMPLE = 1000
# Text in a script without spaces was split into words if it has more than one space for this many
# characters.
LONGEST_WORDS = 8
LOWER_IS_BETTER = ("token_error_rate",)
DEFAULT_METRICS = ("bleu", "chrf", "rouge", "distinct")
# Those of sacrebleu's tokenizers that need no download and no other package.
TOKENIZERS = ("13a", "none", "intl", "char", "zh")


def suited_metrics(references: Sequence[str], sources: Sequence[str] | None = None) -> list[str]:
    """Return the default metrics: those for words, for sentences, or both if one side is short."""
    targets = Texts(references)
    if sources is None:
        are_words = targets.are_single_words() or targets.are_symbols()
        return list(WORD_METRICS if are_words else DEFAULT_METRICS)
    sides = Texts(sources), targets
    if all(side.are_short() or side.are_symbols() for side in sides):
        return list(WORD_METRICS)
    if min(side.words for side in sides) > FEW_WORDS:
        return list(DEFAULT_METRICS)
    # BLEU counts runs of four words.
    return [*WORD_METRICS, *(["chrf"] if targets.words < 4 else DEFAULT_METRICS)]


def suited_tokenizer(kind: str | None, references: Sequence[str | None] = ()) -> str:
    """Return the BLEU tokenizer for the outputs of a model whose target tokenizer is of `kind`.

    If `kind` is None or does not decide the matter, the choice is made from the references.
    """
    by_kind = {"word": "none", "char": "char", "letter": "char"}
    texts = list(filter(None, references[:SAMPLE]))
    return by_kind.get(kind or "") or _suited_to(texts)


def _suited_to(texts: Sequence[str]) -> str:
    if Texts(texts).are_single_words():
        return "char"
    text = "".join(texts)
    if len(regex.findall(f"[{UNSPACED}]", text)) > len(text) / 4:
        return "none" if text.count(" ") > len(text) / LONGEST_WORDS else "char"
    return "none" if _is_tokenised(" ".join(texts)) else "13a"


def _is_tokenised(text: str) -> bool:
    """Return whether a text is already tokenised in a way that `13a` would disturb.

    The punctuation of such a text stands apart, and it has words that `13a` would cut up further,
    such as the `&apos;s` of Moses.
    """
    apart, attached = (len(re.findall(rf"{before}[.,?!](?: |$)", text)) for before in (" ", r"\w"))
    if apart <= 2 * attached:
        return False
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    return len(Tokenizer13a()(text).split()) > 1.005 * len(text.split())
