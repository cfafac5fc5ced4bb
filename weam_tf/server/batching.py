"""Schedules requests so that a large one delays no small one, and stops when its client leaves.

Requests are sorted into queues by their estimated cost. Each queue has a thread, which runs small
batches of its requests' rows in turn.
"""

import asyncio
import collections
import contextvars
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from weam_tf.base.step_hook import step_hook
from weam_tf.server.costs import MAX_BATCH_COST, MAX_BATCH_ROWS, cost_of_row
from weam_tf.server.protocol import Call
from weam_tf.server.signatures import Columns

# The most texts that wait in one queue.
MAX_WAITING_TEXTS = 4096
# A request of up to this cost, such as a few words, is served before all others.
SHORT_REQUEST_COST = 64
# Other work waits for short requests at most this many times as long as it has just run, so it
# keeps a twentieth of its speed however many of them arrive.
MAX_PAUSE_RATIO = 19
# Added to the niceness of the other queues' threads, so that short requests get a core at once.
BACKGROUND_NICENESS = 10


class Batcher:
    """Runs calls in shared batches. It must be used from one event loop."""

    def __init__(self) -> None:
        self._short = _Queue()
        self._medium, self._large, self._long_texts = (_Queue(self._short) for _ in range(3))

    def submit(self, call: Call) -> "asyncio.Future[Columns]":
        """Queue a call, or raise `asyncio.QueueFull`. Cancelling the result stops its work."""
        job = _Job(call)
        if (total := sum(job.costs)) <= SHORT_REQUEST_COST:
            queue = self._short
        elif total <= MAX_BATCH_COST:
            queue = self._medium
        else:
            queue = self._large if max(job.costs) <= MAX_BATCH_COST else self._long_texts
        queue.add(job)
        return job.result


class _Job:
    """A call with its progress."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.result: asyncio.Future[Columns] = asyncio.get_running_loop().create_future()
        self.costs = [cost_of_row(row) for row in zip(*call.inputs.values(), strict=True)]
        # The rows that are not yet in a batch, sorted so that batches need little padding.
        self.waiting = collections.deque(sorted(range(call.size), key=self.costs.__getitem__))
        # Only calls of one signature, with ids of one width, can share a batch.
        self.kind = call.signature.run, len(call.inputs.get("ids", [()])[0])
        self._outputs: dict[str, list[Any]] = collections.defaultdict(lambda: [None] * call.size)

    def record(self, rows: list[int], outcome: Columns | Exception) -> None:
        if self.result.done():
            return
        if isinstance(outcome, Exception):
            self.result.set_exception(outcome)
            return
        for name, values in outcome.items():
            for row, value in zip(rows, values, strict=True):
                self._outputs[name][row] = value
        if not self.waiting:
            self.result.set_result(dict(self._outputs))


class _Part(NamedTuple):
    """The rows that one job has in a batch."""

    job: _Job
    rows: list[int]


class _Queue:
    """Jobs that take turns on one thread, and that pause while the `preferred` queue is busy."""

    def __init__(self, preferred: "_Queue | None" = None) -> None:
        self.idle = threading.Event()
        self.idle.set()
        self._preferred = preferred
        self._jobs: dict[_Job, None] = {}  # an ordered set, of those with rows that wait
        self._thread = ThreadPoolExecutor(1, initializer=_lower_priority if preferred else None)
        self._worker: asyncio.Task[None] | None = None

    def add(self, job: _Job) -> None:
        if sum(len(each.waiting) for each in (*self._jobs, job)) > MAX_WAITING_TEXTS:
            raise asyncio.QueueFull
        self._jobs[job] = None
        job.result.add_done_callback(lambda _: self._jobs.pop(job, None))
        if self.idle.is_set():
            self.idle.clear()
            self._worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        try:
            while batch := self._next_batch():
                running = self._thread.submit(contextvars.Context().run, self._outcomes, batch)
                for part, outcome in zip(batch, await asyncio.wrap_future(running), strict=True):
                    part.job.record(part.rows, outcome)
        finally:
            self.idle.set()

    def _next_batch(self) -> list[_Part]:
        """Take rows of the first job, and of others that fit. Those jobs then go to the back."""
        batch: list[_Part] = []
        size, costliest = 0, 0.0
        for job in list(self._jobs):
            if job.result.done() or (batch and job.kind != batch[0].job.kind):
                continue
            rows = []
            while job.waiting and size < MAX_BATCH_ROWS:
                cost = max(costliest, job.costs[job.waiting[0]])  # all rows are padded to it
                if size and (size + 1) * cost > MAX_BATCH_COST:
                    break
                rows.append(job.waiting.popleft())
                size, costliest = size + 1, cost
            if rows:
                batch.append(_Part(job, rows))
                del self._jobs[job]
                if job.waiting:
                    self._jobs[job] = None
        return batch

    def _outcomes(self, batch: list[_Part]) -> list[Columns | Exception]:
        """Run a batch, and return each part's outputs or its error.

        After a failure each part runs alone, so that only the call that caused it fails.
        """
        resumed = threading.local()  # each direction of a search has a thread of its own

        def between_steps() -> None:
            if self._preferred and hasattr(resumed, "time"):
                self._preferred.idle.wait(MAX_PAUSE_RATIO * (time.monotonic() - resumed.time))
            resumed.time = time.monotonic()
            if all(job.result.done() for job, _ in batch):
                raise ConnectionAbortedError("No client waits for this batch any more.")

        step_hook.set(between_steps)
        call = batch[0].job.call
        inputs = {
            name: [job.call.inputs[name][row] for job, rows in batch for row in rows]
            for name in call.inputs
        }
        try:
            between_steps()
            outputs = call.signature.run(inputs)
        except Exception as error:
            return [x for part in batch for x in self._outcomes([part])] if batch[1:] else [error]
        shares: list[Columns | Exception] = []
        start = 0
        for _, rows in batch:
            shares.append({name: x[start : start + len(rows)] for name, x in outputs.items()})
            start += len(rows)
        return shares


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, niceness belongs to the whole process
        os.nice(BACKGROUND_NICENESS)
