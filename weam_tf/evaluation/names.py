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
# A lexicon's metrics, for which a source is right once, by any of its answers.
BY_ANSWER = ("exact_match", "token_error_rate")
SAMPLE = 1000
# With a space in every so many characters, a script that has none was split into words.
LONGEST_WORDS = 8
LOWER_IS_BETTER = ("token_error_rate",)
DEFAULT_METRICS = ("bleu", "chrf", "rouge", "distinct")
# Those of sacrebleu's tokenizers that need no download and no other package.
TOKENIZERS = ("13a", "none", "intl", "char", "zh")


def suited_metrics(references: Sequence[str], sources: Sequence[str] | None = None) -> list[str]:
    """The metrics for words, for sentences, or for both if only one side is short."""
    targets = Texts(references)
    if sources is None:
        are_words = targets.are_single_words() or targets.are_symbols()
        return list(BY_ANSWER if are_words else DEFAULT_METRICS)
    sides = Texts(sources), targets
    if all(side.are_short() or side.are_symbols() for side in sides):
        return list(BY_ANSWER)
    if min(side.words for side in sides) > FEW_WORDS:
        return list(DEFAULT_METRICS)
    # BLEU counts runs of four words.
    return [*BY_ANSWER, *(["chrf"] if targets.words < 4 else DEFAULT_METRICS)]


def suited_tokenizer(kind: str | None, references: Sequence[str | None] = ()) -> str:
    """The BLEU tokenizer for the outputs of one of our tokenizers, or of an unknown one."""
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
    """Whether the punctuation stands apart, and there are words that `13a` would cut up further,
    such as the `&apos;s` of Moses."""
    apart, attached = (len(re.findall(rf"{before}[.,?!](?: |$)", text)) for before in (" ", r"\w"))
    if apart <= 2 * attached:
        return False
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    return len(Tokenizer13a()(text).split()) > 1.005 * len(text.split())
