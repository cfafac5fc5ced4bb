"""The time from a training command to a good model."""

import contextlib
import dataclasses
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.parts import PEERS, Rows, Unavailable, corpus, python_of, word_lists
from benchmarks.turns import contender, running
from weam_tf.evaluation import evaluate

GOAL, MOST_TURNS = 35, 8
# This only makes the run write its model after each of its epochs.
OUR_FLAGS = "--validations 100"
OUR_SETUPS = ("", "--layers 1 --dropout 0.1 --embedding-dropout 0 --buckets 4 --epochs 3")
# A checkpoint comes about once an epoch.
PEER_FLAGS = """
    --encoder_type brnn --layers 1 --hidden_size 256 --word_vec_size 256 --input_feed 0
    --share_decoder_embeddings --dropout 0.2 --label_smoothing 0.1 --optim adam
    --learning_rate 0.002 --max_grad_norm 1 --batch_type tokens --batch_size 1024
    --bucket_size 29000 --num_workers 0 --seed 1 --save_checkpoint_steps 420
"""
# Two layers, and input feeding, each learn more slowly.
PEER_SETUPS = ("", "--hidden_size 128 --word_vec_size 128 --dropout 0.1 --learning_rate 0.005")


@dataclasses.dataclass
class Runner:
    name: str
    turns: Iterator[dict[str, Any]]
    seconds: float = 0
    finished: bool = False
    scores: list[float] = dataclasses.field(default_factory=list)

    @property
    def arrived(self) -> bool:
        return max(self.scores, default=0) >= GOAL

    def take_turn(self, folder: Path) -> None:
        """Only training is timed. All are scored alike: greedy, on the corpus's own tokens."""
        started = time.perf_counter()
        turn = next(self.turns)
        if "finished" in turn:
            self.finished = True
            return
        self.seconds += time.perf_counter() - started
        command = turn["translate"]
        sources, references = ((folder / f"valid.{x}").read_text("utf-8") for x in ("de", "en"))
        found = subprocess.run(command, input=sources, capture_output=True, encoding="utf-8")
        if found.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{found.stderr[-3000:]}")
        outputs = Path(turn["output"]).read_text("utf-8") if "output" in turn else found.stdout
        texts = outputs.splitlines(), references.splitlines()
        self.scores.append(evaluate(*texts, ["bleu"], tokenize="none", warn=False)["bleu"])
        print(f"{self.name}: {self.scores[-1]:.1f} after {self.seconds:.0f} s", file=sys.stderr)


def learning() -> Rows:
    """From the command to 35 validation BLEU on Multi30k: our defaults, and OpenNMT-py."""
    folder = corpus("multi30k/tok")
    if not (PEERS / "installed").exists():
        raise Unavailable("install the peers with make bench-peers")
    with word_lists(folder) as words, contextlib.ExitStack() as stack:
        runners = [
            Runner(name, stack.enter_context(running(command)))
            for name, command in _commands(folder, words)
        ]
        for _ in range(MOST_TURNS):
            for runner in runners:
                if not (runner.arrived or runner.finished):
                    runner.take_turn(folder)
    yield ["Set-up", "Epochs", "Best BLEU", "Seconds", "Times ours"]
    for runner in runners:
        ratio = f"{'' if runner.arrived else 'over '}{runner.seconds / runners[0].seconds:.2f}"
        figures = len(runner.scores), f"{max(runner.scores):.1f}", f"{runner.seconds:.0f}"
        yield [runner.name, *figures, ratio if runners[0].arrived else ""]


def _commands(folder: Path, words: Path) -> Iterator[tuple[str, list[str]]]:
    for number, setup in enumerate(OUR_SETUPS):
        arguments = folder, words / f"ours-{number}", *f"{OUR_FLAGS} {setup}".split()
        yield f"`{f'weam train {setup}'.strip()}`", contender("our_epochs", *arguments)
    vocabularies = "--src_vocab", words / "words.de", "--tgt_vocab", words / "words.en"
    for number, setup in enumerate(PEER_SETUPS):
        arguments = folder, words / str(number), *vocabularies, *f"{PEER_FLAGS} {setup}".split()
        name = f"OpenNMT-py `{setup}`" if setup else "OpenNMT-py"
        yield name, contender("opennmt_py_epochs", *arguments, python=python_of("opennmt-py"))
