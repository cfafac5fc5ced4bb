"""The formats of one file of pairs. Its name says which it is."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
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
from weam_tf.text.formats.xliff import xliff_entries
from weam_tf.text.lines import is_blank, plain_name, read_lines
from weam_tf.text.pairs import Pairs
from weam_tf.text.segments import read_texts


class File(NamedTuple):
    path: PathLike
    columns: Columns | None
    delimiter: str | None
    encoding: str


def _delimited(file: File, is_lexicon: bool = False) -> Pairs:
    is_lexicon = file.delimiter == "space" or is_lexicon
    delimiter = "\t" if file.delimiter in (None, "space") else str(file.delimiter)
    lines = split_table(file.path, read_lines(file.path, file.encoding), delimiter)
    return table_pairs(Table(file.path, lines, delimiter, is_lexicon), file.columns)


def _lexicon(file: File) -> Pairs:
    return _delimited(file, is_lexicon=True)


def _csv(file: File) -> Pairs:
    if file.delimiter == "space":
        return _lexicon(file)
    lines, delimiter = csv_table(file.path, read_lines(file.path, file.encoding), file.delimiter)
    return table_pairs(Table(file.path, lines, delimiter), file.columns)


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
    lines = list(itertools.islice(filled, SAMPLE_LINES))
    tabbed = share(lambda line: "\t" in line.strip(), lines)
    # Where the name says so too, a title or a few empty cells are no reason to doubt it.
    if tabbed >= (0.5 if plain_name(path).suffix == ".tsv" else NEARLY_ALL):
        return True
    rows = [cells for _, cells in rows_of(lines)]
    return find_lexicon(rows, lines, declared=False, keep_columns=False) is not None
