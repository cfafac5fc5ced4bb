"""Choosing the reader for a file of pairs, by the file's name or its opening lines."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.anki import SETTING, anki_table
from weam_tf.text.formats.catalogues import catalogue_pairs
from weam_tf.text.formats.columns import Columns, ColumnsLike
from weam_tf.text.formats.held_lines import SAMPLE_LINES, HeldLines
from weam_tf.text.formats.json_files import json_pairs
from weam_tf.text.formats.kinds import NEARLY_ALL, share
from weam_tf.text.formats.lexicons import find_lexicon
from weam_tf.text.formats.parquet import parquet_pairs
from weam_tf.text.formats.po import po_entries
from weam_tf.text.formats.reviews import review_delimiter, review_pairs
from weam_tf.text.formats.separators import csv_table, split_table, unquoted
from weam_tf.text.formats.spreadsheets import workbook_table
from weam_tf.text.formats.tables import Table, rows_of, table_pairs
from weam_tf.text.formats.tmx import tmx_pairs
from weam_tf.text.formats.treebanks import is_treebank, treebank_table
from weam_tf.text.formats.unread import refuse_unread_format, unread_format
from weam_tf.text.formats.xliff import xliff_entries
from weam_tf.text.lines import is_blank, read_lines, uncompressed_name
from weam_tf.text.pairs import Pairs
from weam_tf.text.segments import read_texts

# Enough lines to show a format, even after the comments that open a file.
OPENING_LINES = 100


class File(NamedTuple):
    """A file of pairs, with the user's options for reading it."""

    path: PathLike
    columns: Columns | None
    delimiter: str | None
    encoding: str


def _read_delimited(file: File, is_lexicon: bool = False, is_csv: bool = False) -> Pairs:
    lines = read_lines(file.path, file.encoding)
    head = list(itertools.islice(lines, OPENING_LINES))
    lines = itertools.chain(head, lines)
    refuse_unread_format(file.path, head)
    if head and SETTING.fullmatch(head[0]):
        table = anki_table(file.path, lines, keep_columns=file.columns is not None)
    elif is_treebank(head):
        table = treebank_table(file.path, lines, file.columns)
    elif found := review_delimiter(head):
        table = Table(file.path, HeldLines(unquoted(file.path, lines, found)), found)
    elif is_csv and file.delimiter != "space":
        table = Table(file.path, *csv_table(file.path, lines, file.delimiter))
    else:
        delimiter = "\t" if file.delimiter in (None, "space") else str(file.delimiter)
        is_lexicon = is_lexicon or file.delimiter == "space"
        table = Table(file.path, split_table(file.path, lines, delimiter), delimiter, is_lexicon)
    return _pairs_of(table, file.columns)


def _pairs_of(table: Table, columns: Columns | None) -> Pairs:
    reviewed = review_pairs(table, columns)
    return table_pairs(table, columns) if reviewed is None else reviewed


def _read_lexicon(file: File) -> Pairs:
    return _read_delimited(file, is_lexicon=True)


def _read_csv(file: File) -> Pairs:
    return _read_delimited(file, is_csv=True)


def _read_json(file: File) -> Pairs:
    return json_pairs(file.path, file.columns, file.encoding)


def _read_parquet(file: File) -> Pairs:
    return parquet_pairs(file.path, file.columns)


def _read_workbook(file: File) -> Pairs:
    return _pairs_of(workbook_table(file.path, file.columns), file.columns)


def _read_tmx(file: File) -> Pairs:
    return tmx_pairs(file.path, file.columns)


def _read_po(file: File) -> Pairs:
    return catalogue_pairs(file.path, po_entries(file.path, file.encoding), file.columns)


def _read_xliff(file: File) -> Pairs:
    return catalogue_pairs(file.path, xliff_entries(file.path), file.columns)


# A file with any other suffix is tab-separated.
READERS: dict[str, Callable[[File], Pairs]] = {
    ".csv": _read_csv,
    ".dict": _read_lexicon,
    ".lex": _read_lexicon,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".ndjson": _read_json,
    ".parquet": _read_parquet,
    ".xlsx": _read_workbook,
    ".xlsm": _read_workbook,
    ".tmx": _read_tmx,
    ".po": _read_po,
    ".xlf": _read_xliff,
    ".xliff": _read_xliff,
}


def _reader(path: PathLike) -> Callable[[File], Pairs] | None:
    name = uncompressed_name(path)
    return READERS.get(name.suffix, _read_lexicon if name.name.startswith("cmudict") else None)


def have_one_format(first: PathLike, second: PathLike) -> bool:
    """Return whether the two files' suffixes select the same reader."""
    return READERS.get(uncompressed_name(first).suffix) == READERS.get(
        uncompressed_name(second).suffix
    )


def is_delimited(path: PathLike) -> bool:
    """Return whether the file's name marks it as delimited text: TSV, CSV or a lexicon."""
    return _reader(path) in (None, _read_csv, _read_lexicon)


def read_file_of_pairs(
    path: PathLike, columns: ColumnsLike | None, delimiter: str | None, encoding: str
) -> Pairs:
    """Read one file of pairs in any format. The arguments are those of `read_pairs`."""
    delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
    if delimiter not in (None, "space") and len(delimiter or "") != 1:
        raise InputError(f"The delimiter must be one character, tab or space, not {delimiter!r}.")
    parsed = None if columns is None else Columns.parse(columns)
    return (_reader(path) or _read_delimited)(File(path, parsed, delimiter, encoding))


def is_file_of_pairs(path: PathLike, encoding: str = "utf-8") -> bool:
    """Return whether the file holds pairs, as opposed to one text a line.

    It holds pairs if its name says so, if nearly every line has a tab, or if it is a
    space-separated lexicon. A pipe is judged by its name alone, since reading would consume it.
    """
    if _reader(path):
        return True
    if not Path(path).is_file():
        return False
    filled = (text for text in read_texts(path, encoding) if not is_blank(text))
    return look_like_pairs(path, list(itertools.islice(filled, SAMPLE_LINES)))


def look_like_pairs(path: PathLike, lines: list[str]) -> bool:
    """Return whether `lines`, the first non-blank lines of a delimited file, are pairs."""
    if lines and (SETTING.fullmatch(lines[0]) or is_treebank(lines) or unread_format(lines)):
        return True
    if review_delimiter(lines):
        return True
    uncommented = [line for line in lines if "\t" in line or not line.startswith("#")]
    tabbed = share(lambda line: "\t" in line.strip(), uncommented)
    # A `.tsv` name is evidence too, so such a file may have a title or a few empty cells.
    if tabbed >= (0.5 if uncompressed_name(path).suffix == ".tsv" else NEARLY_ALL):
        return True
    rows = [cells for _, cells in rows_of(lines)]
    if _reader(path) is _read_lexicon:
        return share(lambda line: len(line.split()) > 1, lines) > 0.5
    return find_lexicon(rows, lines, declared=False, keep_columns=False) is not None
