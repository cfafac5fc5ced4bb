"""What the architectures differ in, and where their checkpoints keep each weight."""

import dataclasses
from typing import NamedTuple

ACTIVATIONS = ("relu", "gelu", "gelu_new")


@dataclasses.dataclass(frozen=True)
class Shape:
    architecture: str
    width: int
    heads: int
    head_width: int
    hidden: int
    encoder_layers: int
    decoder_layers: int
    activation: str
    epsilon: float
    gated: bool = False
    tied: bool = True
    normalises_first: bool = False
    input_scale: float = 1.0
    score_scale: float = 1.0
    output_scale: float = 1.0
    # How many positions have an embedding of their own, if any have.
    positions: int = 0
    # Otherwise attention has a bias for each of so many ranges of distance.
    ranges: int = 0
    farthest: int = 0

    def layers(self, side: str) -> int:
        return self.encoder_layers if side == "encoder" else self.decoder_layers


class Weight(NamedTuple):
    """One of ours, which is some of theirs side by side."""

    shape: tuple[int, ...]
    theirs: list[str]
    transposed: bool = False
    skipped_rows: int = 0


def matrix(rows: int, columns: int, *theirs: str) -> Weight:
    """PyTorch keeps the outputs on the first axis."""
    return Weight((rows, columns * len(theirs)), [f"{name}.weight" for name in theirs], True)


def vector(size: int, kind: str, *theirs: str) -> Weight:
    return Weight((size * len(theirs),), [f"{name}.{kind}" for name in theirs])
