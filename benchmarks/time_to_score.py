"""How good a model is after so many minutes from the training command."""

import itertools
import math
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.answering import WEAM
from benchmarks.parts import PEERS, Rows, Unavailable, corpus, python_of, word_lists
from benchmarks.turns import contender
from weam_tf.base.limits import cores
from weam_tf.evaluation import evaluate

GOAL, MINUTES = 35, "2 5 15"
# Two layers, input feeding, and widths of 128 and 192 each learn more slowly.
PEER_FLAGS = """
    --encoder_type brnn --layers 1 --input_feed 0 --share_decoder_embeddings --label_smoothing 0.1
    --optim adam --max_grad_norm 1 --batch_type tokens --batch_size 1024 --bucket_size 29000
    --num_workers 0 --seed 1 --hidden_size 256 --word_vec_size 256
"""
# The dropout and the learning rate, for runs of up to so many minutes of one core.
PEER_RATES = {6: (0.0, 0.003), 20: (0.1, 0.003), math.inf: (0.4, 0.0015)}


class Result(NamedTuple):
    bleu: float
    seconds: float


def learning() -> Rows:
    """Greedy validation BLEU on Multi30k after each of MINUTES, beside OpenNMT-py."""
    folder = corpus("multi30k/tok")
    if not (PEERS / "installed").exists():
        raise Unavailable("install the peers with make bench-peers")
    yield ["Minutes", "Ours", "Seconds", "OpenNMT-py", "Seconds"]
    rounds = []
    with word_lists(folder) as words:
        for minutes in os.environ.get("MINUTES", MINUTES).split():
            rounds.append([each(folder, words, minutes) for each in (ours, opennmt_py)])
            yield [minutes, *(f"{x:.1f}" for result in rounds[-1] for x in result)]
    times = [seconds_to_goal(results) for results in zip(*rounds, strict=True)]
    yield ["Between two rows", *(x for seconds in times for x in (GOAL, f"{seconds:.0f}"))]


def seconds_to_goal(results: Sequence[Result]) -> float:
    """As if BLEU grew with the logarithm of the time. NaN unless two runs lie on either side."""
    for short, long in itertools.pairwise(results):
        if short.bleu < GOAL <= long.bleu:
            share = (GOAL - short.bleu) / (long.bleu - short.bleu)
            return short.seconds * (long.seconds / short.seconds) ** share
    return math.nan


def ours(folder: Path, words: Path, minutes: str) -> Result:
    """With no compiled program left over from an earlier run."""
    out = words / f"ours-{minutes}"
    train, valid = ([folder / f"{split}.{x}" for x in ("de", "en")] for split in ("train", "valid"))
    command = ["env", f"WEAM_CACHE={out}-cache", *WEAM, "train", "--minutes", minutes]
    seconds = _timed([*command, "--train", *train, "--valid", *valid, "--out", out])
    outputs = _run([*WEAM, "generate", out, "--beam", 1], valid[0].read_text("utf-8"))
    return Result(_bleu(outputs, folder), seconds)


def opennmt_py(folder: Path, words: Path, minutes: str) -> Result:
    out, python = words / f"theirs-{minutes}", python_of("opennmt-py")
    dropout, rate = next(x for most, x in PEER_RATES.items() if float(minutes) * cores() <= most)
    own = ["--src_vocab", words / "words.de", "--tgt_vocab", words / "words.en"]
    own += f"{PEER_FLAGS} --dropout {dropout} --learning_rate {rate}".split()
    seconds = _timed(contender("opennmt_py_minutes", folder, out, minutes, *own, python=python))
    command = ["env", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1", python, "-m", "onmt.bin.translate"]
    files = ["--model", *out.glob("*.pt"), "--src", folder / "valid.de", "--output", out / "en"]
    _run([*command, *files, "--beam_size", 1, "--max_length_ratio", 0, "--max_length", 100])
    return Result(_bleu((out / "en").read_text("utf-8"), folder), seconds)


def _timed(command: Sequence[object]) -> float:
    started = time.perf_counter()
    _run(command)
    return time.perf_counter() - started


def _run(command: Sequence[object], text: str = "") -> str:
    done = subprocess.run(
        list(map(str, command)), input=text, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        sys.exit(f"{done.args} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def _bleu(outputs: str, folder: Path) -> float:
    texts = outputs.splitlines(), (folder / "valid.en").read_text("utf-8").splitlines()
    return evaluate(*texts, ["bleu"], tokenize="none", warn=False)["bleu"]
