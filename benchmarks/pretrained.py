"""Fine-tuning and decoding t5-small, beside `transformers` on PyTorch."""

import contextlib
import sys
import tempfile
import time

from benchmarks.answering import weam
from benchmarks.parts import Rows, corpus
from benchmarks.t5_race import PROMPT, SENTENCES, lines
from benchmarks.turns import contender, race, running
from weam_tf.evaluation import evaluate

MODEL, GOAL, MOST_TURNS, ROUNDS = "google-t5/t5-small", 80, 8, 3
CONTENDERS = {"weam_tf": "our_t5", "transformers": "transformers_t5"}


def fine_tuning() -> Rows:
    """From the command to 80 validation ROUGE-1 on compression, with our settings for both."""
    from weam_tf.models.precision import has_bfloat16  # it loads TensorFlow

    folder = corpus("sentence-compression")
    references = (folder / "valid.tgt").read_text("utf-8").splitlines()
    precision = "mixed_bfloat16" if has_bfloat16() else "float32"
    seconds, scores = dict.fromkeys(CONTENDERS, 0.0), dict.fromkeys(CONTENDERS, 0.0)
    last = {}
    with contextlib.ExitStack() as stack:
        turns = {
            name: stack.enter_context(running(contender(module, "train", MODEL, folder, precision)))
            for name, module in CONTENDERS.items()
        }
        for name in list(CONTENDERS) * MOST_TURNS:
            if scores[name] < GOAL:
                started, last[name] = time.perf_counter(), next(turns[name])
                seconds[name] += time.perf_counter() - started
                outputs = next(turns[name])["outputs"]  # which is not timed
                scores[name] = evaluate(outputs, references, ["rouge"])["rouge1"]
                print(f"{name}: {scores[name]:.1f} after {seconds[name]:.0f} s", file=sys.stderr)
    yield ["", "Precision", "Pairs", "ROUGE-1", "Seconds", "Share of theirs", "GB"]
    for name, turn in last.items():
        share = seconds[name] / seconds["transformers"]
        figures = f"{scores[name]:.1f}", f"{seconds[name]:.0f}", f"{share:.2f}"
        yield [name, precision, f"{turn['units']:,.0f}", *figures, f"{turn['gigabytes']:.1f}"]


def pretrained_decoding() -> Rows:
    """t5-small as it came, from English to German in float32, on Multi30k's validation sources."""
    path = corpus("multi30k/raw/valid.en")
    yield ["Beam", "Sentences/s", "transformers", "Ratio (quartiles)", "Equal outputs"]
    for beam in (1, 4):
        commands = [contender(x, "decode", MODEL, path, beam) for x in CONTENDERS.values()]
        ours, theirs = race(commands, ROUNDS)
        pairs = list(zip(ours.warm_up["outputs"], theirs.warm_up["outputs"], strict=True))
        equal = f"{sum(one == other for one, other in pairs)} of {len(pairs)}"
        yield [beam, f"{ours.rate:.1f}", f"{theirs.rate:.1f}", ours.against(theirs), equal]


def quantized() -> Rows:
    """t5-small as it came, from English to German with a beam of 4, as an ONNX export."""
    sources, references = (corpus(f"multi30k/raw/valid.{side}") for side in ("en", "de"))
    with tempfile.TemporaryDirectory() as scratch:
        run, exact, small = (f"{scratch}/{name}" for name in ("run", "exact", "small"))
        weam("train", "--pretrained", MODEL, "--prompt", PROMPT, "--steps", 0, "--out", run)
        weam("export", run, exact, "--format", "onnx")
        weam("export", run, small, "--format", "onnx", "--quantize")
        commands = {
            "transformers": contender("transformers_t5", "decode", MODEL, sources, 4),
            "ONNX": contender("our_onnx_t5", exact, sources, 4),
            "ONNX, `--quantize`": contender("our_onnx_t5", small, sources, 4),
            "CTranslate2, int8": contender(
                "ctranslate2_t5", MODEL, sources, 4, f"{scratch}/theirs"
            ),
        }
        timings = race(list(commands.values()), ROUNDS)
    yield ["", "Sentences/s", "To transformers", "ROUGE-1", "GB"]
    for name, timing in zip(commands, timings, strict=True):
        score = evaluate(timing.warm_up["outputs"], lines(references)[:SENTENCES], ["rouge"])
        figures = f"{score['rouge1']:.2f}", f"{timing.gigabytes:.1f}"
        yield [name, f"{timing.rate:.1f}", timing.against(timings[0]), *figures]
