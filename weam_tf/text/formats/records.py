"""Pairs from records with named fields: JSON Lines, a JSON array, or Parquet."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import USUAL_NAMES, heading
from weam_tf.text.lines import is_blank, opened, read_lines

# A program often writes a whole array as one line.
MAX_JSON_LINE = 2**31 - 2

Keys = Sequence[int | str]


def json_pairs(path: PathLike, keys: Keys | None, encoding: str) -> Iterator[tuple[str, str]]:
    lines = enumerate(read_lines(path, encoding, MAX_JSON_LINE), start=1)
    filled = ((number, line) for number, line in lines if not is_blank(line))
    if (first := next(filled, None)) is None:
        return
    if re.match(r"\s*\[\s*($|[]{])", first[1]):
        document = "\n" * (first[0] - 1) + "\n".join(x for _, x in itertools.chain([first], lines))
        try:
            records = _parsed(document)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a JSON array: {error}.") from None
        yield from _numbered_pairs(path, iter(records), keys)
        return
    for number, line in itertools.chain([first], filled):
        try:
            yield _pair(_parsed(line), keys)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}, is not a JSON Lines pair: {error}.") from None


def _parsed(text: str) -> Any:
    return json.loads(text, parse_int=str, parse_float=str, strict=False)


def parquet_pairs(path: PathLike, keys: Keys | None) -> Iterator[tuple[str, str]]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path} needs an extra: pip install 'weam_tf[parquet]'.") from None

    with opened(path) as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream)
            names = dict(enumerate(file.schema_arrow.names, start=1))
            keys = keys and [names.get(key, key) if isinstance(key, int) else key for key in keys]
            rows = (row for batch in file.iter_batches() for row in batch.to_pylist())
            yield from _numbered_pairs(path, rows, keys)
        except pyarrow.ArrowException as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def _numbered_pairs(
    path: PathLike, records: Iterator[Any], keys: Keys | None
) -> Iterator[tuple[str, str]]:
    for number, record in enumerate(records, start=1):
        try:
            yield _pair(record, keys)
        except ValueError as error:
            raise InputError(f"{path}, record {number}, is not a pair: {error}.") from None


def _pair(record: Any, keys: Keys | None) -> tuple[str, str]:
    if not isinstance(record, dict):
        raise ValueError("it should be one object")
    source, target = keys or _usual_keys(record)
    return _text(record, source), _text(record, target)


def _usual_keys(record: dict[str, Any]) -> Keys:
    keys = {heading(key): key for key in record}
    names = next((names for names in USUAL_NAMES if set(names) <= keys.keys()), USUAL_NAMES[0])
    return [keys.get(name, name) for name in names]


def _text(record: dict[str, Any], key: int | str) -> str:
    """`record[key]`, where a key such as `translation.de` reaches into nested objects."""
    value: Any = record
    for part in [key] if key in record else str(key).split("."):
        if not isinstance(value, dict) or part not in value:
            raise ValueError(f"it has no key {key!r}; choose from {_keys(record)} with --columns")
        value = value[part]
    if not isinstance(value, str | int | None) or isinstance(value, bool):
        raise ValueError(f"{key!r} is not text")
    text = ("" if value is None else str(value)).replace("\n", " ")
    text.encode()  # refuses half of a surrogate pair
    return text


def _keys(record: dict[str, Any]) -> list[str]:
    keys = []
    for key, value in record.items():
        keys += [f"{key}.{inner}" for inner in _keys(value)] if isinstance(value, dict) else [key]
    return keys
