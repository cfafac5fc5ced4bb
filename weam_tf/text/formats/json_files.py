"""Records from JSON Lines or a JSON array."""

import itertools
import json
import re
from collections.abc import Iterator

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import Columns
from weam_tf.text.formats.records import Record, record_pairs
from weam_tf.text.lines import is_blank, read_lines
from weam_tf.text.pairs import Pairs

# The maximum characters in a line. A program often writes a whole array as one line.
MAX_JSON_LINE = 2**31 - 2

# Numbers stay as they are written.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).decode


def json_pairs(path: PathLike, columns: Columns | None, encoding: str) -> Pairs:
    """Read pairs from JSON Lines or a JSON array. The first non-blank line shows which it is."""
    lines = enumerate(read_lines(path, encoding, MAX_JSON_LINE), start=1)
    first = list(itertools.islice((line for line in lines if not is_blank(line[1])), 1))
    numbered = itertools.chain(first, lines)
    if not first or not re.match(r"\s*\[\s*($|[]{])", first[0][1]):
        return record_pairs(path, _line_records(path, numbered), columns, "line")
    document = "\n" * (first[0][0] - 1) + "\n".join(line for _, line in numbered)
    try:
        records = _decode(document)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON array: {error}.") from None
    return record_pairs(path, enumerate(records, start=1), columns)


def _line_records(path: PathLike, lines: Iterator[tuple[int, str]]) -> Iterator[Record]:
    for number, line in lines:
        try:
            if not is_blank(line):
                yield number, _decode(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}, is not a JSON Lines pair: {error}.") from None
