"""Turning a lexicon's rows into entries of a word and one answer."""

import collections
import dataclasses
import re
from collections.abc import Collection

from weam_tf.text.formats.annotations import (
    ANNOTATED_WORD,
    PROBABILITY,
    Entry,
    first_figure,
    without_annotations,
)
from weam_tf.text.formats.comments import MARKS, Comments
from weam_tf.text.formats.joined_answers import answers_in
from weam_tf.text.formats.kinds import MISSING_NUMBERS
from weam_tf.text.lexicon_notation import NUMBERED_VARIANT, as_one_word, cells_of_word

# Matches a cell that holds only a probability, with a decimal point or a decimal comma.
PROBABILITY_CELL = re.compile(r"1(?:[.,]0+)?|0?[.,]\d+|\d(?:[.,]\d+)?[eE](?:-\d+|\+0+)")


def _with_tags_in_word(cells: list[str]) -> list[str]:
    """Join a row's tags to its word, if they are in a cell of their own.

    A user who adds a row to `--format lexiconp` may well type a real tab before the tags.
    """
    is_weighted = len(cells) == 4 and PROBABILITY_CELL.fullmatch(cells[2])
    if not is_weighted or PROBABILITY_CELL.fullmatch(cells[1]):
        return cells
    return [as_one_word(f"{cells[0]}\t{cells[1]}"), *cells[2:]]


@dataclasses.dataclass
class Lexicon:
    """The layout of one lexicon file. It parses rows and counts what it leaves out of them."""

    # The kinds of field that stand between a word and its pronunciation.
    annotations: Collection[str] = ()
    has_annotated_words: bool = False  # whether the annotations are in the word's cell
    has_phones_in_cells: bool = False  # whether each phone has a cell of its own
    has_numbered_variants: bool = True  # whether `read(2)` is a variant of `read`
    has_visible_spaces: bool = False  # as `--format lexiconp` writes its words
    answer_separator: re.Pattern[str] | None = None
    comments: Comments = dataclasses.field(default_factory=Comments)
    # A line with no tab is a title unless it has one of these phones. None turns this check off.
    usual_phones: frozenset[str] | None = None

    # The number of lines that got each special treatment, for `remarks`.
    counts: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    # The probability of each entry that has one, by the entry's index.
    weights: dict[int, float] = dataclasses.field(default_factory=dict)
    made: int = 0  # the number of entries so far

    def anew(self) -> "Lexicon":
        """Return a copy with the same layout, and with its counts and weights reset."""
        return dataclasses.replace(self, counts=collections.Counter(), weights={}, made=0)

    def split(self, cells: list[str]) -> Entry:
        """Separate the word from the rest of its row, at the first tab or else the first space."""
        if not any(cells[1:]):
            word, *rest = cells[0].split(maxsplit=1)
            return word, "".join(rest), False
        if self.has_visible_spaces:
            cells = _with_tags_in_word(cells)
            if cells[2:] == [""] and PROBABILITY_CELL.fullmatch(cells[1]):  # its answer was deleted
                return cells[0], "", True
            if len(cells) == 3 and cells[1].lower() in ("", *MISSING_NUMBERS):
                return cells[0], cells[2], True
        if self.has_annotated_words and (parts := ANNOTATED_WORD.fullmatch(cells[0])):
            cells = [*parts.groups(), *cells[1:]]
        return cells[0], "\t".join(cells[1:]), True

    def entries(self, cells: list[str]) -> list[list[str]]:
        """Return a row of cells for each answer that the row lists."""
        word, rest, is_tabbed = self.split(cells)
        numbered = word[-1:] == ")" and NUMBERED_VARIANT.fullmatch(word)
        if numbered and self.has_numbered_variants:
            word = numbered[1]
            self.counts["with a variant's number left out"] += 1
        rest, fields = without_annotations(word, rest, self.annotations)
        if word.startswith(MARKS) and self.comments.is_comment(word, rest, is_tabbed):
            self.counts["left out as comments"] += 1
            return []
        if not is_tabbed and self._is_title(rest):
            self.made += 1
            return [cells]
        if "#" in rest:
            rest = self.comments.without_comment(rest, is_tabbed)

        row = (
            [word, " ".join(rest.split())]
            if self.has_phones_in_cells
            else [word, *rest.split("\t")]
        )
        entries = [row]
        if self.answer_separator:
            entries = [[word, x, *row[2:]] for x in answers_in(word, row[1], self.answer_separator)]
            self.counts["with several answers"] += len(entries) > 1
        if self.has_visible_spaces:
            entries = [[*cells_of_word(word), *entry[1:]] for entry in entries]
        for field in fields:
            self.counts[f"with {field.kind} left out"] += 1
            if field.kind == PROBABILITY and (weight := first_figure(field)) >= 0:
                for place in range(self.made, self.made + len(entries)):
                    self.weights[place] = weight
        self.made += len(entries)
        return entries

    def remarks(self) -> list[str]:
        """Return a sentence for the log on the lines that were changed or skipped, if any."""
        counts = [f"{count:,} {what}" for what, count in self.counts.items() if count]
        return [f"It is a lexicon. Lines: {', '.join(counts)}."] if counts else []

    def _is_title(self, rest: str) -> bool:
        phones = self.usual_phones
        return not rest or (phones is not None and phones.isdisjoint(rest.split()))
