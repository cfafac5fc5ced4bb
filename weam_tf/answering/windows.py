"""Running a batched function over a stream of any length, in order and in bounded memory."""

import copy
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.step_hook import step_hook
from weam_tf.text.lines import is_blank

# By default, a window of rows that are read ahead and sorted holds this many batches.
WINDOW_BATCHES = 32
# One batch's small operations leave cores idle, which a second batch fills.
BATCHES_AT_ONCE = 2
MAX_WINDOW_CHARACTERS = 4_000_000
# A batch of long texts holds fewer of them: its padded size is at most this times the batch size.
CHARACTERS_PER_ROW = 400

Row = tuple[str, ...]
# A function from the rows' numbers and their columns of texts to a result for each row.
Batched = Callable[..., list[Any]]


def aligned(columns: Sequence[Iterable[str]]) -> Iterator[Row]:
    """Zip columns of texts into rows. The columns may differ in length only by blank lines."""
    missing: Any = object()
    for number, row in enumerate(itertools.zip_longest(*columns, fillvalue=missing)):
        for text in row:
            if text is not missing and not isinstance(text, str):
                raise InputError(f"Text {number + 1} is {type(text).__name__}, not a string.")
        if not any(text is missing for text in row):
            yield row
        elif not all(text is missing or is_blank(text) for text in row):
            raise InputError(f"The two lists of texts are not aligned: one ends after {number}.")
        elif row[0] is not missing:  # only one of the files ends in blank lines
            yield ("",) * len(row)


def map_rows(
    function: Batched,
    rows: Iterable[Row],
    batch_size: int,
    window: int | None = None,
    draws: bool = False,
) -> Iterator[Any]:
    """Yield each row's result in order, running `function` on batches of similar length.

    Args:
        window: How many rows are read ahead and sorted by length, so that batches need little
            padding.
        draws: Whether the function draws at random. If not, a row that is repeated within a window
            is computed once.
    """
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")
    for numbered in _windows(rows, window or batch_size * WINDOW_BATCHES):
        first: dict[Row, int] = {}
        places = [n if draws else first.setdefault(row, n) for n, row in numbered.items()]
        results = _results(function, {place: numbered[place] for place in places}, batch_size)
        yield from (copy.copy(results[place]) for place in places)


def _results(function: Batched, window: dict[int, Row], batch_size: int) -> dict[int, Any]:
    def run(batch: list[int]) -> list[Any]:
        step_hook.get()()
        return function(batch, *zip(*map(window.get, batch), strict=True))

    batches = list(_batches(window, batch_size))
    hand_on_hook = functools.partial(step_hook.set, step_hook.get())
    with ThreadPoolExecutor(BATCHES_AT_ONCE, initializer=hand_on_hook) as pool:
        done = itertools.chain.from_iterable((pool.map if batches[1:] else map)(run, batches))
        return dict(zip(itertools.chain(*batches), done, strict=True))


def _windows(rows: Iterable[Row], size: int) -> Iterator[dict[int, Row]]:
    window: dict[int, Row] = {}
    characters = 0
    for number, row in enumerate(rows):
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
