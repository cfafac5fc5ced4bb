"""Pairs from records with named fields."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import (
    USUAL_NAMES,
    Column,
    Columns,
    collected,
    heading,
    named_sides,
    one_line,
    say_what_was_read,
    shown,
    tagged,
)
from weam_tf.text.formats.roles import holds_tags
from weam_tf.text.pairs import Pairs

# The number of records at the start of a file from which its keys are detected.
SAMPLE_RECORDS = 1_000

Fields = dict[Any, Any]
Record = tuple[int, Any]  # its number, and its fields if it is well formed


def record_pairs(
    path: PathLike, records: Iterator[Record], columns: Columns | None, unit: str = "record"
) -> Pairs:
    """Return a pair for each record, and log which keys were read.

    Args:
        path: The file, for messages.
        records: Each record's number and its fields.
        columns: The keys to read, or None to detect them.
        unit: What messages call the thing that the numbers count, such as `"line"`.
    """
    head = list(itertools.islice(records, SAMPLE_RECORDS))
    sample = [fields for _, fields in head if isinstance(fields, dict)]
    keys = _named(columns, sample) if columns else _detect_keys(sample)

    def texts() -> Iterator[tuple[str, str]]:
        for number, fields in itertools.chain(head, records):
            try:
                yield _pair(fields, keys)
            except ValueError as error:
                raise InputError(f"{path}, {unit} {number}, is not a pair: {error}.") from None

    pairs = collected(texts(), columns or keys)
    if sample:
        say_what_was_read(path, keys, [shown(x) for x in _keys(sample[0]) if x not in keys.all])
    return pairs


def _named(columns: Columns, sample: Sequence[Fields]) -> Columns:
    """Map columns to keys. Numbers count the first record's fields, and names ignore case."""
    fields = list(sample[0]) if sample else []

    def key(column: Column) -> str:
        if str(column) in fields:
            return str(column)
        if isinstance(column, int):
            return fields[column - 1] if column <= len(fields) else str(column)
        return next((field for field in fields if heading(field) == heading(column)), column)

    return Columns(key(columns.source), key(columns.target), tuple(map(key, columns.tags)))


def _detect_keys(sample: Sequence[Fields]) -> Columns:
    """Detect the keys of the source, the target and any tags.

    The fields of a record have no order, so only their names can identify the sides.
    """
    keys = {heading(key): key for fields in sample for key in fields}
    listed = list(keys)
    known = [[listed[place] for place in sides]] if (sides := named_sides(listed)) else []
    names = next((x for x in (*USUAL_NAMES, *known) if set(x) <= keys.keys()), USUAL_NAMES[0])
    source, target = (keys.pop(name, name) for name in names)
    tags = []
    for name, key in sorted(keys.items()):
        with contextlib.suppress(ValueError):  # A field that is not text holds no tags.
            rows = {
                (_text(fields, source), _text(fields, target), _tags(fields, key))
                for fields in sample
            }
            if holds_tags(name, [row[2] for row in rows if row[2]], len(rows)):
                tags.append(key)
    return Columns(source, target, tuple(tags))


def _pair(fields: Any, keys: Columns) -> tuple[str, str]:
    if not isinstance(fields, dict):
        raise ValueError("it should be one object")
    source, target = _text(fields, keys.source), _text(fields, keys.target)
    if not keys.tags:
        return source, target
    if text := tagged(source, (_tags(fields, key) for key in keys.tags)):
        return text, target
    raise ValueError(f"it has no tags in {keys.tags[0]!r}; its keys are {_keys(fields)}")


def _text(fields: Fields, key: Column) -> str:
    value = fields.get(key)
    if isinstance(value, str) and value.isprintable():  # most texts, which need no more care
        return value.strip()
    try:
        return _as_text(_value(fields, str(key)), key)
    except KeyError:
        raise ValueError(
            f"it has no key {key!r}; choose from {_keys(fields)} with --columns"
        ) from None


def _tags(fields: Fields, key: Column) -> str:
    try:
        value = _value(fields, str(key))
    except KeyError:
        return ""
    return ";".join(_as_text(tag, key) for tag in (value if isinstance(value, list) else [value]))


def _value(fields: Fields, key: str) -> Any:
    """Return the value of a key. A key such as `translation.de` reaches into nested objects."""
    if key in fields:
        return fields[key]
    for outer in fields:
        if key.startswith(f"{outer}."):
            if (inner := fields[outer]) is None:
                return None
            if isinstance(inner, dict):
                return _value(inner, key.removeprefix(f"{outer}."))
    raise KeyError(key)


def _as_text(value: Any, key: Column) -> str:
    if not isinstance(value, str):
        if not isinstance(value, bytes | int | None) or isinstance(value, bool):
            raise ValueError(f"{key!r} is not text")
        value = value.decode() if isinstance(value, bytes) else "" if value is None else str(value)
    value.encode()  # refuses half of a surrogate pair
    return one_line(value).strip()


def _keys(fields: Fields) -> list[str]:
    """Return the record's keys, with dotted names for those of nested objects."""
    keys = []
    for key, value in fields.items():
        keys += [f"{key}.{inner}" for inner in _keys(value)] if isinstance(value, dict) else [key]
    return keys
