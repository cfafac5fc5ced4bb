"""Annotations: the fields that a lexicon puts between a word and its pronunciation.

One rule reads every layout: a field after the word is left out if it is a number, a symbol in
brackets, a separator or the word again, unless the file shows that such fields are phones.
"""

import collections
import operator
import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from weam_tf.text.formats.kinds import NEARLY_ALL, share

# The kinds of annotation, worded as the log reports them.
PROBABILITY = "a probability"
INTEGER = "a number"
BRACKETS = "a symbol in brackets"
SEPARATOR = "a separator"
REPETITION = "the word again"
NUMBERS = (PROBABILITY, INTEGER)

# A spreadsheet may write a probability with a comma.
DECIMAL = r"-?(?:\d*\.\d+(?:[eE][-+]?\d+)?|\d[eE]-\d+|0,\d+|1,0+\b)"
NUMBER = rf"(?:{DECIMAL}|\d+)"
# Matches a probability, which three figures for the silence around the word may follow. Some phones
# are digits, so later integers are matched only if all three figures are present.
FIGURES = rf"{NUMBER}(?:\s+(?:{DECIMAL}|0)(?:\s+{NUMBER}){{2}}|(?:\s+{DECIMAL})*)"
BRACKETED = r"\[(?! )[^]\t]*]|\(\d+\)"
SEPARATORS = r"[-=]>|[-=:|→]"
# The last field of a line is always a phone, so an annotation must have more text after it.
GAP = re.compile(r"\s+(?=\S)")
# Figures end at a tab if they can, since the answer after it may begin with a number.
FIELD = re.compile(
    rf"(?:(?P<figures>{FIGURES}(?= *\t)|{FIGURES})|(?P<brackets>{BRACKETED})"
    rf"|(?P<separator>{SEPARATORS})){GAP.pattern}"
)
# A first cell that holds more than the word, as in `read 0.4<TAB>R EH D`.
ANNOTATED_WORD = re.compile(rf"(.+?) +((?:{NUMBER}|{BRACKETED}|{SEPARATORS}|\1)(?: .*)?)", re.I)
# The minimum number of words that must have an annotation which no tab separates from the rest.
# Fewer words may have such a field by chance.
MIN_WORDS = 3
# The minimum number of distinct integers that are taken for word counts. Tones have fewer values.
MIN_DISTINCT_COUNTS = 13

# A word, all that follows it, and whether its line has a tab.
Entry = tuple[str, str, bool]


class Field(NamedTuple):
    """One possible annotation. `kind` is a constant such as `PROBABILITY`."""

    kind: str
    text: str  # with the white space after it


def without_annotations(word: str, rest: str, kinds: Collection[str]) -> tuple[str, list[Field]]:
    """Split the leading annotations from an entry, and return the remainder and those fields.

    Args:
        word: The entry's word.
        rest: Everything that follows the word.
        kinds: The kinds of field that are annotations in this lexicon.
    """
    fields: list[Field] = []
    while (field := _first_field(word, rest, REPETITION in kinds)) and field.kind in kinds:
        if _repeats_kind(field, fields):
            break
        fields.append(field)
        rest = rest[len(field.text) :]
    return rest, fields


def first_figure(field: Field) -> float:
    """Return the first number in a field, which may have a decimal comma."""
    return float(field.text.split()[0].replace(",", "."))


def find_annotations(entries: Sequence[Entry], listings: Callable[[], dict[str, int]]) -> set[str]:
    """Return the kinds of field that precede the pronunciations in a lexicon.

    Args:
        entries: A sample of the lexicon's entries.
        listings: A function that returns how many entries each word has in the whole file.
    """
    kinds: set[str] = set()
    while True:
        evidence = _Evidence(entries, kinds, listings)
        if not (new := set(filter(evidence.is_annotation, evidence.leading))):
            # A rare probability may lie outside the sample.
            return kinds if PROBABILITY in evidence.leading else kinds | {PROBABILITY}
        kinds |= new


def _repeats_kind(field: Field, earlier: Sequence[Field]) -> bool:
    """Return whether the entry already has a field of this kind.

    The second such field is a phone: a digit after a probability, or `a` after `a a`.
    """
    kinds = NUMBERS if field.kind in NUMBERS else (field.kind,)
    return any(other.kind in kinds for other in earlier)


def _first_field(word: str, rest: str, may_repeat: bool) -> Field | None:
    is_repeated = may_repeat and rest[: len(word)].casefold() == word.casefold()
    if is_repeated and (gap := GAP.match(rest, len(word))):
        return Field(REPETITION, rest[: gap.end()])
    if not (found := FIELD.match(rest)):
        return None
    if found["figures"]:
        return Field(INTEGER if found["figures"].isdecimal() else PROBABILITY, found[0])
    return Field(BRACKETS if found["brackets"] else SEPARATOR, found[0])


class _Evidence:
    """The fields that lead a sample's entries, once the `known` kinds are left out."""

    def __init__(
        self, entries: Sequence[Entry], known: set[str], listings: Callable[[], dict[str, int]]
    ) -> None:
        self.size, self.listings = len(entries), listings
        self.leading: dict[str, list[tuple[str, Field, bool]]] = collections.defaultdict(list)
        self.later_symbols: set[str] = set()
        self.probabilities = 0
        for word, rest, is_tabbed in entries:
            rest, fields = without_annotations(word, rest, known)
            self.later_symbols.update(rest.split()[1:])
            self.probabilities += any(field.kind == PROBABILITY for field in fields)
            field = _first_field(word, rest, may_repeat=True)
            if field and field.kind not in known and not _repeats_kind(field, fields):
                self.leading[field.kind].append((word, field, is_tabbed))

    def is_annotation(self, kind: str) -> bool:
        """Return whether the leading fields of this kind are annotations, and not phones."""
        hits = self.leading[kind]
        words = [word for word, _, _ in hits]
        texts = [field.text.strip() for _, field, _ in hits]
        if kind == PROBABILITY:  # In `0.5kg<TAB>0.5 k g`, the number is a part of the word.
            return 2 * sum(map(operator.contains, words, texts)) <= len(hits)
        if kind == INTEGER and self.probabilities and set(texts) == {"1"}:  # short for 1.0
            in_own_cells = all("\t" in field.text for _, field, _ in hits)
            return in_own_cells or 2 * (len(hits) + self.probabilities) > self.size

        is_usual = 2 * len(hits) > self.size
        is_phone = share(self.later_symbols.__contains__, texts) > 0.5
        in_cell_of_sounds = [is_tabbed and "\t" not in field.text for _, field, is_tabbed in hits]
        if all(in_cell_of_sounds) and (is_phone or len(set(words)) < MIN_WORDS):
            return False
        if kind == INTEGER:
            are_counts = is_usual and not is_phone and len(set(texts)) >= MIN_DISTINCT_COUNTS
            return are_counts or self._are_variant_numbers(words, texts, least=1 if is_usual else 2)
        if kind == REPETITION:  # A short word, such as `a`, may well be its own first phone.
            return is_usual and not is_phone and max(map(len, words)) > 2
        return not is_phone and (is_usual or kind == BRACKETS)

    def _are_variant_numbers(
        self, words: Sequence[str], numbers: Sequence[str], least: int
    ) -> bool:
        """Return whether the numbers count the variants of their words.

        A variant's number never exceeds the number of its word's entries, whereas a tone may.
        """
        listings = self.listings()
        fitting = sum(
            listings.get(word, 0) >= max(float(number), least)
            for word, number in zip(words, numbers, strict=True)
        )
        return fitting >= NEARLY_ALL * len(words)
