import sys

from benchmarks.torch_model import training_step
from benchmarks.turns import take_turns

method, (words, batch, length) = sys.argv[1], map(int, sys.argv[2:])
step = training_step(words, method, batch, length)


def work() -> float:
    step()
    return batch * length


take_turns(work)
