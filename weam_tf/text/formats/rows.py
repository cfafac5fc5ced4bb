"""Lines as rows of fields: separated by tabs, CSV, or a lexicon's entries."""

import csv
import itertools
import logging
import re
from collections.abc import Iterable, Iterator

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import is_blank

Row = tuple[int, list[str]]  # a line number and its fields
SAMPLE_LINES = 100

log = logging.getLogger(__name__)


def split_rows(path: PathLike, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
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


def csv_rows(path: PathLike, lines: Iterator[str], delimiter: str | None) -> Iterator[Row]:
    sample = list(itertools.islice(lines, SAMPLE_LINES))
    if delimiter is None:
        _check_commas_separate(path, [line for line in sample if not is_blank(line)])
    delimiter = delimiter or ","
    ended = (line.replace("\r", " ") + "\n" for line in itertools.chain(sample, lines))
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for fields in reader:
            yield reader.line_num, [field.replace("\n", " ") for field in fields]
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}, is not CSV separated by {delimiter!r}: {error}. "
            f"Check its quotes, or give another --delimiter."
        ) from None


def _check_commas_separate(path: PathLike, lines: list[str]) -> None:
    """Refuse lines that all hold another separator, and whose commas look like those of prose."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    uneven = len({line.count(",") for line in bare}) > 1
    spaced = 2 * sum(", " in line for line in bare) > len(bare)
    for other, name in {";": "';'", "\t": "tab", "|": "'|'"}.items():
        holding = [line for line, rest in zip(lines, bare, strict=True) if other in rest]
        # A title may stand above the table.
        if (uneven or spaced) and len(holding) >= max(len(lines) - 2, 0.6 * len(lines)):
            raise InputError(
                f"{path} has {other!r} in its lines, such as {holding[0][:60]!r}. Give "
                f"--delimiter {name} if that separates the columns, or else --delimiter ','."
            )


def lexicon_rows(lines: Iterable[str]) -> Iterator[Row]:
    """CMUdict's layout: a word and its sounds, with `(2)` after a word that has several."""
    for number, line in enumerate(lines, start=1):
        if line.startswith((";;;", "# ")) or is_blank(line):
            continue
        if "\t" in line:
            word, *rest = line.split("\t")
        else:
            word, *rest = re.sub(r"\s#\s.*", "", line).split(maxsplit=1) or [""]
        yield number, [re.sub(r"(?<=.)\(\d+\)$", "", word), *map(str.strip, rest)]
