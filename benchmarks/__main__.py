"""Prints the tables of docs/results.md. Run it on a quiet machine."""

import argparse

from benchmarks import (
    answering,
    breadth,
    first_update,
    large_corpus,
    output_parts,
    parts,
    pretrained,
    time_to_score,
)

USUAL = [parts.steps, parts.tuned, parts.sparse, parts.loops, parts.padding, parts.compiling]
USUAL += [parts.scaling, output_parts.decoding, output_parts.serving, output_parts.starting]
LONG = [first_update.first_update, large_corpus.corpus, time_to_score.learning]
LONG += [
    pretrained.fine_tuning,
    pretrained.pretrained_decoding,
    pretrained.quantized,
    answering.answering,
    breadth.breadth,
]
PARTS = {part.__name__: part for part in [*USUAL, *LONG]}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
names = parser.parse_args().parts or [part.__name__ for part in USUAL]
if unknown := set(names) - set(PARTS):
    parser.error(f"unknown part {unknown.pop()}")

for name in names:
    print(f"\n## {name}\n\n{PARTS[name].__doc__}\n", flush=True)
    try:
        for number, row in enumerate(PARTS[name]()):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
    except parts.Unavailable as reason:
        print(f"Skipped: {reason}.")
