"""Which two fields of a row are the source and the target."""

import collections
import itertools
import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.rows import Row
from weam_tf.text.lines import is_blank

USUAL_NAMES = (("source", "target"), ("src", "tgt"))
HEADER_SEARCH_ROWS, SAMPLE_ROWS = 10, 100

log = logging.getLogger(__name__)


def column_pairs(
    path: PathLike,
    rows: Iterator[Row],
    columns: Sequence[int | str] | None,
    delimiter: str,
    ignore_further: bool,
) -> Iterator[tuple[str, str]]:
    """`ignore_further` is whether the first two of more columns are a pair, as in Tatoeba."""
    rows = (row for row in rows if not all(map(is_blank, row[1])))
    sample = list(itertools.islice(rows, SAMPLE_ROWS))
    fields = [fields for _, fields in sample]
    if columns is None:
        header = next(filter(None, (_find_header(fields, names) for names in USUAL_NAMES)), None)
        if header is None:
            _check_unambiguous(path, fields, ignore_further)
        skipped, places = header or (0, [0, 1])
    elif all(isinstance(column, int) for column in columns):
        skipped, places = 0, [int(column) - 1 for column in columns]
        if min(places) < 0:
            raise InputError("Columns are numbered from 1.")
    elif header := _find_header(fields, columns):
        skipped, places = header
    else:
        raise InputError(
            f"{path} has no header with the columns {columns[0]!r} and {columns[1]!r}. Split at "
            f"{delimiter!r}, its first row is {_shown(fields[0] if fields else [])}. Check "
            f"--columns and --delimiter."
        )
    return _picked(path, itertools.chain(sample[skipped:], rows), places, delimiter)


def _find_header(rows: list[list[str]], names: Sequence[int | str]) -> tuple[int, list[int]] | None:
    """How many rows reach through the header, which may follow a title, and the names' places."""
    wanted = [heading(str(name)) for name in names]
    for number, fields in enumerate(rows[:HEADER_SEARCH_ROWS], start=1):
        headings = list(map(heading, fields))
        if set(wanted) <= set(headings):
            return number, [headings.index(name) for name in wanted]
    return None


def heading(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().strip('"').casefold()


def _check_unambiguous(path: PathLike, rows: list[list[str]], ignore_further: bool) -> None:
    wide = [fields for fields in rows if not all(map(is_blank, fields[2:]))]
    if 2 * len(wide) <= len(rows):
        return
    below_header = wide[1:] or wide
    has_ids = any(
        all(re.fullmatch(r"(\S*\d\S*)?", fields[place].strip()) for fields in below_header)
        for place in (0, 1)
    )
    if has_ids or not ignore_further:
        raise InputError(
            f"{path} has more than two columns, and begins {_shown(wide[0])}. Say which are the "
            f"source and the target with --columns (columns= in Python), by name or by number. "
            f"If the row is split wrongly, give --delimiter."
        )


def _shown(fields: list[str]) -> list[str]:
    return [field[:40] for field in fields[:10]]


def _picked(
    path: PathLike, rows: Iterator[Row], places: list[int], delimiter: str
) -> Iterator[tuple[str, str]]:
    widths: collections.Counter[int] = collections.Counter()
    first_line: dict[int, int] = {}
    for number, fields in rows:
        widths[len(fields)] += 1
        first_line.setdefault(len(fields), number)
        source, target = (fields[place] if place < len(fields) else "" for place in places)
        yield source, target
    if not widths:
        return

    usual = widths.most_common(1)[0][0]
    if usual <= max(places):
        raise InputError(
            f"{path}, line {first_line[usual]}, has no column {max(places) + 1} when split at "
            f"{delimiter!r}. Check --columns and --delimiter (space, for a lexicon), or give two "
            f"aligned files."
        )
    if wider := [width for width in widths if width > usual]:
        message = (
            f"{path}, line {min(map(first_line.__getitem__, wider))}, has more than the usual "
            f"{usual} columns ({sum(widths[width] for width in wider):,} lines do). A sentence may "
            f"hold a {delimiter!r}, or the file may need another --delimiter."
        )
        # Sentences are full of commas, so there it is surely a misreading. Tabs are rare in them.
        if delimiter != "\t":
            raise InputError(message)
        log.warning(message)
