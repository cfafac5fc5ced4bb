"""Pairs from a table: delimited text, a lexicon or a spreadsheet."""

import array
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
from weam_tf.text.formats.headers import (
    SEARCH_ROWS,
    Header,
    Row,
    header_with,
    title_end,
    unasked_header,
)
from weam_tf.text.formats.held_lines import HeldLines
from weam_tf.text.formats.kinds import filled_columns
from weam_tf.text.formats.lexicons import find_lexicon
from weam_tf.text.formats.roles import find_roles
from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Table:
    """A file's rows as tab-separated lines, with what its format says about them."""

    name: PathLike  # what messages call the table
    lines: HeldLines  # with tabs between the cells
    delimiter: str | None = None  # the file's original delimiter, if it is a text file
    is_lexicon: bool = False
    has_header: bool = False  # if the file says so; otherwise a header is looked for

    def shown(self, cells: list[str]) -> str:
        """Return a row as error messages quote it, shortened and with the delimiter."""
        split = f" when split at {self.delimiter!r}" if self.delimiter else ""
        return f"{[cell[:40] for cell in cells[:10]]}{split}"

    def top(self) -> list[Row]:
        """Return the first non-blank rows, which may include a header."""
        return list(itertools.islice(rows_of(self.lines), SEARCH_ROWS))


def rows_of(lines: Iterable[str]) -> Iterator[Row]:
    """Yield the line number and the stripped cells of each non-blank, tab-separated line."""
    for number, line in enumerate(lines, start=1):
        if not is_blank(line):
            yield number, [*map(str.strip, line.split("\t"))]


def table_pairs(table: Table, columns: Columns | None) -> Pairs:
    """Return a table's pairs, and log how it was read. This consumes the table's lines.

    A header, a title and comments are skipped. If `columns` is None, the columns are detected.
    """
    top = table.top()
    sample = [cells for _, cells in rows_of(table.lines.sample())]
    header = _header(table, columns, top, sample)
    rows = rows_of(table.lines.released())
    remarks = []
    if start := header.number if header else title_end(top):
        above = [cells for number, cells in top if number <= start]
        sample = [cells for cells in sample if cells not in above]
        # Files that were joined repeat their header.
        rows = (row for row in rows if row[0] > start and row[1] not in above)
        lines = f"Lines {top[0][0]} to {start} are" if len(above) > 1 else f"Line {start} is"
        remarks.append(f"{lines} the {'header' if header else 'title'}.")

    beyond_two = columns is not None and not set(columns.all) <= {1, 2}
    keep_columns = bool(header) or beyond_two
    if not header and _is_aligned_with_tabs(sample, keep_columns):
        sample = list(map(_without_gaps, sample))
        rows = ((number, _without_gaps(cells)) for number, cells in rows)
    if lexicon := find_lexicon(sample, table.lines, table.is_lexicon, keep_columns):
        sample = [entry for cells in sample for entry in lexicon.entries(cells)]
        lexicon = lexicon.anew()
        rows = ((number, entry) for number, cells in rows for entry in lexicon.entries(cells))
    elif table.lines.hold("#"):
        sample = [cells for cells in sample if not _is_comment(cells)]
        rows = _without_comments(rows, remarks)

    reasons: dict[int, str] = {}
    if columns:
        places = [_place(column, header) for column in columns.all]
    elif roles := find_roles(sample, header):
        places, reasons = roles
        source, target, *tags = (_column(place, header) for place in places)
        columns = Columns(source, target, tuple(tags))
    else:
        raise _ambiguous_columns_error(table, [cells for _, cells in top])

    pairs = collected(_pairs_in_rows(table, rows, places, _usual_width(sample, header)), columns)
    pairs.weights = lexicon.weights if lexicon else {}
    left_out = [
        shown(_column(place, header)) + (f" ({reasons[place]})" if place in reasons else "")
        for place, cells in enumerate(filled_columns(sample))
        if cells and place not in places
    ]
    remarks += lexicon.remarks() if lexicon else []
    say_what_was_read(table.name, columns, left_out, remarks)
    return pairs


def _is_aligned_with_tabs(sample: Sequence[list[str]], keep_columns: bool) -> bool:
    """Return whether runs of tabs line the columns up, so that empty cells are only padding."""
    rows = [cells for cells in sample if cells[0] and any(cells[1:])]
    gapped = [len(cells) for cells in rows if not cells[1]]
    plain = [len(cells) for cells in rows if cells[1]]
    # A missing cell leaves its row as wide as the others, but an extra tab makes it wider.
    if gapped and plain and min(gapped) > max(plain):
        return True
    has_two_cells = all(len(_without_gaps(cells)) == 2 for cells in rows)
    return has_two_cells and not keep_columns and 10 * len(gapped) > len(rows)


