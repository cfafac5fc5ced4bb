"""Python with the given arguments and one line of input, from its start to its end."""

import subprocess
import sys

from benchmarks.turns import take_turns


def work() -> float:
    line = b"w1 w2 w3 w4 w5 w6 w7 w8\n"
    subprocess.run([sys.executable, *sys.argv[1:]], input=line, stdout=subprocess.PIPE, check=True)
    return 1


take_turns(work)
