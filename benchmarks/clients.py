"""Good and bad clients at a `weam serve` that is started here. It reads its memory from /proc.

`python -m benchmarks.clients MODEL WORDS` measures any model, on the first column of a file.
"""

import argparse
import collections
import contextlib
import http.client
import json
import multiprocessing
import random
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.parts import Rows
from weam_tf.server.app import MAX_PAGE_TEXTS, MAX_TEXTS
from weam_tf.server.bodies import MAX_BYTES

CLIENTS = 64
SECONDS = 60
WORDS = 100
PREDICT = "/v1/models/model:predict"
# The limit of a word model from release 0.3.0, which is the costliest word that one will read.
LONG_WORD_LETTERS = 200
# Room in a body for the JSON around the texts.
MAX_CHARACTERS = MAX_BYTES - 10 * MAX_TEXTS
LONGEST_REQUESTS = ("words", "lines", "n_best", "score", "token_ids", "page")


class _Request(NamedTuple):
    body: bytes
    path: str = PREDICT


class _Outcome(NamedTuple):
    name: str
    one_word_seconds: float | None = None


def _connection(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=120)


def _ask(connection: http.client.HTTPConnection, body: bytes) -> tuple[int, list[str]]:
    connection.request("POST", PREDICT, body)
    response = connection.getresponse()
    return response.status, [x["text"] for x in json.load(response).get("predictions", ())]


def _body(rows: list[Any], **more: str) -> bytes:
    return json.dumps({"instances": rows, **more}, ensure_ascii=False).encode()


def _one_request(port: int, answers: dict[str, str], rng: random.Random) -> _Outcome:
    words = rng.choices(list(answers), k=rng.choice([1, 1, 1, 5, 20, 400]))
    with contextlib.closing(_connection(port)) as link:
        match rng.randrange(10):
            case 0:
                refused = _ask(link, b'{"instances": [')[0] in (400, 429)
                return _Outcome("refused" if refused else "wrong")
            case 1:
                refused = _ask(link, bytes(5_000_000))[0] in (413, 429)
                return _Outcome("refused" if refused else "wrong")
            case 2:
                length = len(_body(words)) + rng.randrange(2)  # in the body, or after it
                link.request("POST", PREDICT, _body(words), {"Content-Length": str(length)})
                return _Outcome("dropped")
        started = time.perf_counter()
        status, texts = _ask(link, _body(words))
        seconds = time.perf_counter() - started
    name = "busy" if status == 429 else "right" if texts == [*map(answers.get, words)] else "wrong"
    # A one-word request that gets no answer counts as infinitely slow.
    return _Outcome(name, None if words[1:] else seconds if name == "right" else float("inf"))