def _without_gaps(cells: list[str]) -> list[str]:
    return [cells[0], *filter(None, cells[1:])]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _without_comments(rows: Iterator[Row], remarks: list[str]) -> Iterator[Row]:
    """Yield the rows that are not comments, and then add the count of comments to `remarks`."""
    comments = 0
    for row in rows:
        if _is_comment(row[1]):
            comments += 1
        else:
            yield row
    if comments:
        remarks.append(f"Comments are left out ({comments:,} lines).")


def _header(
    table: Table, columns: Columns | None, top: list[Row], sample: list[list[str]]
) -> Header | None:
    if not columns or not columns.names:
        if table.has_header and top:
            return Header(*top[0])
        return unasked_header(top, sample)
    if header := header_with(columns.names, top):
        return header
    raise InputError(
        f"{table.name} has no header with the columns {' and '.join(map(repr, columns.names))}. "
        f"Its first row is {table.shown(top[0][1] if top else [])}. Check --columns and "
        f"--delimiter."
    )


def _place(column: Column, header: Header | None) -> int:
    return header.place(column) if header and isinstance(column, str) else int(column) - 1


def _column(place: int, header: Header | None) -> Column:
    """Return the column at an index, as its name if that is unique, or else as its number.

    A name is preferred because another file may have the columns in another order.
    """
    names = header.cells if header else []
    name = names[place] if place < len(names) else ""
    return name if name and list(map(heading, names)).count(heading(name)) == 1 else place + 1


def _ambiguous_columns_error(table: Table, top: list[list[str]]) -> InputError:
    first = next((cells for cells in top if sum(map(bool, cells)) > 2), top[0])
    return InputError(
        f"{table.name} has more than two columns, and begins {table.shown(first)}. Say which are "
        f"the source and the target with --columns (columns= in Python), by name or by number: "
        f"2,3 is source 2 and target 3, and 2+1,3 adds the tags in 1. If the row is split wrongly, "
        f"give --delimiter."
    )


def _usual_width(sample: Sequence[list[str]], header: Header | None) -> int:
    widths = collections.Counter(map(len, sample))
    commonest = max(widths, key=lambda width: (widths[width], width == 2, width), default=0)
    return max(commonest, len(header.cells) if header else 0)


def _pairs_in_rows(
    table: Table, rows: Iterator[Row], places: list[int], usual: int
) -> Iterator[tuple[str, str]]:
    """Yield each row's source, with any tags, and target. Rows of unusual width are reported."""
    source, target, *tags = places
    needed = max(places) + 1
    wider, narrower = array.array("q"), array.array("q")  # line numbers
    for number, cells in rows:
        if len(cells) > usual and any(cells[usual:]):
            wider.append(number)
        if len(cells) < needed:
            # Training skips a row that lacks a side. With tags, the missing cell is ambiguous.
            if usual < needed or (tags and len(cells) <= max(source, target)):
                raise _missing_column_error(table, (number, cells), needed, bool(tags))
            narrower.append(number)
            cells = cells + [""] * (needed - len(cells))
        if not tags:
            yield cells[source], cells[target]
        elif text := tagged(cells[source], (cells[place].removesuffix(";") for place in tags)):
            yield text, cells[target]
        else:
            raise InputError(
                f"{table.name}, line {number}, has no tags in column {tags[0] + 1}. Add them, or "
                f"read the file without tags: --columns {source + 1},{target + 1}."
            )
    _report_uneven(table, usual, narrower, wider)


def _report_uneven(table: Table, usual: int, narrower: Sequence[int], wider: Sequence[int]) -> None:
    if narrower:
        log.warning(
            f"{table.name}, line {narrower[0]}, has fewer than the usual {usual} columns, so it "
            f"lacks a side ({len(narrower):,} lines do)."
        )
    if wider:
        message = (
            f"{table.name}, line {wider[0]}, has more than the usual {usual} columns "
            f"({len(wider):,} lines do). A sentence may hold a {table.delimiter!r}, or the file "
            f"may need another --delimiter."
        )
        # Commas are common in sentences, so such a file was surely split wrongly. Tabs are rare.
        if table.delimiter != "\t":
            raise InputError(message)
        log.warning(message)


def _missing_column_error(table: Table, row: Row, needed: int, has_tags: bool) -> InputError:
    advice = (
        "Each row needs its source, its tags and its target. Check the row, and --columns"
        if has_tags
        else "Check --columns and --delimiter (space, for a lexicon), or give two aligned files"
    )
    return InputError(
        f"{table.name}, line {row[0]}, has no column {needed}: it is {table.shown(row[1])}. "
        f"{advice}."
    )
