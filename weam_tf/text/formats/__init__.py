"""The formats of one file of pairs. Its name or its opening lines say which it is."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.anki import SETTING, anki_table
from weam_tf.text.formats.catalogues import catalogue_pairs
from weam_tf.text.formats.columns import Columns, ColumnsLike
from weam_tf.text.formats.held_lines import SAMPLE_LINES
from weam_tf.text.formats.json_files import json_pairs
from weam_tf.text.formats.kinds import NEARLY_ALL, share
from weam_tf.text.formats.lexicons import find_lexicon
from weam_tf.text.formats.parquet import parquet_pairs
from weam_tf.text.formats.po import po_entries
from weam_tf.text.formats.separators import csv_table, split_table
from weam_tf.text.formats.spreadsheets import workbook_table
from weam_tf.text.formats.tables import Table, rows_of, table_pairs
from weam_tf.text.formats.tmx import tmx_pairs
from weam_tf.text.formats.treebanks import is_treebank, treebank_table
from weam_tf.text.formats.unread import refuse_unread_format, unread_format
from weam_tf.text.formats.xliff import xliff_entries
from weam_tf.text.lines import is_blank, plain_name, read_lines
from weam_tf.text.pairs import Pairs
from weam_tf.text.segments import read_texts

# Enough lines to show a format, even after the comments that open a file.
OPENING_LINES = 100


class File(NamedTuple):
    path: PathLike
    columns: Columns | None
    delimiter: str | None
    encoding: str


def _delimited(file: File, is_lexicon: bool = False, is_csv: bool = False) -> Pairs:
    lines = read_lines(file.path, file.encoding)
    head = list(itertools.islice(lines, OPENING_LINES))
    lines = itertools.chain(head, lines)
    refuse_unread_format(file.path, head)
    if head and SETTING.fullmatch(head[0]):
        table = anki_table(file.path, lines, keep_columns=file.columns is not None)
    elif is_treebank(head):
        table = treebank_table(file.path, lines, file.columns)
    elif is_csv and file.delimiter != "space":
        table = Table(file.path, *csv_table(file.path, lines, file.delimiter))
    else:
        delimiter = "\t" if file.delimiter in (None, "space") else str(file.delimiter)
        is_lexicon = is_lexicon or file.delimiter == "space"
        table = Table(file.path, split_table(file.path, lines, delimiter), delimiter, is_lexicon)
    return table_pairs(table, file.columns)


def _lexicon(file: File) -> Pairs:
    return _delimited(file, is_lexicon=True)


def _csv(file: File) -> Pairs:
    return _delimited(file, is_csv=True)


def _json(file: File) -> Pairs:
    return json_pairs(file.path, file.columns, file.encoding)


def _parquet(file: File) -> Pairs:
    return parquet_pairs(file.path, file.columns)


def _workbook(file: File) -> Pairs:
    return table_pairs(workbook_table(file.path, file.columns), file.columns)


def _tmx(file: File) -> Pairs:
    return tmx_pairs(file.path, file.columns)


def _po(file: File) -> Pairs:
    return catalogue_pairs(file.path, po_entries(file.path, file.encoding), file.columns)


def _xliff(file: File) -> Pairs:
    return catalogue_pairs(file.path, xliff_entries(file.path), file.columns)


# A file with any other suffix is tab-separated.
READERS: dict[str, Callable[[File], Pairs]] = {
    ".csv": _csv,
    ".dict": _lexicon,
    ".lex": _lexicon,
    ".json": _json,
    ".jsonl": _json,
    ".ndjson": _json,
    ".parquet": _parquet,
    ".xlsx": _workbook,
    ".xlsm": _workbook,
    ".tmx": _tmx,
    ".po": _po,
    ".xlf": _xliff,
    ".xliff": _xliff,
}


def _reader(path: PathLike) -> Callable[[File], Pairs] | None:
    name = plain_name(path)
    return READERS.get(name.suffix, _lexicon if name.name.startswith("cmudict") else None)


def have_one_format(first: PathLike, second: PathLike) -> bool:
    return READERS.get(plain_name(first).suffix) == READERS.get(plain_name(second).suffix)


def is_delimited(path: PathLike) -> bool:
    return _reader(path) in (None, _csv, _lexicon)


def read_file_of_pairs(
    path: PathLike, columns: ColumnsLike | None, delimiter: str | None, encoding: str
) -> Pairs:
    delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
    if delimiter not in (None, "space") and len(delimiter or "") != 1:
        raise InputError(f"The delimiter must be one character, tab or space, not {delimiter!r}.")
    parsed = None if columns is None else Columns.parse(columns)
    return (_reader(path) or _delimited)(File(path, parsed, delimiter, encoding))


def is_file_of_pairs(path: PathLike, encoding: str = "utf-8") -> bool:
    """Whether the file holds pairs, and not one text a line.

    Its name may say so, nearly every line may have a tab, or it may be a lexicon with spaces. A
    pipe is judged by its name alone, since a look at its lines would use them up.
    """
    if _reader(path):
        return True
    if not Path(path).is_file():
        return False
    filled = (text for text in read_texts(path, encoding) if not is_blank(text))
    return look_like_pairs(path, list(itertools.islice(filled, SAMPLE_LINES)))


def look_like_pairs(path: PathLike, lines: list[str]) -> bool:
    """Whether the first filled lines of a delimited file are pairs."""
    if lines and (SETTING.fullmatch(lines[0]) or is_treebank(lines) or unread_format(lines)):
        return True
    uncommented = [line for line in lines if "\t" in line or not line.startswith("#")]
    tabbed = share(lambda line: "\t" in line.strip(), uncommented)
    # Where the name says so too, a title or a few empty cells are no reason to doubt it.
    if tabbed >= (0.5 if plain_name(path).suffix == ".tsv" else NEARLY_ALL):
        return True
    rows = [cells for _, cells in rows_of(lines)]
    if _reader(path) is _lexicon:
        return share(lambda line: len(line.split()) > 1, lines) > 0.5
    return find_lexicon(rows, lines, declared=False, keep_columns=False) is not None
