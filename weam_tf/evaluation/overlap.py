"""The metrics that sacrebleu lacks."""

import itertools
import statistics
from collections.abc import Sequence

import regex

from weam_tf.evaluation.references import composed

Tokens = Sequence[str]

# The scripts that are written without spaces between words, for a pattern's character class.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Tai_Le}"
    r"\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}\p{Javanese}\p{Balinese}\p{Yi}"
)
# Private-use characters, for the unknown word in an output and in a reference.
_UNKNOWNS = "\ue000\ue001"
_ROUGE_TOKEN = regex.compile(
    rf"[{_UNKNOWNS}]|(?!\pP)[{UNSPACED}]\pM*|(?:(?![{UNSPACED}])[\pL\pM\pN])+"
)
_UNKNOWN_MARKER = regex.compile(r"<unk>|<UNK>|\[UNK\]|\bUNK\b")
_SENTENCE_END = regex.compile(r"(?<=\p{Sentence_Terminal})\s|(?<=[。！？])")


def with_unknowns_apart(
    outputs: Sequence[str], references: Sequence[Sequence[str]]
) -> tuple[list[str], list[list[str]]]:
    """Replace each unknown-word marker by a token that differs between outputs and references.

    An unknown word then never counts as a match.
    """
    return (
        [_UNKNOWN_MARKER.sub(_UNKNOWNS[0], text) for text in outputs],
        [[_UNKNOWN_MARKER.sub(_UNKNOWNS[1], text) for text in each] for each in references],
    )


class _AnyScriptTokenizer:
    """Splits any script into lower-cased words and numbers. rouge-score keeps only a-z and 0-9."""

    def __init__(self, stem: bool) -> None:
        from rouge_score.tokenizers import DefaultTokenizer

        self._english = DefaultTokenizer(use_stemmer=stem)

    def tokenize(self, text: str) -> list[str]:
        words = _ROUGE_TOKEN.findall(composed(text).lower())
        return [self._english.tokenize(word)[0] if word.isascii() else word for word in words]


def rouge(
    outputs: Sequence[str], references: Sequence[Sequence[str]], figures: Sequence[str], stem: bool
) -> dict[str, float]:
    """Return each ROUGE figure's mean F1, from 0 to 100, by each output's best reference."""
    scores = rouge_by_output(outputs, references, figures, stem)
    return {name: 100 * statistics.fmean(each[name] for each in scores) for name in figures}


def rouge_by_output(
    outputs: Sequence[str], references: Sequence[Sequence[str]], figures: Sequence[str], stem: bool
) -> list[dict[str, float]]:
    """Return each output's F1, from 0 to 1, for each ROUGE figure, against its best reference."""
    from rouge_score.rouge_scorer import RougeScorer  # slow to import

    scorer = RougeScorer(figures, tokenizer=_AnyScriptTokenizer(stem))
    outputs, references = with_unknowns_apart(outputs, references)
    if "rougeLsum" in figures:
        outputs = list(map(_one_sentence_per_line, outputs))
        references = [list(map(_one_sentence_per_line, each)) for each in references]
    scores = map(scorer.score_multi, references, outputs)
    return [{name: score.fmeasure for name, score in each.items()} for each in scores]


def _one_sentence_per_line(text: str) -> str:
    if "\n" in text or "<n>" in text:
        return text.replace("<n>", "\n")
    return _SENTENCE_END.sub("\n", text)


def distinct(outputs: Sequence[Tokens], _: object) -> dict[str, float]:
    """Return distinct-1 and distinct-2: distinct n-grams as a percentage of all output tokens."""
    total = max(sum(map(len, outputs)), 1)
    return {
        f"distinct{n}": 100
        * len({tuple(words[i : i + n]) for words in outputs for i in range(len(words) - n + 1)})
        / total
        for n in (1, 2)
    }


def exact_match(outputs: Sequence[Tokens], wanted: Sequence[Sequence[Tokens]]) -> dict[str, float]:
    """Return the percentage of outputs that equal one of their references in `wanted`."""
    matches = (output in references for output, references in zip(outputs, wanted, strict=True))
    return {"exact_match": 100 * statistics.fmean(matches)}


def token_error_rate(
    outputs: Sequence[Tokens], wanted: Sequence[Sequence[Tokens]]
) -> dict[str, float]:
    """Return the edits to the nearest references, as a percentage of those references' tokens.

    The rate can exceed 100.
    """
    edits, tokens = map(sum, zip(*map(nearest_reference, outputs, wanted), strict=True))
    return {"token_error_rate": 100 * edits / max(tokens, 1)}


def nearest_reference(output: Tokens, references: Sequence[Tokens]) -> tuple[int, int]:
    """Return the edit distance to the nearest reference, and that reference's length."""
    return min((edit_distance(output, reference), len(reference)) for reference in references)


def repeated_share(outputs: Sequence[Tokens]) -> float:
    """The percentage of tokens that repeat the token before."""
    repeats = sum(a == b for tokens in outputs for a, b in itertools.pairwise(tokens))
    return 100 * repeats / max(sum(map(len, outputs)), 1)


def edit_distance(first: Tokens, second: Tokens) -> int:
    """Return the Levenshtein distance between two sequences of tokens."""
    row = list(range(len(second) + 1))
    for i, token in enumerate(first, start=1):
        previous, row = row, [i]
        for j, other in enumerate(second):
            row.append(min(previous[j] + (token != other), previous[j + 1] + 1, row[j] + 1))
    return row[-1]


BY_TOKENS = {"distinct": distinct, "exact_match": exact_match, "token_error_rate": token_error_rate}
