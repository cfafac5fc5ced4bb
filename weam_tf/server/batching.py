"""Requests that wait together share a batch."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from weam_tf.server.protocol import Call
from weam_tf.server.signatures import Columns

# The most texts that wait, and that are run at once unless one request has more.
MOST_WAITING, BATCH = 4096, 256


class Batcher:
    """One thread computes. Whatever arrives meanwhile makes the next batch, so none waits idly."""

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[Columns], Call] = {}
        self._thread = ThreadPoolExecutor(1)
        self._working: asyncio.Task[None] | None = None

    def has_room(self, call: Call) -> bool:
        return sum(each.size for each in self._waiting.values()) + call.size <= MOST_WAITING

    def submit(self, call: Call) -> "asyncio.Future[Columns]":
        """Cancelling the result takes the call out of the queue."""
        future = asyncio.get_running_loop().create_future()
        self._waiting[future] = call
        future.add_done_callback(lambda done: self._waiting.pop(done, None))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return future

    async def _work(self) -> None:
        while self._waiting:
            batch = self._next_batch()
            running = self._thread.submit(_outcomes, list(batch.values()))
            for future, outcome in zip(batch, await asyncio.wrap_future(running), strict=True):
                if future.done():
                    continue
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)

    def _next_batch(self) -> "dict[asyncio.Future[Columns], Call]":
        """The oldest call, and those of its kind that fit beside it."""
        batch, room, oldest = {}, BATCH, next(iter(self._waiting.values()))
        for future, call in list(self._waiting.items()):
            if call is oldest or (_kind(call) == _kind(oldest) and call.size <= room):
                batch[future], room = self._waiting.pop(future), room - call.size
        return batch


def _kind(call: Call) -> tuple[object, int]:
    return call.signature.run, len(call.inputs.get("ids", [()])[0])


def _outcomes(calls: list[Call]) -> list[Columns | Exception]:
    """After a failure each runs alone, so that it falls only on the call that caused it."""
    inputs = {name: [x for call in calls for x in call.inputs[name]] for name in calls[0].inputs}
    try:
        outputs = calls[0].signature.run(inputs)
    except Exception as error:
        return [each for call in calls for each in _outcomes([call])] if calls[1:] else [error]
    shares: list[Columns | Exception] = []
    start = 0
    for call in calls:
        shares.append({name: x[start : start + call.size] for name, x in outputs.items()})
        start += call.size
    return shares
