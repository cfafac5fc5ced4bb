"""The tables of `weam lexicon --review` and `weam check`, and reading them back once corrected."""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from weam_tf.base.errors import InputError
from weam_tf.text.cleaning import compiled
from weam_tf.text.formats.columns import Columns, collected, say_what_was_read
from weam_tf.text.formats.headers import SEARCH_ROWS, Header, header_with
from weam_tf.text.formats.held_lines import SAMPLE_LINES
from weam_tf.text.formats.tables import Table, rows_of
from weam_tf.text.lines import normalized_spaces
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import tags_of, text_of

WORD, ANSWER = "word", "best answer"
SOURCE, TAGS, LISTED = "source", "tags", "listed answer"
# A table is recognised by the headings of its pairs, so its other columns may be changed freely.
PAIR_HEADINGS = ((WORD, ANSWER), (SOURCE, LISTED))
CHECK_HEADINGS = (LISTED, "model's answer", "least likely token", "probability")
HEADINGS = (WORD, ANSWER, "probability", "count", "second answer", "third answer")
ANSWERS_PER_ROW = 3
# Without it, Excel does not open a file as UTF-8.
BYTE_ORDER_MARK = "\ufeff"
# The usual apostrophe will not do: some spreadsheets drop it, and words such as `'n` begin with it.
ESCAPE = "\\"
# Matches, in any case, the start of a cell that a spreadsheet would run or change. The server's
# page uses it in JavaScript too.
NEEDS_ESCAPE = (
    "[=+@\uff1d\uff0b\uff20\uff0d-]"  # a formula
    r"""|['"#\\]"""  # a quote, an error such as #N/A, or our own escape
    r"|\P{L}*\p{Nd}|\p{L}{3,}[ ./-]?\p{Nd}+$"  # a number, or a date such as mar-1
    r"|(?:true|false)$"
)
# A column with fewer `?` than this is never refused, since X-SAMPA writes a glottal stop as `?`.
MIN_LOST_CHARACTERS = 10
_ANSWER = f"(?:{ANSWER}|{LISTED})"
_DELIMITER = re.compile(rf'([\t,;|]) *"?{_ANSWER}\b|\b{_ANSWER}"? *([\t,;|])', re.IGNORECASE)


class ReviewRow(NamedTuple):
    """A word to be checked, with the model's answers and the best one's probability."""

    word: str
    answers: Sequence[str]
    probability: float
    occurrences: int


class CheckedPair(NamedTuple):
    """A pair, with what a model that did not train on it makes of it."""

    source: str
    target: str
    answer: str  # the model's own
    token: str  # the least likely token of the target
    probability: float  # of that token in a word, and of an average token in a sentence


def check_lines(rows: Iterable[CheckedPair], tagged: bool) -> Iterator[str]:
    """Yield the header and a tab-separated line for each row. Tags get a column of their own."""
    yield BYTE_ORDER_MARK + "\t".join([SOURCE, *[TAGS] * tagged, *CHECK_HEADINGS])
    for source, *others, probability in rows:
        texts = [text_of(source), tags_of(source), *others] if tagged else [source, *others]
        yield "\t".join([*(_cell(normalized_spaces(x)) for x in texts), f"{probability:.6f}"])


def review_lines(rows: Iterable[ReviewRow]) -> Iterator[str]:
    """Yield the header and a tab-separated line for each row."""
    yield BYTE_ORDER_MARK + "\t".join(HEADINGS)
    for word, answers, probability, occurrences in rows:
        best, *others = map(_cell, [*answers, *[""] * ANSWERS_PER_ROW][:ANSWERS_PER_ROW])
        yield "\t".join([_cell(word), best, f"{probability:.3f}", str(occurrences), *others])


def _cell(text: str) -> str:
    """Return a cell that a spreadsheet keeps as this text.

    >>> print(_cell("@ b aU t"), _cell("true"), _cell("a,=b"), _cell("plain"))
    \\@ b aU t \\true "a,=b" plain
    """
    if compiled(f"(?i){NEEDS_ESCAPE}").match(text):
        text = ESCAPE + text
    # A spreadsheet may split at commas and semicolons too, and take what follows for a formula.
    return '"' + text.replace('"', '""') + '"' if re.search("[,;]", text) else text


def review_delimiter(head: Sequence[str]) -> str | None:
    """Return the delimiter of a review table that opens with these lines, or else None."""
    for line in itertools.islice(filter(str.strip, head), SEARCH_ROWS):
        if found := _DELIMITER.search(line):
            delimiter = found[1] or found[2]
            if any(map(Header(0, line.split(delimiter)).has, PAIR_HEADINGS)):
                return delimiter
    return None


def review_pairs(table: Table, columns: Columns | None) -> Pairs | None:
    """Return the pairs of a review table, or None if the table is not one.

    Args:
        table: The table. Its lines are consumed if it is a review table.
        columns: These are used only if they are headings of the table. Any others describe the
            training file, beside which the table is given.
    """
    for names in PAIR_HEADINGS:
        if header := header_with(names, table.top()):
            return _pairs_under(header, names, table, columns)
    return None


def _pairs_under(
    header: Header, names: tuple[str, str], table: Table, columns: Columns | None
) -> Pairs:
    if not (columns and len(columns.names) == len(columns.all) == 2 and header.has(columns.names)):
        columns = Columns(*names)
    source, target = map(header.place, columns.names)
    tags = [header.place(TAGS)] if header.has((LISTED, TAGS)) else []

    def texts() -> Iterator[tuple[str, str]]:
        for number, cells in rows_of(table.lines.released()):
            cells = [x.removeprefix(ESCAPE) for x in cells] + [""] * len(header.cells)
            # Tables that were joined repeat their header.
            is_header = Header(number, cells).has(names)
            if number > header.number and not is_header and (cells[source] or cells[target]):
                yield "\t".join(cells[place] for place in [source, *tags]), cells[target]

    say_what_was_read(table.name, columns, [], ["It is a review table."])
    pairs = collected(texts(), None)  # its columns describe no other file
    if _has_lost_characters(pairs.sources) or _has_lost_characters(pairs.targets):
        raise InputError(
            f'{table.name} is full of "?", which a spreadsheet writes for each character that the '
            f'chosen format lacks. Save the table again as .xlsx or as "CSV UTF-8".'
        )
    return pairs


def _has_lost_characters(texts: Sequence[str]) -> bool:
    """Return whether `?` is the commonest character, which means that others were lost."""
    counts = collections.Counter("".join(texts[:SAMPLE_LINES]).replace(" ", ""))
    marks = counts.pop("?", 0)
    return marks >= MIN_LOST_CHARACTERS and marks > max(counts.values(), default=0)
