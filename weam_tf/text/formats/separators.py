"""Converting delimited text to tab-separated lines, one for each line of the file."""

import collections
import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import one_line
from weam_tf.text.formats.held_lines import HeldLines
from weam_tf.text.formats.kinds import share
from weam_tf.text.lines import is_blank

# In the order of preference, with their names for --delimiter. Text seldom holds a tab.
DELIMITERS = {"\t": "tab", ",": "','", ";": "';'", "|": "'|'"}
# The number of lines at the start of a CSV file from which its delimiter is detected.
HEAD_LINES = 1_000
QUOTED = r'"(?:[^"]|"")*+"'


def split_table(path: PathLike, lines: Iterable[str], delimiter: str) -> HeldLines:
    """Return the lines with tabs in place of the delimiter.

    Sentences often begin with a quote, so quotes are kept as text unless a spreadsheet wrote them.
    """
    held = HeldLines(lines)
    if held.hold('"') and _is_quoted(held, delimiter):
        return HeldLines(unquoted(path, held.released(), delimiter))
    if delimiter == "\t":
        return held
    return HeldLines(line.replace("\t", " ").replace(delimiter, "\t") for line in held.released())


def _is_quoted(lines: HeldLines, delimiter: str) -> bool:
    """Return whether the file's quotes are CSV quoting, and not part of its text.

    Every quote must be as a spreadsheet writes it, and some must have no other explanation.
    """
    between = re.escape(delimiter)
    cell = rf'(?:{QUOTED}|[^"\n{between}]*+)'
    # Only a title stands alone: a quote, a tab and a quote are two cells.
    well_formed = re.compile(rf'{cell}(?:{between}{cell})+|"[^"\n{between}]*"')
    doubled = spans = unquoted_text = unquoted_comma = quoted_comma = needless = False
    for record in _records(lines):
        outside = record
        if '"' in record:
            if not well_formed.fullmatch(record):
                return False
            outside = re.sub(QUOTED, "", record)
            for inside in (quoted[1:-1] for quoted in re.findall(QUOTED, record)):
                doubled |= '"' in inside
                spans |= "\n" in inside or delimiter in inside
                needless |= "," not in inside
                quoted_comma |= "," in inside.rstrip(",")  # `"word,"` is a word from a dialogue
        unquoted_comma |= "," in outside
        unquoted_text = unquoted_text or any(map(str.isalpha, outside))
    # Two stray quotes also seem to span cells, but then the lines are even without them.
    if spans:
        return len({line.count(delimiter) for line in lines if not is_blank(line)}) > 1
    # Some programs quote all text, and Excel quotes the cells that hold a comma.
    return doubled or not unquoted_text or (quoted_comma and not (needless or unquoted_comma))


def _records(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines, joining those that an open quote spans."""
    parts, quotes = [], 0
    for line in lines:
        parts.append(line)
        quotes += line.count('"')
        if quotes % 2 == 0:
            yield "\n".join(parts)
            parts = []
    if parts:
        yield "\n".join(parts)


def csv_table(path: PathLike, lines: Iterator[str], delimiter: str | None) -> tuple[HeldLines, str]:
    """Return a CSV file's lines with tabs between cells, and the given or detected delimiter."""
    head = list(itertools.islice(lines, HEAD_LINES))
    if head and (hint := re.fullmatch(r'"?sep=(.)"?', head[0])):  # Excel's own line
        head[0], delimiter = "", delimiter or hint[1]
    filled = [line for line in head if not is_blank(line)]
    if not delimiter and share(lambda line: "\t" in line.strip(), filled) == 1:
        # Only the name says that this is CSV, so its quotes may well be text.
        return split_table(path, itertools.chain(head, lines), "\t"), "\t"
    delimiter = delimiter or _detect_delimiter(path, head)
    return HeldLines(unquoted(path, itertools.chain(head, lines), delimiter)), delimiter


def _detect_delimiter(path: PathLike, lines: list[str]) -> str:
    """Return the delimiter that splits the lines into rows of equal width."""
    evenness = {delimiter: evenness_of(lines, delimiter) for delimiter in DELIMITERS}
    enough = max(0.5, max(evenness.values()) - 0.1)
    best, *others = [each for each in DELIMITERS if evenness[each] >= enough] or [","]
    bare = [re.sub(QUOTED, "", line) for line in lines if not is_blank(line)]
    like_prose = 2 * sum(bool(re.search(r", |\d,\d", line)) for line in bare) > len(bare)
    if best == "," and others and like_prose:
        example = next(line for line in lines if others[0] in line)
        raise InputError(
            f"{path} has both ',' and {others[0]!r} in its lines, such as {example[:60]!r}. Give "
            f"--delimiter {DELIMITERS[others[0]]} or --delimiter ','."
        )
    return best


def evenness_of(lines: list[str], delimiter: str) -> float:
    """Return the share of rows that have the commonest width above one, with this delimiter."""
    widths: collections.Counter[int] = collections.Counter()
    reader = _reader(lines, delimiter)
    try:
        for cells in reader:
            widths[len(cells)] += not is_blank("".join(cells))
    except csv.Error:
        if reader.line_num < HEAD_LINES:  # The last line may end inside a cell.
            return 0
    commonest = max((count for width, count in widths.items() if width > 1), default=0)
    return commonest / max(widths.total(), 1)


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)


def unquoted(path: PathLike, lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Parse the lines as CSV, and yield each row with tabs between its cells."""
    reader, done = _reader(lines, delimiter), 0
    try:
        for cells in reader:
            line = "\t".join(cells)
            if "\n" in line or line.count("\t") >= len(cells):
                line = "\t".join(map(one_line, cells))
            yield line
            # Blank lines stand for a cell's further lines, so that later rows keep their numbers.
            while (done := done + 1) < reader.line_num:
                yield ""
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}, is not CSV separated by {delimiter!r}: {error}. "
            f"Check its quotes, or give another --delimiter."
        ) from None
