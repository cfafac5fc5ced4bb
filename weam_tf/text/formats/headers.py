"""Finding the row that names a table's columns."""

import dataclasses
import itertools
import re
import unicodedata
from collections.abc import Sequence

from weam_tf.text.formats import kinds
from weam_tf.text.formats.columns import USUAL_NAMES, heading, named_sides
from weam_tf.text.lexicon_notation import is_marked_as_tags

# The number of rows at the top of a table that are searched for a header.
SEARCH_ROWS = 10
# Words in the heading of a column of notes or credits.
NOTE_WORDS = frozenset(
    """attribution author comment comments credit credits license licence note notes remark
    remarks url""".split()  # noqa: SIM905
)
# Words that are common in column headings.
HEADING_WORDS = NOTE_WORDS.union(
    """source src target tgt trg input output text sentence original translation reference ref mr
    question answer prompt response completion article document summary word lemma form inflected
    tag tags features msd pos spelling pronunciation phones phonemes graphemes ipa transcription
    instruction query reply grapheme phoneme orthography pron transliteration native
    latin label id index nr count frequency probability score language lang
    arabic chinese czech dutch english finnish french german greek hindi hungarian italian japanese
    korean polish portuguese russian spanish swedish turkish ukrainian vietnamese deutsch englisch
    français anglais español inglés
    """.split()  # noqa: SIM905
)
# A column needs this many cells to show a pattern that its heading could break.
MIN_COLUMN_CELLS = 20
# A trait counts as absent from a column if less than this share of the column has it.
NEGLIGIBLE_SHARE = 0.01

Row = tuple[int, list[str]]  # a line number and its cells


@dataclasses.dataclass(frozen=True)
class Header:
    """The row that names a table's columns, with its line number."""

    number: int
    cells: list[str]

    def place(self, name: str) -> int:
        """Return the index of the first column with this name."""
        return list(map(heading, self.cells)).index(heading(name))

    def has(self, names: Sequence[str]) -> bool:
        """Return whether the header has all of the names."""
        return set(map(heading, names)) <= set(map(heading, self.cells))


def header_with(names: Sequence[str], top: Sequence[Row]) -> Header | None:
    """Return the first row of `top` that holds all the names. A title may stand above it."""
    return next((header for row in top if (header := Header(*row)).has(names)), None)


def unasked_header(top: Sequence[Row], sample: Sequence[list[str]]) -> Header | None:
    """Detect a header when the user named no columns, or return None.

    The header is a row of `top` that looks like column names, unlike the rows of `sample`.
    """
    wide = [(number, cells) for number, cells in top if sum(map(bool, cells)) > 1]
    if wide and len(wide[0][1]) == 3 and _is_surely_data(wide[0][1][1]):
        return None
    for names in USUAL_NAMES:
        header = header_with(names, wide)
        # In a list of words, `input` and `output` may be a pair like those above it.
        if header and (names != USUAL_NAMES[-1] or header.number == wide[0][0]):
            return header
    numbers = {number for number, _ in top}
    for number, cells in wide:
        is_first = number == wide[0][0]
        if is_first or number - 1 not in numbers:  # A blank line sets a table off from its title.
            others = [row for row in sample if row != cells]
            tests = [_reads_as_names] + [_has_word_above_data, _is_unlike_its_columns] * is_first
            # A file of one row is a pair, unless its words name the two sides.
            if (others or named_sides(cells)) and any(test(cells, others) for test in tests):
                return Header(number, cells)
    return None


def title_end(top: Sequence[Row]) -> int:
    """Return the last line number of a title that a blank line sets off from the table, or 0."""
    for (before, _), (number, cells) in itertools.pairwise([(0, []), *top]):
        if sum(map(bool, cells)) > 1:
            return before if number > before + 1 else 0
    return 0


def _is_surely_data(cell: str) -> bool:
    """Return whether the cell is a probability or marked tags, as `weam generate` writes them.

    Such a cell is never a column's name or a title.
    """
    return re.fullmatch(r"[01][.,]\d+", cell) is not None or is_marked_as_tags(cell)