def _longest_request(kind: str, answers: dict[str, str]) -> _Request:
    """Build the costliest request of a kind, from distinct words that the model can read."""
    rng = random.Random(0)
    letters = [x for x in "".join(answers) if x.isascii() and x.isalpha()] or [*"".join(answers)]
    word_bytes = 1 + LONG_WORD_LETTERS * max(len(x.encode()) for x in letters)

    def lines(count: int, words: int) -> list[str]:
        def word() -> str:
            return "".join(rng.choices(letters, k=LONG_WORD_LETTERS))

        return [" ".join(word() for _ in range(words)) for _ in range(count)]

    match kind:
        case "words":
            return _Request(_body(lines(MAX_TEXTS, 1)))
        case "lines":
            return _Request(_body(lines(MAX_CHARACTERS // (100 * word_bytes), 100)))
        case "n_best":
            return _Request(_body(lines(MAX_TEXTS, 1), signature_name=kind))
        case "score":
            target = " ".join(answers.values())[:300]
            rows = [{"source": source, "target": target} for source in lines(MAX_TEXTS, 1)]
            return _Request(_body(rows, signature_name=kind))
        case "token_ids":
            ids = [rng.choices(range(3, 10), k=330) for _ in range(MAX_TEXTS)]
            return _Request(_body(ids, signature_name=kind))
    return _Request(_body(lines(MAX_PAGE_TEXTS, 1)), "/answers")


def _repeat(port: int, request: _Request, patience: float) -> None:
    """Send a request again and again, each time after its answer or after `patience` seconds."""
    while True:
        with contextlib.closing(_connection(port)) as link, contextlib.suppress(socket.timeout):
            link.timeout = patience
            link.request("POST", request.path, request.body)
            response = link.getresponse()
            response.read()
            if response.status == 429:
                time.sleep(1)
            elif response.status != 200:
                raise RuntimeError(f"The longest request got the status {response.status}.")


@contextlib.contextmanager
def _repeating(port: int, request: _Request, patience: float) -> Iterator[None]:
    process = multiprocessing.Process(target=_repeat, args=(port, request, patience))
    process.start()
    try:
        yield
        if not process.is_alive():
            raise RuntimeError("The client of the longest request failed.")
    finally:
        process.terminate()
        process.join()


def measure(
    command: list[str],
    words: list[str],
    seconds: float = SECONDS,
    longest: tuple[str, ...] = LONGEST_REQUESTS,
) -> Rows:
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(re.findall(r":(\d+)/", server.stderr.readline())[0])
            yield from _measure(port, Path(f"/proc/{server.pid}/status"), words, seconds, longest)
        finally:
            server.terminate()


def _measure(
    port: int, status: Path, words: list[str], seconds: float, longest: tuple[str, ...]
) -> Rows:
    def megabytes() -> str:
        return f"{int(status.read_text().partition('VmRSS:')[2].split()[0]) / 1000:.0f}"

    link, answers, times = _connection(port), {}, []
    for word in words:
        started = time.perf_counter()
        (answers[word],) = _ask(link, _body([word]))[1]
        times.append(time.perf_counter() - started)
    usual = statistics.median(times)
    yield ["One word", "`weam serve`", f"{1000 * usual:.1f} ms", "", megabytes()]

    def under_load(name: str) -> list[object]:
        def client(seed: int) -> list[_Outcome]:
            rng, outcomes = random.Random(seed), []
            while time.monotonic() < end:
                outcomes.append(_one_request(port, answers, rng))
                time.sleep(outcomes[-1].name == "busy")  # as Retry-After asks
            return outcomes

        end, sizes = time.monotonic() + seconds, []
        with ThreadPoolExecutor(CLIENTS) as pool:
            results = pool.map(client, range(CLIENTS))
            for _ in range(4):
                time.sleep(seconds / 4)
                sizes.append(megabytes())
            outcomes = [outcome for each in results for outcome in each]
        counts = collections.Counter(outcome.name for outcome in outcomes)
        figure = ", ".join(
            f"{counts[x]:,} {x}" for x in ("right", "busy", "refused", "dropped", "wrong")
        )
        waits = sorted(x.one_word_seconds for x in outcomes if x.one_word_seconds is not None)
        slow = waits[int(0.95 * len(waits))]
        figure += f"; one word in {1000 * slow:.0f} ms at the 95th percentile"
        return [name, "`weam serve`", figure, f"{slow / usual:.1f}", ", ".join(sizes)]

    yield under_load(f"{CLIENTS} clients for {seconds:g} s")
    for kind in longest:
        with _repeating(port, _longest_request(kind, answers), patience=seconds / 3):
            row = under_load(f"The same, and the longest request ({kind})")
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="an export or a run")
    parser.add_argument("words", type=Path, help="a file with a word at the start of each line")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="of each load")
    parser.add_argument("--longest", nargs="*", choices=LONGEST_REQUESTS, default=LONGEST_REQUESTS)
    arguments = parser.parse_args()
    listed = [line.split("\t")[0] for line in arguments.words.read_text("utf-8").splitlines()]
    words = listed[:: max(len(listed) // WORDS, 1)]
    command = [sys.executable, "-m", "weam_tf", "serve", arguments.model]
    print("| Measure | By | Figure | To one word alone | MB |\n|---|---|---|---|---|")
    for row in measure(command, words, arguments.seconds, tuple(arguments.longest)):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
