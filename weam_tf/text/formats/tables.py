"""Pairs from a table: delimited text, a lexicon or a spreadsheet."""

import collections
import dataclasses
import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import (
    Column,
    Columns,
    collected,
    heading,
    say_what_was_read,
    shown,
    tagged,
)
from weam_tf.text.formats.headers import SEARCH_ROWS, Header, Row, header_with, unasked_header
from weam_tf.text.formats.held_lines import HeldLines
from weam_tf.text.formats.kinds import filled_columns
from weam_tf.text.formats.lexicons import find_lexicon
from weam_tf.text.formats.roles import find_roles
from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Table:
    name: PathLike
    lines: HeldLines  # with tabs between the cells
    delimiter: str = "\t"  # as the file had it
    is_lexicon: bool = False

    def top(self) -> list[Row]:
        return list(itertools.islice(rows_of(self.lines), SEARCH_ROWS))


def rows_of(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if not is_blank(line):
            yield number, list(map(str.strip, line.split("\t")))


def table_pairs(table: Table, columns: Columns | None) -> Pairs:
    top = table.top()
    sample = [cells for _, cells in rows_of(table.lines.sample())]
    header = _header(table, columns, top, sample)
    rows = rows_of(table.lines.released())
    remarks = []
    if header:
        above = [cells for number, cells in top if number <= header.number]
        sample = [cells for cells in sample if cells not in above]
        # Files that were joined repeat their header.
        rows = (row for row in rows if row[0] > header.number and row[1] != header.cells)
        title = ", and the lines above it are left out" if len(above) > 1 else ""
        remarks.append(f"Line {header.number} is the header{title}.")

    beyond_two = columns is not None and not set(columns.all) <= {1, 2}
    if lexicon := find_lexicon(sample, table.lines, table.is_lexicon, bool(header) or beyond_two):
        sample = [entry for cells in sample for entry in lexicon.entries(cells)]
        lexicon.counts.clear()
        rows = ((number, entry) for number, cells in rows for entry in lexicon.entries(cells))

    reasons: dict[int, str] = {}
    if columns:
        places = [_place(column, header) for column in columns.all]
    elif roles := find_roles(sample, header):
        places, reasons = roles
        source, target, *tags = (_column(place, header) for place in places)
        columns = Columns(source, target, tuple(tags))
    else:
        raise _ambiguous(table, [cells for _, cells in top])

    pairs = collected(_picked(table, rows, places, _usual_width(sample, header)), columns)
    left_out = [
        shown(_column(place, header)) + (f" ({reasons[place]})" if place in reasons else "")
        for place, cells in enumerate(filled_columns(sample))
        if cells and place not in places
    ]
    remarks += lexicon.remarks() if lexicon else []
    say_what_was_read(table.name, columns, left_out, remarks)
    return pairs


def _header(
    table: Table, columns: Columns | None, top: list[Row], sample: list[list[str]]
) -> Header | None:
    if not columns or not columns.names:
        return unasked_header(top, sample)
    if header := header_with(columns.names, top):
        return header
    raise InputError(
        f"{table.name} has no header with the columns {' and '.join(map(repr, columns.names))}. "
        f"Split at {table.delimiter!r}, its first row is {_cut(top[0][1] if top else [])}. Check "
        f"--columns and --delimiter."
    )


def _place(column: Column, header: Header | None) -> int:
    return header.place(column) if header and isinstance(column, str) else int(column) - 1


def _column(place: int, header: Header | None) -> Column:
    """By its name if that is its own, since another file may have the columns in another order."""
    names = header.cells if header else []
    name = names[place] if place < len(names) else ""
    return name if name and list(map(heading, names)).count(heading(name)) == 1 else place + 1


def _ambiguous(table: Table, top: list[list[str]]) -> InputError:
    first = next((cells for cells in top if sum(map(bool, cells)) > 2), top[0])
    return InputError(
        f"{table.name} has more than two columns, and begins {_cut(first)}. Say which are the "
        f"source and the target with --columns (columns= in Python), by name or by number: 2,3 is "
        f"source 2 and target 3, and 2+1,3 adds the tags in 1. If the row is split wrongly, give "
        f"--delimiter."
    )


def _cut(cells: list[str]) -> list[str]:
    return [cell[:40] for cell in cells[:10]]


def _usual_width(sample: Sequence[list[str]], header: Header | None) -> int:
    widths = collections.Counter(map(len, sample))
    commonest = max(widths, key=lambda width: (widths[width], width == 2, width), default=0)
    return max(commonest, len(header.cells) if header else 0)


def _picked(
    table: Table, rows: Iterator[Row], places: list[int], usual: int
) -> Iterator[tuple[str, str]]:
    source, target, *tags = places
    needed = max(places) + 1
    wider = first_wider = 0
    for number, cells in rows:
        if len(cells) > usual and any(cells[usual:]):
            wider, first_wider = wider + 1, first_wider or number
        if len(cells) < needed:
            # A row may lack a side, and is then skipped in training. A tag may not go missing.
            if usual < needed or (tags and len(cells) <= max(source, target)):
                raise _too_narrow(table, number, needed, bool(tags))
            cells = cells + [""] * (needed - len(cells))
        if not tags:
            yield cells[source], cells[target]
        elif text := tagged(cells[source], (cells[place] for place in tags)):
            yield text, cells[target]
        else:
            raise InputError(
                f"{table.name}, line {number}, has no tags in column {tags[0] + 1}. Add them, or "
                f"read the file without tags: --columns {source + 1},{target + 1}."
            )
    if wider:
        message = (
            f"{table.name}, line {first_wider}, has more than the usual {usual} columns "
            f"({wider:,} lines do). A sentence may hold a {table.delimiter!r}, or the file may "
            f"need another --delimiter."
        )
        # Sentences are full of commas, so there it is surely a misreading. Tabs are rare in them.
        if table.delimiter != "\t":
            raise InputError(message)
        log.warning(message)


def _too_narrow(table: Table, number: int, needed: int, has_tags: bool) -> InputError:
    advice = (
        "Each row needs its source, its tags and its target. Check the row, and --columns"
        if has_tags
        else "Check --columns and --delimiter (space, for a lexicon), or give two aligned files"
    )
    return InputError(
        f"{table.name}, line {number}, has no column {needed} when split at {table.delimiter!r}. "
        f"{advice}."
    )
