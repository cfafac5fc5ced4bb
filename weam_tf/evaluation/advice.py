"""Warnings for scores that do not mean what they seem to."""

import logging
from collections.abc import Sequence
from typing import Any

import regex

from weam_tf.base.ids import UNKNOWN_WORD
from weam_tf.evaluation.overlap import UNSPACED
from weam_tf.evaluation.references import ReferenceSets, by_output, composed
from weam_tf.text.lines import is_blank

# The number of references that are inspected.
SAMPLE = 1000
# By BLEU tokenizer, the shortest run of characters of a script without spaces that counts as
# unsplit. Under `none` and `zh` the text may have been split into words, so only a longer run is a
# sentence.
SHORTEST_UNSPLIT_RUN = {"13a": 2, "intl": 2, "none": 10, "zh": 10}

log = logging.getLogger(__name__)


def on_references(given: ReferenceSets) -> None:
    """Warn if some outputs have no reference, or if the references are BPE pieces."""
    lacking = [n for n, texts in enumerate(by_output(given), start=1) if all(map(is_blank, texts))]
    if lacking:
        log.warning(
            f"{len(lacking):,} of {len(given[0]):,} outputs have no reference, the first on line "
            f"{lacking[0]}. They are scored against an empty one."
        )
    if sum("@@ " in (text or "") for text in given[0][:SAMPLE]) > len(given[0][:SAMPLE]) / 20:
        log.warning("The references are BPE pieces, which inflate scores. Remove '@@ ' first.")


def on_sacrebleu(hypotheses: Sequence[str], given: ReferenceSets) -> None:
    """Warn if composing accents changes a text, or if unknown words would count as matches."""
    pairs = list(zip(hypotheses, by_output(given), strict=True))
    if any(text != composed(text) for output, texts in pairs for text in (output, *texts)):
        log.warning("Accents were composed (NFC) for scoring, which the sacrebleu command omits.")
    if any(UNKNOWN_WORD in output and UNKNOWN_WORD in "".join(texts) for output, texts in pairs):
        log.warning(
            f"Outputs and references both have {UNKNOWN_WORD}, which BLEU and chrF count as a "
            f"match. Score against the untouched references."
        )


def on_bleu(scorer: Any, result: Any, references: Sequence[str | None], tokenize: str) -> None:
    """Warn if BLEU's tokenizer leaves the text unsplit, or if no output has 4 tokens.

    `scorer` is sacrebleu's BLEU metric, and `result` is the score that it computed.
    """
    sample = " ".join(filter(None, references[:SAMPLE]))
    if shortest := SHORTEST_UNSPLIT_RUN.get(tokenize):
        runs = regex.findall(f"[{UNSPACED}]{{{shortest},}}", scorer.tokenizer(sample))
        if sum(map(len, runs)) > len(sample) / 4:
            log.warning(
                f"The text is written without spaces, and the tokenizer {tokenize} does not split "
                f"it. Use --tokenize char, or --tokenize zh for Chinese."
            )
            return
    if not result.totals[-1]:
        log.warning(
            "No output has 4 tokens, so BLEU is 0. Use --metrics chrf,exact_match or "
            "--tokenize char."
        )
