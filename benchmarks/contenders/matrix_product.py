"""PyTorch's floating-point operations a second, on one large product."""

import torch

from benchmarks.turns import take_turns

SIZE = 2048
a, b, result = torch.randn(3, SIZE, SIZE)


def work() -> float:
    torch.matmul(a, b, out=result)
    return 2 * SIZE**3


take_turns(work)
