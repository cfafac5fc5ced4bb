"""Good and bad clients at a `weam serve` that is started here. It reads its memory from /proc."""

import collections
import contextlib
import http.client
import json
import random
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.parts import Rows

CLIENTS, SECONDS = 64, 60
PREDICT = "/v1/models/model:predict"


def _ask(connection: http.client.HTTPConnection, body: bytes) -> tuple[int, list[str]]:
    connection.request("POST", PREDICT, body)
    response = connection.getresponse()
    return response.status, [x["text"] for x in json.load(response).get("predictions", ())]


def _body(words: list[str]) -> bytes:
    return json.dumps({"instances": words}).encode()


def _one_request(port: int, answers: dict[str, str], rng: random.Random) -> str:
    words = rng.choices(list(answers), k=rng.choice([1, 1, 1, 5, 20, 400]))
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as link:
        match rng.randrange(10):
            case 0:
                return "refused" if _ask(link, b'{"instances": [')[0] in (400, 429) else "wrong"
            case 1:
                return "refused" if _ask(link, bytes(5_000_000))[0] in (413, 429) else "wrong"
            case 2:
                length = len(_body(words)) + rng.randrange(2)  # in the body, or after it
                link.request("POST", PREDICT, _body(words), {"Content-Length": str(length)})
                return "dropped"
        status, texts = _ask(link, _body(words))
    return "busy" if status == 429 else "right" if texts == [*map(answers.get, words)] else "wrong"


def measure(command: list[str], words: list[str]) -> Rows:
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(re.findall(r":(\d+)/", server.stderr.readline())[0])
            yield from _measure(port, Path(f"/proc/{server.pid}/status"), words)
        finally:
            server.terminate()


def _measure(port: int, status: Path, words: list[str]) -> Rows:
    def megabytes() -> str:
        return f"{int(status.read_text().partition('VmRSS:')[2].split()[0]) / 1000:.0f}"

    link, answers, seconds = http.client.HTTPConnection("127.0.0.1", port), {}, []
    for word in words:
        started = time.perf_counter()
        (answers[word],) = _ask(link, _body([word]))[1]
        seconds.append(time.perf_counter() - started)
    yield [
        "One word",
        "`weam serve`",
        f"{1000 * statistics.median(seconds):.1f} ms",
        "",
        megabytes(),
    ]

    def client(seed: int) -> collections.Counter[str]:
        rng, outcomes = random.Random(seed), collections.Counter[str]()
        while time.monotonic() < end:
            outcomes[outcome := _one_request(port, answers, rng)] += 1
            time.sleep(outcome == "busy")  # as Retry-After asks
        return outcomes

    end, sizes = time.monotonic() + SECONDS, []
    with ThreadPoolExecutor(CLIENTS) as pool:
        counts = pool.map(client, range(CLIENTS))
        for _ in range(4):
            time.sleep(SECONDS / 4)
            sizes.append(megabytes())
        total = sum(counts, collections.Counter[str]())
    figure = ", ".join(
        f"{total[x]:,} {x}" for x in ("right", "busy", "refused", "dropped", "wrong")
    )
    yield [f"{CLIENTS} clients for {SECONDS} s", "`weam serve`", figure, "", ", ".join(sizes)]
