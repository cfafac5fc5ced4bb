"""The processor time and memory of `weam lexicon` on a text that is repeated to several sizes.

python -m benchmarks.lexicon_speed EXPORT TEXT
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(*arguments: object, out: Path) -> tuple[float, float]:
    """Run `weam lexicon`, and return its seconds of processor time and its peak memory in MB."""
    command = [sys.executable, "-m", "weam_tf", "lexicon", *map(str, arguments)]
    with out.open("wb") as file:
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text", type=Path)
    parser.add_argument("--millions", type=float, nargs="+", default=[1, 10], help="of words")
    arguments = parser.parse_args()
    text = arguments.text.read_bytes()
    words = len(text.split())
    with tempfile.TemporaryDirectory() as scratch:
        lexicon, repeated, out = (Path(scratch, x) for x in ("lexicon.tsv", "text.txt", "out.tsv"))
        # With every word listed, the later runs spend no time in the model.
        measure(arguments.model, arguments.text, out=lexicon)
        print("| Words | Seconds of processor time | Million words a minute | Peak MB |")
        print("|---" * 4 + "|")
        for millions in arguments.millions:
            copies = math.ceil(millions * 1e6 / words)
            with repeated.open("wb") as file:
                file.writelines([text] * copies)
            seconds, megabytes = measure(arguments.model, repeated, "--lexicon", lexicon, out=out)
            rate = copies * words / 1e6 / (seconds / 60)
            print(f"| {copies * words:,} | {seconds:.1f} | {rate:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
