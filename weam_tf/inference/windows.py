"""Running a batched function over a stream of any length, in order and in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tensorflow as tf

from weam_tf.base.errors import InputError

WINDOW_BATCHES = 32
# One batch's small operations leave cores idle, which a second batch fills.
BATCHES_AT_ONCE = 2
MAX_WINDOW_CHARACTERS = 4_000_000
# A batch of long texts holds fewer of them: its padded size is at most this times the batch size.
CHARACTERS_PER_ROW = 400

Row = tuple[str, ...]


def map_rows(
    function: Callable[..., dict[str, tf.Tensor]],
    rows: Iterable[Row],
    batch_size: int,
    window: int | None = None,
) -> Iterator[dict[str, Any]]:
    """Each row's share of `function(row numbers, *columns of strings)`.

    A window of rows is sorted by length, so that its batches hold little padding.
    """
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")

    def run(batch: dict[int, Row]) -> dict[int, dict[str, Any]]:
        columns = zip(*batch.values(), strict=True)
        outputs = function(tf.constant(list(batch)), *map(tf.constant, columns))
        arrays = {name: values.numpy() for name, values in outputs.items()}
        return {n: {name: x[i] for name, x in arrays.items()} for i, n in enumerate(batch)}

    for numbered in _windows(rows, window or batch_size * WINDOW_BATCHES):
        batches = ({n: numbered[n] for n in batch} for batch in _batches(numbered, batch_size))
        with ThreadPoolExecutor(BATCHES_AT_ONCE) as pool:
            results = {n: row for done in pool.map(run, batches) for n, row in done.items()}
        yield from (results[number] for number in numbered)


def _windows(rows: Iterable[Row], size: int) -> Iterator[dict[int, Row]]:
    window: dict[int, Row] = {}
    characters = 0
    for number, row in enumerate(rows):
        for text in row:
            if not isinstance(text, str):
                raise InputError(f"Text {number + 1} is {type(text).__name__}, not a string.")
        window[number] = row
        characters += _size(row)
        if len(window) == size or characters > MAX_WINDOW_CHARACTERS:
            yield window
            window, characters = {}, 0
    if window:
        yield window


def _batches(window: dict[int, Row], batch_size: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for number in sorted(window, key=lambda number: _size(window[number])):
        padded_size = (len(batch) + 1) * _size(window[number])
        if len(batch) == batch_size or (batch and padded_size > batch_size * CHARACTERS_PER_ROW):
            yield batch
            batch = []
        batch.append(number)
    yield batch


def _size(row: Row) -> int:
    return sum(map(len, row))
