"""The names of metrics, and of the figures that each gives."""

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
LOWER_IS_BETTER = ("token_error_rate",)
DEFAULT_METRICS = ("bleu", "chrf", "rouge", "distinct")
# Those of sacrebleu's tokenizers that need no download and no other package.
TOKENIZERS = ("13a", "none", "intl", "char", "zh")


def suited_tokenizer(kind: str) -> str:
    """The BLEU tokenizer for the outputs of one of our tokenizers."""
    return {"word": "none", "char": "char", "letter": "char"}.get(kind, "13a")
