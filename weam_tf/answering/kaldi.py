"""Answers as the lines of a lexicon for Kaldi or the Montreal Forced Aligner."""

import logging
import math
from collections.abc import Iterable, Iterator

from weam_tf.answering.results import Hypothesis
from weam_tf.text.cleaning import clean
from weam_tf.text.tags import tags_of, text_of

# Kaldi refuses a probability of 0, and the aligner would take an exponent for a phone.
DECIMALS = 6

log = logging.getLogger(__name__)


def lexicon_lines(
    answered: Iterable[tuple[str, list[Hypothesis]]], weighted: bool, tagged: bool
) -> Iterator[str]:
    """Neither takes an empty pronunciation, and Kaldi takes no line twice."""
    written, warned = set[str](), False
    for number, (source, found) in enumerate(answered, start=1):
        word = clean(text_of(source) if tagged else source)
        entry = f"{word}\t{clean(tags_of(source))}" if tagged else word
        if not word or entry in written:
            continue
        written.add(entry)
        answers = {clean(x.text): x.log_probability for x in found if clean(x.text)}
        if not answers:
            log.warning(f"Line {number} has no answer, so the lexicon lacks it.")
        if " " in word and not warned:
            log.warning(f"Line {number} has a space. Kaldi would read only its first word.")
            warned = True
        if weighted:
            yield from (f"{entry}\t{share}\t{text}" for text, share in _scaled(answers))
        else:
            yield from (f"{entry}\t{text}" for text in answers)


def _scaled(answers: dict[str, float]) -> Iterator[tuple[str, str]]:
    """Likeliest first, which is 1."""
    for text in sorted(answers, key=lambda text: -answers[text]):
        share = math.exp(answers[text] - max(answers.values()))
        yield text, f"{max(share, 10**-DECIMALS):.{DECIMALS}f}"