def _reads_as_names(cells: list[str], others: Sequence[list[str]]) -> bool:
    names = [heading(cell) for cell in cells if cell]
    if len(names) == 2 and named_sides(names):
        return True
    if len(set(names)) < len(names) or not all(map(_is_name, names)):
        return False
    # `de` and `da` are languages, but among other short words they are words.
    longest = max(map(len, names))
    return longest > 3 or not any(max(map(len, row)) <= longest for row in others)


def _is_name(name: str) -> bool:
    words = re.findall(r"[^\W\d_]+", name)
    # Such as `source_text`, `Text (de)` or `sentence1`.
    known = set(words) - kinds.LANGUAGES
    is_plain = re.fullmatch(r"[\w ()-]+", name) is not None
    return kinds.is_language(name) or (
        is_plain and len(words) <= 2 and set() < known <= HEADING_WORDS
    )


def _has_word_above_data(cells: list[str], others: Sequence[list[str]]) -> bool:
    """Return whether the row has a word above numbers or tags, in a table of 3 or more columns."""
    columns = kinds.filled_columns(others)
    if sum(map(bool, columns)) < 3 or any(columns[len(cells) :]):
        return False
    for place, (cell, column) in enumerate(zip(cells, columns, strict=False)):
        is_word = re.fullmatch(r"[^\d;]+", cell) and cell.lower() not in kinds.MISSING_NUMBERS
        # pandas leaves the heading of its index empty.
        if (is_word or (place == 0 and not cell)) and len(column) == len(others):
            if kinds.are_numbers(column) and all(re.search(r"\d", each) for each in column):
                return True
            if cell != cell.upper() and kinds.are_tags(column) and cell not in ";".join(column):
                return True
    return False


def _is_unlike_its_columns(cells: list[str], others: Sequence[list[str]]) -> bool:
    """Return whether the row has a name that its column could not hold, as in `latin,cyrillic`."""
    names = [heading(cell) for cell in cells if cell]
    are_plain = all(re.fullmatch(r"[^\W\d]{3,}([ -]\w+)?", name) for name in names)
    if not are_plain or len(set(names)) < len(names) or len(set(map(_scripts, names))) > 1:
        return False
    return any(
        len(column) >= MIN_COLUMN_CELLS
        and (_differs_in_script(cell, column) or _is_word_above_phones(cell, column))
        for cell, column in zip(cells, kinds.filled_columns(others), strict=False)
        if cell
    )


def _differs_in_script(cell: str, column: Sequence[str]) -> bool:
    """Return whether a would-be heading is in a different script from the column under it."""
    own, scripts = _scripts(cell), list(map(_scripts, column))
    is_text = sum(map(bool, scripts)) >= kinds.NEARLY_ALL * len(column)
    return is_text and sum(bool(own & each) for each in scripts) < NEGLIGIBLE_SHARE * len(column)


def _is_word_above_phones(cell: str, column: Sequence[str]) -> bool:
    """Return whether the cell is a word above short space-separated symbols, such as phones."""
    if not cell.isalpha() or len(cell) <= 3:
        return False
    symbols = [symbol for each in column for symbol in each.split()]
    longer = kinds.share(lambda symbol: len(symbol) >= len(cell), symbols)
    is_spaced = kinds.share(lambda each: " " in each, column) >= kinds.NEARLY_ALL
    are_short = sum(map(len, symbols)) < 2.5 * len(symbols)
    return is_spaced and are_short and longer < NEGLIGIBLE_SHARE


def _scripts(text: str) -> frozenset[str]:
    """Return the scripts of the text's letters.

    A letter's Unicode name begins with its script, as in `CYRILLIC SMALL LETTER A`.
    """
    return frozenset(unicodedata.name(x, "").partition(" ")[0] for x in set(text) if x.isalpha())
