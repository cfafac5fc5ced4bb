"""The parts of the benchmark that time a model's output. All have untrained weights."""

import os
from pathlib import Path

from benchmarks.parts import PEERS, ROUNDS, Rows, corpus, library_of, peer, word_lists
from benchmarks.turns import contender, race, with_library

BEAMS = (1, 5)


def _ours(words: Path, beam: int, way: str) -> list[str]:
    return contender("our_decoding", words, beam, way)


def decoding() -> Rows:
    """Search to a fixed length; beside OpenNMT-py and AGAINST, and fast if this machine can."""
    from weam_tf.models.precision import has_bfloat16

    folder = corpus("multi30k/tok") if "WEAM_DATA" in os.environ else None
    modes = ["exact", "onnx", "fast"] if has_bfloat16() else ["exact", "onnx"]
    commit = os.environ.get("AGAINST")
    yield [
        "Beam",
        "Sentences/s",
        "OpenNMT-py",
        "Ratio (quartiles)",
        *[f"To {commit}"] * bool(commit),
    ]
    with word_lists(folder) as words, library_of(commit) as earlier:
        for beam in BEAMS:
            commands = [_ours(words, beam, mode) for mode in modes]
            if folder and (PEERS / "installed").exists():
                commands.append(peer("opennmt-py", folder, words, beam))
            commands += [with_library(earlier, commands[0])] if earlier else []
            timings = race(commands, ROUNDS)
            before = [timings.pop()] if earlier else []
            theirs = timings[-1] if len(timings) > len(modes) else None
            for mode, ours in zip(modes, timings, strict=False):
                beside = [f"{theirs.rate:,.0f}", ours.against(theirs)] if theirs else ["", ""]
                beside += map(ours.against, before)
                yield [f"{beam}, {mode}", f"{ours.rate:,.0f}", *beside]


def serving() -> Rows:
    """One sentence through a SavedModel, beside a plain export of the commit in AGAINST."""
    commit = os.environ.get("AGAINST")
    yield ["Beam", "Search", "Milliseconds", "To the plain graph", *[f"To {commit}"] * bool(commit)]
    with word_lists(None) as words, library_of(commit) as earlier:
        for beam in BEAMS:
            commands = [_ours(words, beam, way) for way in ("serve", "serve-xla")]
            commands += [with_library(earlier, commands[0])] if earlier else []
            plain, xla, *before = race(commands, ROUNDS)
            for name, ours, ratio in [("plain graph", plain, ""), ("XLA", xla, xla.against(plain))]:
                yield [beam, name, f"{1000 / ours.rate:.0f}", ratio, *map(ours.against, before)]


def starting() -> Rows:
    """`weam generate` on one line, beside importing TensorFlow alone."""
    from benchmarks.untrained import untrained_translator

    yield ["Seconds", "Importing TensorFlow", "Times as long (quartiles)"]
    with word_lists(None) as words:
        untrained_translator(words).save(words / "model.keras")
        generate = contender("whole_command", "-m", "weam_tf", "generate", words / "model.keras")
        ours, alone = race([generate, contender("whole_command", "-c", "import tensorflow")], 5)
    yield [f"{1 / ours.rate:.1f}", f"{1 / alone.rate:.1f}", alone.against(ours)]
