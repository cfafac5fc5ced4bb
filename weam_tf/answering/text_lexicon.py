"""Writing the lexicon of a text's words, and the table of those that are most worth checking."""

import collections
import dataclasses
import heapq
import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from weam_tf.answering.answerer import Answerer
from weam_tf.answering.kaldi import FORMATS, NO_ANSWER, entry_lines, usable_answers
from weam_tf.answering.results import Hypothesis
from weam_tf.answering.windows import aligned
from weam_tf.base.errors import InputError, check_choice
from weam_tf.base.files import PathLike, write_lines
from weam_tf.settings.search import SearchOptions
from weam_tf.text.cleaning import compiled
from weam_tf.text.formats.reviews import ANSWERS_PER_ROW, ReviewRow, review_lines
from weam_tf.text.lines import printable

# The closing summary names this many words that have no answer, and this much of each.
MAX_NAMED_WORDS = 30
MAX_NAMED_CHARACTERS = 40
# Matches a word with no digit or symbol.
SPELT_IN_LETTERS = r"[\pL\pM\p{Pd}\p{Cf}'\u2019]+"

# Wraps an iterable to show how far it has got, as `tqdm` does. It gets `unit=` and `total=`.
Progress = Callable[..., Iterable[Any]]
Counts = collections.Counter[str]

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Coverage:
    """How often each word of a text occurs, by where its answer came from.

    Attributes:
        listed: The words that the lexicon lists.
        predicted: The words that the model answered.
        unanswered: The words that the model cannot read, or whose answer cannot be written.
    """

    listed: Counts = dataclasses.field(default_factory=collections.Counter)
    predicted: Counts = dataclasses.field(default_factory=collections.Counter)
    unanswered: Counts = dataclasses.field(default_factory=collections.Counter)

    def __str__(self) -> str:
        kinds = {
            "From the lexicon": self.listed,
            "From the model": self.predicted,
            "With no answer": self.unanswered,
        }
        total, distinct = (sum(map(f, kinds.values())) for f in (collections.Counter.total, len))
        lines = [f"Words in the text: {total:,} ({distinct:,} distinct)."]
        for name, counts in kinds.items():
            share = counts.total() / max(total, 1)
            lines.append(f"{name}: {counts.total():,} ({len(counts):,} distinct), or {share:.1%}.")
        if commonest := self.unanswered.most_common(MAX_NAMED_WORDS):
            names = [f"{printable(x[:MAX_NAMED_CHARACTERS])} ({count:,})" for x, count in commonest]
            if others := len(self.unanswered) - len(names):
                names.append(f"and {others:,} more")
            lines.append(f"The model could not read or answer: {', '.join(names)}.")
        return "\n".join(lines)


def write_lexicon(
    model: Answerer,
    texts: Iterable[str],
    out: PathLike | TextIO,
    *,
    format: str = "lexicon",
    n_best: int = 1,
    missing: bool = False,
    progress: Progress | None = None,
) -> Coverage:
    """Write a sorted lexicon of the words of a text, and return how much of the text it covers.

    Args:
        model: A word model from `load`. A word that its `lexicon=` lists gets all of its listed
            answers.
        texts: Lines of running text, such as those of `read_transcripts`.
        out: A file's path, or a text stream.
        format: `"lexicon"`, or `"lexiconp"` for Kaldi's form with probabilities.
        n_best: The most answers that the model gives for a word.
        missing: Write only the words that the model's lexicon lacks.
        progress: A function such as `tqdm`, which wraps the lines and then the words.
    """
    check_choice("format", format, FORMATS)
    coverage, weighted = Coverage(), format == "lexiconp"
    answered = _answered(model, texts, n_best, weighted, coverage, progress)
    kept = ((word, x) for word, x in answered if not (missing and word in coverage.listed))
    write_lines((line for word, x in kept for line in entry_lines(word, "", x, weighted)), out)
    log.info(coverage)
    return coverage


def write_review(
    model: Answerer,
    texts: Iterable[str],
    out: PathLike | TextIO,
    size: int,
    *,
    progress: Progress | None = None,
) -> Coverage:
    """Write a table of the words that are most worth checking, and return the text's coverage.

    The words that the model's lexicon lacks are ranked by their expected errors: the count times
    the probability that the answer is wrong. `read_pairs` reads the corrected table.

    Args:
        model, texts, out, progress: As in `write_lexicon`.
        size: The most words in the table.
    """
    check_review_size(size)
    coverage = Coverage()

    def rows() -> Iterator[ReviewRow]:
        for word, answers in _answered(model, texts, ANSWERS_PER_ROW, False, coverage, progress):
            if word in coverage.predicted:
                probability = math.exp(max(answers.values()))
                yield ReviewRow(word, list(answers), probability, coverage.predicted[word])
            # The table becomes training data. A new letter is worth learning, but a model that has
            # seen a few numbers would make up sounds for all the others.
            elif word in coverage.unanswered and compiled(SPELT_IN_LETTERS).fullmatch(word):
                yield ReviewRow(word, [], 0, coverage.unanswered[word])

    chosen = heapq.nlargest(size, rows(), key=lambda x: x.occurrences * (1 - x.probability))
    write_lines(review_lines(chosen), out)
    log.info(coverage)
    occurrences = sum(row.occurrences for row in chosen)
    log.info(f"Words to review: {occurrences:,} ({len(chosen):,} distinct).")
    return coverage


def check_review_size(size: int) -> None:
    """Raise `InputError` unless `size` is a possible number of words to review."""
    if size < 1:
        raise InputError(f"The number of words to review must be at least 1, not {size}.")


def _answered(
    model: Answerer,
    texts: Iterable[str],
    n_best: int,
    weighted: bool,
    coverage: Coverage,
    progress: Progress | None,
) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield each word with its answers' log-probabilities, in order, and add it to `coverage`."""
    beam_size = max(model.search_options({}).beam_size, n_best)
    SearchOptions(n_best=n_best, beam_size=beam_size)  # refuse a mistake before the slow reading
    shown = progress or (lambda items, **_: items)
    counts = _word_counts(model, texts, shown)
    words = sorted(counts)

    def look_up(word: str) -> list[Hypothesis]:
        return model.lexicon.look_up(word) if model.lexicon else []

    left_out: Counts = collections.Counter()
    unlisted = (word for word in words if not look_up(word))
    searched = model.stream(unlisted, n_best=n_best, beam_size=beam_size, warn=False)
    for word in shown(words, unit="words", total=len(words)):
        listed = look_up(word)
        answers, reasons = usable_answers(word, "", listed or next(searched), weighted)
        left_out.update(x for x in reasons if x != NO_ANSWER)
        answered = coverage.listed if listed else coverage.predicted
        (answered if answers else coverage.unanswered)[word] = counts[word]
        yield word, answers
    if left_out:
        log.warning(f"Left out. {'. '.join(f'{why}: {n:,}' for why, n in left_out.items())}.")


def _word_counts(model: Answerer, texts: Iterable[str], progress: Progress) -> Counts:
    if isinstance(texts, str | os.PathLike):
        raise InputError(
            "Expected lines of text. To read a file or a folder, use read_transcripts."
        )
    if model.source.tagged:
        raise InputError(
            "This model needs tags with each word, and running text has none. Give a list of words "
            "with their tags to weam generate --format lexicon."
        )
    splitter = model.word_splitter()
    rows = progress(aligned([texts]), unit="lines", total=None)
    counts = collections.Counter(word.spelling for (text,) in rows for word in splitter.words(text))
    if not counts:
        raise InputError("The text has no words.")
    return counts
