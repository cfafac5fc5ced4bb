"""The formats of one file of pairs. Its name says which it is."""

from collections.abc import Iterator, Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import column_pairs
from weam_tf.text.formats.records import json_pairs, parquet_pairs
from weam_tf.text.formats.rows import csv_rows, lexicon_rows, split_rows
from weam_tf.text.formats.tmx import tmx_pairs
from weam_tf.text.lines import plain_name, read_lines


def read_file_of_pairs(
    path: PathLike, columns: Sequence[int | str] | None, delimiter: str | None, encoding: str
) -> Iterator[tuple[str, str]]:
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise InputError(f"Give two columns, the source's and the target's, not {columns!r}.")
    delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
    if delimiter not in (None, "space") and len(delimiter or "") != 1:
        raise InputError(f"The delimiter must be one character, tab or space, not {delimiter!r}.")
    name = plain_name(path)
    if name.suffix in (".jsonl", ".ndjson", ".json"):
        return json_pairs(path, columns, encoding)
    if name.suffix == ".parquet":
        return parquet_pairs(path, columns)
    if name.suffix == ".tmx":
        return tmx_pairs(path, columns)

    lines = read_lines(path, encoding)
    if name.suffix == ".csv" and delimiter != "space":
        rows = csv_rows(path, lines, delimiter)
        return column_pairs(path, rows, columns, delimiter or ",", ignore_further=False)
    is_lexicon = name.suffix in (".dict", ".lex") or name.name.startswith("cmudict")
    if delimiter == "space" or (is_lexicon and not delimiter):
        return column_pairs(path, lexicon_rows(lines), columns, "\t", ignore_further=True)
    rows = split_rows(path, lines, delimiter or "\t")
    return column_pairs(path, rows, columns, delimiter or "\t", ignore_further=True)
