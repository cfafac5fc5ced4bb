"""Requests share batches, a large one holds up no small one, and abandoned work stops."""

import asyncio
import contextvars
import itertools
import threading

import pytest

import weam_tf
from tests.helpers import EXPORT
from weam_tf import InputError
from weam_tf.base.step_hook import step_hook
from weam_tf.server import batching, costs, protocol, signatures


class Model:
    """Writes its texts in capitals. A batch with the `held` text waits until it is released."""

    def __init__(self, held):
        self.batches, self.held = [], held
        self.holding, self.released = threading.Event(), threading.Event()

    def run(self, inputs):
        self.batches.append(texts := inputs["text"])
        if self.held in texts:
            self.holding.set()
            assert self.released.wait(60)
        if "bad" in texts:
            raise InputError("bad")
        return {"text": [text.upper() for text in texts]}

    def call(self, *texts):
        return call_of(self.run, *texts)


def call_of(run, *texts):
    return protocol.Call(signatures.Signature({}, {}, run), {"text": list(texts)}, True)


def test_waiting_calls_share_a_batch_but_no_failure():
    model = Model(held="a")

    async def clients():
        batcher = batching.Batcher()
        futures = [batcher.submit(model.call("a"))]
        await asyncio.to_thread(model.holding.wait)
        futures += [batcher.submit(model.call(*x)) for x in (["b", "c"], ["bad"], ["d"])]
        model.released.set()
        return await asyncio.gather(*futures, return_exceptions=True)

    first, second, bad, last = asyncio.run(clients())
    assert [x["text"] for x in (first, second, last)] == [["A"], ["B", "C"], ["D"]]
    assert isinstance(bad, InputError) and model.batches[:2] == [["a"], ["b", "c", "bad", "d"]]


@pytest.mark.parametrize(
    "large",
    [["x" * 190] * 64, ["x"] * 1024, [" ".join(["x" * 190] * 100)], ["x" * 190]],
    ids=["long words", "many words", "a long line", "one long word"],
)
def test_a_short_request_is_answered_while_a_larger_one_runs(large):
    model = Model(held=large[0])

    async def clients():
        batcher = batching.Batcher()
        slow = batcher.submit(model.call(*large))
        await asyncio.to_thread(model.holding.wait)
        assert await batcher.submit(model.call("cab")) == {"text": ["CAB"]} and not slow.done()
        model.released.set()
        assert await slow == {"text": [text.upper() for text in large]}

    asyncio.run(clients())


def test_large_requests_take_turns_in_batches_of_bounded_cost():
    model = Model(held=None)

    async def clients():
        batcher = batching.Batcher()
        await asyncio.gather(*(batcher.submit(model.call(*[x * 190] * 6)) for x in "ab"))

    asyncio.run(clients())
    assert model.batches == [["a" * 190] * 2, ["b" * 190] * 2] * 3
    assert costs.words_per_batch(["cab", " ".join(["a" * 190] * 100)]) == 2


def test_a_full_queue_refuses_only_requests_of_its_size_and_abandoned_ones_free_it():
    model = Model(held="first")

    async def clients():
        batcher = batching.Batcher()
        running = batcher.submit(model.call(*["first"] * 1024))
        await asyncio.to_thread(model.holding.wait)
        waiting = [batcher.submit(model.call(*["later"] * 1024)) for _ in range(3)]
        with pytest.raises(asyncio.QueueFull):
            batcher.submit(model.call(*["last"] * 1024))
        assert await batcher.submit(model.call("cab")) == {"text": ["CAB"]}
        for future in (running, *waiting):
            future.cancel()
        await asyncio.sleep(0)
        last = batcher.submit(model.call(*["last"] * 1024))
        model.released.set()
        await last

    asyncio.run(clients())
    texts = list(itertools.chain(*model.batches))
    assert (texts.count("first"), texts.count("later")) == (costs.MAX_BATCH_ROWS, 0)


def test_missing_tags_are_reported_by_their_place_in_the_request():
    model = weam_tf.load(EXPORT)
    served = signatures.served_from(model, {})
    model.source.tagged = True
    with pytest.raises(InputError, match="Line 101, 'b'"):
        served.signatures["n_best"].check({"text": ["cab\tN"] * 100 + ["b"]})


def test_an_exports_search_stops_in_mid_batch_when_its_client_leaves():
    served = signatures.served_from(weam_tf.load(EXPORT), {})
    started, abandoned, ended, steps = threading.Event(), threading.Event(), threading.Event(), []

    def run(inputs):
        servers_hook = step_hook.get()

        def counting_hook():
            steps.append(threading.get_ident())
            started.set()
            assert abandoned.wait(60)
            servers_hook()

        step_hook.set(counting_hook)
        try:
            return served.signatures["serving_default"].run(inputs)
        finally:
            ended.set()

    async def client():
        future = batching.Batcher().submit(call_of(run, "abcxeoabcxeo"))
        assert await asyncio.to_thread(started.wait, 60)
        future.cancel()
        abandoned.set()
        assert await asyncio.to_thread(ended.wait, 60)

    asyncio.run(client())
    assert len(steps) <= 2  # the first step of each direction, of more than 12


def test_any_models_search_calls_the_hook_before_each_batch(trained):
    calls = []

    def search():
        step_hook.set(lambda: calls.append(None))
        trained.generate(["eins", "zwei", "drei"], batch_size=1)

    contextvars.Context().run(search)
    assert len(calls) == 3
