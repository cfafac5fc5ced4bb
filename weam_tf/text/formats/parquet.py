"""Records from a Parquet file."""

from collections.abc import Iterator
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import Columns
from weam_tf.text.formats.records import record_pairs
from weam_tf.text.lines import opened
from weam_tf.text.pairs import Pairs

# Stands for a value that was not converted, because its type cannot be text.
NOT_TEXT = object()


def parquet_pairs(path: PathLike, columns: Columns | None) -> Pairs:
    """Read pairs from a Parquet file, with each row as a record. This needs pyarrow."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path} needs an extra: pip install 'weam_tf[parquet]'.") from None

    with opened(path) as stream:
        try:
            batches = pyarrow.parquet.ParquetFile(stream).iter_batches(batch_size=4_096)
            rows = (row for batch in batches for row in _objects(batch.schema.names, batch.columns))
            return record_pairs(path, enumerate(rows, start=1), columns)
        except pyarrow.ArrowException as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def _objects(names: list[str], arrays: list[Any]) -> Iterator[dict[str, Any]]:
    rows = zip(*map(_values, arrays), strict=True)
    return (dict(zip(names, row, strict=True)) for row in rows)


def _values(array: Any) -> list[Any]:
    """Convert an Arrow array to a list, with `NOT_TEXT` for values that cannot be text.

    Converting those values could fail: Python cannot represent some times, for example.
    """
    from pyarrow import types

    kind = array.type
    if types.is_struct(kind) and kind.num_fields:
        return list(_objects([field.name for field in kind], array.flatten()))
    if types.is_map(kind) and _is_text(kind.key_type) and _is_text(kind.item_type):
        return [
            {_key(key): value for key, value in items} if items else None
            for items in array.to_pylist()
        ]
    is_list = types.is_list(kind) or types.is_large_list(kind)
    if _is_text(kind.value_type if is_list else kind):
        return array.to_pylist()
    return [NOT_TEXT] * len(array)


def _is_text(kind: Any) -> bool:
    from pyarrow import types

    if types.is_dictionary(kind):
        return _is_text(kind.value_type)
    is_plain = not types.is_nested(kind) and any(x in str(kind) for x in ("string", "binary"))
    return is_plain or types.is_integer(kind) or types.is_null(kind)


def _key(key: object) -> str:
    return key.decode(errors="replace") if isinstance(key, bytes) else str(key)
