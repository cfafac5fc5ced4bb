"""Answers as the lines of a lexicon for Kaldi or the Montreal Forced Aligner."""

import collections
import logging
import math
import re
from collections.abc import Iterable, Iterator

from weam_tf.answering.results import Hypothesis
from weam_tf.text.cleaning import clean
from weam_tf.text.lexicon_notation import (
    NUMBERED_VARIANT,
    VISIBLE_SPACE,
    VISIBLE_TAB,
    as_one_word,
    marked_as_tags,
)
from weam_tf.text.tags import tags_of, text_of

FORMATS = ("lexicon", "lexiconp")
# Kaldi refuses a probability of 0, and the aligner would take an exponent for a phone.
DECIMALS = 6
RESERVED_WORDS = ("<s>", "</s>", "<eps>", "#0")
RESERVED_PHONE = re.compile(r"(?:^| )(?:#|<eps>(?: |$))")
NO_ANSWER = "Sources with no answer"

log = logging.getLogger(__name__)


def lexicon_lines(
    answered: Iterable[tuple[str, list[Hypothesis]]], weighted: bool, tagged: bool
) -> Iterator[str]:
    """Yield a line for each answer, likeliest first, and then log what was left out.

    Args:
        answered: Each source with its hypotheses. A source that is repeated is written once.
        weighted: Write Kaldi's `lexiconp.txt`, which has probabilities and one field for a source.
        tagged: Whether the sources carry tags.
    """
    seen = set[tuple[str, str]]()
    left_out: dict[str, list[int]] = collections.defaultdict(list)  # line numbers, by the reason
    for number, (source, found) in enumerate(answered, start=1):
        word = clean(text_of(source) if tagged else source)
        tags = _joined_tags(source) if tagged else ""
        if not word or (word, tags) in seen:
            continue
        seen.add((word, tags))
        answers, reasons = usable_answers(word, tags, found, weighted)
        for reason in reasons:
            left_out[reason].append(number)
        yield from entry_lines(word, tags, answers, weighted)
    if left_out:
        counts = (f"{why}: {len(at):,} (first at line {at[0]:,})" for why, at in left_out.items())
        log.warning(f"Left out of the lexicon. {'. '.join(counts)}.")


def usable_answers(
    word: str, tags: str, found: list[Hypothesis], weighted: bool
) -> tuple[dict[str, float], list[str]]:
    """Return the answers that a lexicon can hold, and the reasons why others are left out.

    The answers come likeliest first, each with its log-probability.

    Args:
        word: The cleaned source.
        tags: The source's tags, joined by semicolons, or `""`.
        found: The source's hypotheses.
        weighted: Whether the lexicon is Kaldi's `lexiconp.txt`.
    """
    if reason := _fault_of_source(word, tags, found, weighted):
        return {}, [reason]
    answers: dict[str, float] = {}
    reasons = []
    for hypothesis in sorted(found, key=lambda each: -each.log_probability):
        text = clean(hypothesis.text)
        if reason := _fault_of_answer(text, hypothesis.finished, weighted):
            reasons.append(reason)
        else:
            answers.setdefault(text, hypothesis.log_probability)
    return answers, reasons


def entry_lines(word: str, tags: str, answers: dict[str, float], weighted: bool) -> Iterator[str]:
    """Return a line for each of the `answers` that `usable_answers` gave for these arguments."""
    return (_weighted_lines if weighted else _plain_lines)(word, tags, answers)


def _joined_tags(source: str) -> str:
    """Return the source's tags with semicolons for spaces, which a model reads alike."""
    return re.sub(r"[;,]? [;, ]*", ";", clean(tags_of(source)).replace(" (", "(")).rstrip(";")


def _fault_of_source(word: str, tags: str, found: list[Hypothesis], weighted: bool) -> str | None:
    if not any(clean(hypothesis.text) for hypothesis in found):
        return NO_ANSWER
    if any(hypothesis.truncated for hypothesis in found):
        return "Sources that were cut to the length limit"
    if word in RESERVED_WORDS and not tags:
        return f"Words that Kaldi reserves ({', '.join(RESERVED_WORDS)})"
    has_notation = weighted and (VISIBLE_SPACE in word + tags or VISIBLE_TAB in word + tags)
    if has_notation or NUMBERED_VARIANT.fullmatch(f"{word}{tags * weighted}".rstrip()):
        return "Sources that would be read back as other words"
    return None


def _fault_of_answer(text: str, finished: bool, weighted: bool) -> str | None:
    if not text:
        return "Empty answers"
    if not finished:
        return "Answers that reached the length limit"
    if weighted and RESERVED_PHONE.search(text):
        return "Answers with a phone that Kaldi reserves (<eps>, or one that begins with #)"
    return None


def _plain_lines(word: str, tags: str, answers: dict[str, float]) -> Iterator[str]:
    source = f"{word}\t{marked_as_tags(tags)}" if tags else word
    return (f"{source}\t{text}" for text in answers)


def _weighted_lines(word: str, tags: str, answers: dict[str, float]) -> Iterator[str]:
    """Yield lines with probabilities, scaled as in Kaldi so that the likeliest answer has 1."""
    source = as_one_word(f"{word}\t{tags}" if tags else word)
    for text, log_probability in answers.items():
        ratio = math.exp(log_probability - max(answers.values()))
        yield f"{source}\t{max(ratio, 10**-DECIMALS):.{DECIMALS}f}\t{text}"
