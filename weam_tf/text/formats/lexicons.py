"""Recognising a lexicon, and working out its layout from a sample of its rows."""

import collections
import functools
import itertools
import re
from collections.abc import Iterable, Sequence

from weam_tf.text.formats import annotations, joined_answers, sounds
from weam_tf.text.formats.annotations import INTEGER, PROBABILITY
from weam_tf.text.formats.comments import MARKS, TRAILING_COMMENT, Comments
from weam_tf.text.formats.entries import PROBABILITY_CELL, Lexicon
from weam_tf.text.formats.held_lines import SAMPLE_LINES
from weam_tf.text.formats.kinds import share
from weam_tf.text.lexicon_notation import NUMBERED_VARIANT, VISIBLE_TAB

# The share of a sample's entries that must have a trait for the lexicon to have it.
MAJORITY = 0.75

Rows = Sequence[list[str]]
Pair = tuple[str, str]


def find_lexicon(
    rows: Rows, lines: Iterable[str], declared: bool, keep_columns: bool
) -> Lexicon | None:
    """Return the layout with which to read a table as a lexicon, or None if it is not one.

    Args:
        rows: A sample of the table's rows.
        lines: All of the table's lines. They are iterated over several times.
        declared: Whether the file's name or `--delimiter space` says that it is a lexicon.
        keep_columns: Whether every column of a table with more than two must keep its position.
    """
    # Until the phones are known, any line that may be a comment is set aside.
    rows = [row for row in rows if not row[0].startswith(MARKS)] or [x for x in rows if any(x[1:])]
    is_tabbed = 2 * sum(any(row[1:]) for row in rows) > len(rows)
    is_wide = any(any(row[2:]) for row in rows)
    lexicon = weighted_lexicon(rows)
    # Tags that are joined to a word have no column until it is read as a lexicon.
    has_joined_tags = any(VISIBLE_TAB in row[0] for row in rows)
    if not lexicon or (keep_columns and not has_joined_tags):
        lexicon = Lexicon() if keep_columns and is_wide else _with_annotations(rows, lines)
    pairs = _pairs(lexicon, rows)
    words, answers = [word for word, _ in pairs], [answer for _, answer in pairs]

    are_words = share(lambda word: " " not in word, words) >= MAJORITY
    are_unspaced = share(lambda text: not re.search(r"[^,;| ] +[^,;| ]", text), answers) >= MAJORITY
    are_ipa = sounds.are_ipa(answers, words)
    are_phones = sounds.are_phones(answers) and (
        declared or (are_words and _are_headwords(words, answers, is_tabbed))
    )
    are_slashed = share(joined_answers.SLASHED.fullmatch, answers) > 0.5
    are_sounds = are_phones or are_slashed or (are_words and are_unspaced and are_ipa)
    is_known = declared or are_sounds or lexicon.has_visible_spaces
    if is_tabbed and not are_sounds and not lexicon.has_visible_spaces:
        # Other answers may begin with anything, so only a declared lexicon loses its probabilities.
        is_weighted = declared and PROBABILITY in lexicon.annotations
        lexicon = Lexicon({PROBABILITY}, lexicon.has_annotated_words) if is_weighted else Lexicon()
        pairs = _pairs(lexicon, rows)
    is_known = is_known or (are_words and (is_tabbed or are_unspaced) and _has_variants(lines))

    if are_slashed:
        lexicon.answer_separator = joined_answers.BETWEEN_SLASHES
    elif are_sounds or (is_tabbed and not is_wide and (are_ipa or (are_words and are_unspaced))):
        marked = _pairs(lexicon, _rows_with_separators(lines))
        lexicon.answer_separator = joined_answers.find_separator(pairs, marked, are_sounds)
    if not is_known and not lexicon.answer_separator:
        return None
    lexicon.has_numbered_variants = is_known
    if are_phones:
        lexicon.comments = Comments.among(answers, map("\t".join, rows))
    if is_tabbed and not declared:
        phones = collections.Counter(phone for text in answers for phone in text.split())
        lexicon.usual_phones = frozenset(x for x in phones if are_phones and phones[x] > 1)
    return lexicon


