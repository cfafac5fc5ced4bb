"""Pairs from one file: tab-separated, CSV or JSON Lines."""

import collections
import csv
import itertools
import json
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from weam_tf.errors import InputError
from weam_tf.files import PathLike
from weam_tf.lines import read_lines

Row = tuple[int, list[str]]  # a line number and its fields
HEADER_SEARCH_ROWS = 10

log = logging.getLogger(__name__)


def read_table(
    path: PathLike, columns: Sequence[int | str] | None, delimiter: str | None, encoding: str
) -> Iterator[tuple[str, str]]:
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise InputError(f"Give two columns, the source's and the target's, not {columns!r}.")
    delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
    if delimiter is not None and len(delimiter) != 1:
        raise InputError(f"The delimiter must be one character, not {delimiter!r}.")
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    lines = read_lines(path, encoding)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_pairs(path, lines, columns or ("source", "target"))
    if suffix == ".csv":
        rows = _csv_rows(path, lines, delimiter or ",")
    else:
        rows = _split_rows(path, lines, delimiter or "\t")
    filled = (row for row in rows if any(field.strip() for field in row[1]))
    return _column_pairs(path, filled, columns or (1, 2), delimiter or ",\t"[suffix != ".csv"])


def _split_rows(path: PathLike, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Quotes are plain text here, because sentences in such files often begin with one."""
    warned, before = False, ""
    for number, line in enumerate(lines, start=1):
        fields = line.split(delimiter)
        if not warned and '"' in line and _looks_quoted(fields, before, first=number == 1):
            warned = True
            log.warning(
                f"{path}, line {number}, may be quoted by a spreadsheet, and its quotes are read "
                f"as text. If so, rename the file to .csv and give --delimiter tab."
            )
        before = fields[-1]
        yield number, fields


def _looks_quoted(fields: list[str], before: str, first: bool) -> bool:
    """`before` is the last field of the line above, which may be the start of this one's first."""
    quoted = [field for field in fields if field.startswith('"')]
    broken = re.fullmatch(r'"[^"]*\n[^"]*"', f"{before}\n{fields[0].rstrip()}") is not None
    # A spreadsheet leaves no quote single, so a line of dialogue is not its work.
    escaped = all(re.fullmatch(r'[^"]*|"([^"]|"")*"', field) for field in fields)
    doubled = escaped and any('""' in field for field in quoted)
    return broken or doubled or (first and len(quoted) == len(fields))


def _csv_rows(path: PathLike, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for fields in reader:
            yield reader.line_num, [field.replace("\n", " ") for field in fields]
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}, is not CSV separated by {delimiter!r}: {error}. "
            f"Check its quotes, or give another --delimiter."
        ) from None


def _column_pairs(
    path: PathLike, rows: Iterator[Row], columns: Sequence[int | str], delimiter: str
) -> Iterator[tuple[str, str]]:
    if all(isinstance(column, int) for column in columns):
        places = [int(column) - 1 for column in columns]
        if min(places) < 0:
            raise InputError("Columns are numbered from 1.")
    else:
        places = _find_header(path, rows, columns, delimiter)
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
            f"{delimiter!r}. Check --columns and --delimiter, or give two aligned files."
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


def _find_header(
    path: PathLike, rows: Iterator[Row], columns: Sequence[int | str], delimiter: str
) -> list[int]:
    """Consume `rows` through the header, which may follow a title, and locate the columns."""
    wanted = [_heading(str(column)) for column in columns]
    seen = []
    for _, fields in itertools.islice(rows, HEADER_SEARCH_ROWS):
        headings = list(map(_heading, fields))
        if set(wanted) <= set(headings):
            return [headings.index(name) for name in wanted]
        seen.append(fields)
    first = [field[:40] for field in seen[0][:10]] if seen else []
    raise InputError(
        f"{path} has no header with the columns {columns[0]!r} and {columns[1]!r}. Split at "
        f"{delimiter!r}, its first row is {first}. Check --columns and --delimiter."
    )


def _heading(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().strip('"').casefold()


def _json_pairs(
    path: PathLike, lines: Iterable[str], keys: Sequence[int | str]
) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, strict=False)
            source, target = (_json_text(record, key) for key in keys)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}, is not a JSON Lines pair: {error}.") from None
        yield source, target


def _json_text(record: Any, key: int | str) -> str:
    """`record[key]`, where a key such as `translation.de` reaches into nested objects."""
    if not isinstance(record, dict):
        raise ValueError("it should be one object")
    value: Any = record
    for part in [key] if key in record else str(key).split("."):
        if not isinstance(value, dict) or part not in value:
            raise ValueError(f"it has no key {key!r}; choose from {list(record)} with --columns")
        value = value[part]
    if not isinstance(value, str | None):
        raise ValueError(f"{key!r} is not text")
    text = (value or "").replace("\n", " ")
    text.encode()  # refuses half of a surrogate pair
    return text