def _pairs(lexicon: Lexicon, rows: Iterable[list[str]]) -> list[Pair]:
    """Return the rows' `(word, answer)` pairs, without changing the lexicon's counts."""
    reader = lexicon.anew()
    reader.has_visible_spaces = False
    entries = (entry for row in rows for entry in reader.entries(row) if len(entry) > 1)
    return [(word, TRAILING_COMMENT.sub("", text)) for word, text, *_ in entries if text]


def weighted_lexicon(rows: Rows) -> Lexicon | None:
    """Return the layout of `--format lexiconp`, if most rows have it. Any answer may follow."""
    middle = [row[1] for row in rows if len(row) > 2 and not any(row[3:]) and " " not in row[0]]
    probabilities = [cell for cell in middle if PROBABILITY_CELL.fullmatch(cell)]
    has_counts = any(cell.isdecimal() and cell != "1" for cell in middle)
    if has_counts or 2 * len(probabilities) <= len(rows):
        return None
    return Lexicon({PROBABILITY, INTEGER}, has_visible_spaces=True)


def _with_annotations(rows: Rows, lines: Iterable[str]) -> Lexicon:
    """Return a layout with the annotations that these rows have after their words."""

    @functools.cache
    def listings() -> dict[str, int]:
        return collections.Counter(word for line in lines for word in line.split()[:1])

    def reader(has_annotated_words: bool) -> Lexicon:
        lexicon = Lexicon(has_annotated_words=has_annotated_words)
        parts = map(lexicon.split, rows)
        entries = [
            (_without_variant(word), rest, is_tabbed) for word, rest, is_tabbed in parts if rest
        ]
        lexicon.annotations = annotations.find_annotations(entries, listings)
        return lexicon

    lexicon = reader(False)
    first_cells = (annotations.ANNOTATED_WORD.fullmatch(row[0]) for row in rows if any(row[1:]))
    words = {found[1] for found in first_cells if found}
    if len(words) >= max(
        annotations.MIN_WORDS, len({row[0].partition(" ")[0] for row in rows}) / 2
    ):
        other = reader(True)
        parts = map(other.split, rows)
        fields = [annotations.without_annotations(*x[:2], other.annotations)[1] for x in parts]
        lexicon = other if 2 * sum(map(bool, fields)) > len(rows) else lexicon
    entries = [entry for row in rows for entry in lexicon.entries(row) if any(entry[1:])]
    lexicon.has_phones_in_cells = sounds.are_phones_in_cells([entry[1:] for entry in entries])
    # A table with further columns keeps them all in place, so that they can be named by number.
    is_wide = 2 * sum(any(entry[2:]) for entry in entries) > len(entries)
    return Lexicon() if is_wide and not lexicon.has_phones_in_cells else lexicon.anew()


def _are_headwords(words: Sequence[str], answers: Sequence[str], is_tabbed: bool) -> bool:
    """Return whether the first fields are headwords, and not labels or the start of a text."""
    if 4 * len(set(words)) < len(words):
        return False
    phones = {phone for text in answers for phone in text.split()}
    # A sentence's first word also occurs later in sentences, and `a;b c` has another delimiter.
    is_word = re.compile(r"[^,;|]{2,}").fullmatch
    return is_tabbed or share(lambda word: is_word(word) and word not in phones, words) > 0.6


def _rows_with_separators(lines: Iterable[str]) -> Rows:
    """Return rows that hold a possible separator of answers.

    Such rows may be too rare to show in the sample, so the whole file is searched.
    """
    marked = itertools.islice(filter(re.compile("[,;|]").search, lines), SAMPLE_LINES)
    return [[*map(str.strip, line.split("\t"))] for line in marked]


def _without_variant(word: str) -> str:
    return numbered[1] if (numbered := NUMBERED_VARIANT.fullmatch(word)) else word


def _has_variants(lines: Iterable[str]) -> bool:
    """Return whether numbers in brackets, as in `read(2)`, mark variants.

    They do if most such words also occur without a number, and most of their answers lack it.
    """

    def parted(line: str) -> tuple[str, str, str]:
        return line.partition("\t" if "\t" in line else " ")

    numbered, kept = [], 0
    for word, _, answer in (parted(line) for line in lines if ")" in line):
        if parts := NUMBERED_VARIANT.fullmatch(word):
            numbered.append(parts[1])
            kept += parts[2] in answer
    if 2 * kept >= len(numbered):
        return False
    bare = set(numbered).intersection(parted(line)[0] for line in lines)
    return share(bare.__contains__, numbered) > 0.5
