"""Descriptions of a pretrained architecture, and of where its checkpoint keeps each weight."""

import dataclasses
from typing import NamedTuple

ACTIVATIONS = ("relu", "gelu", "gelu_new")


@dataclasses.dataclass(frozen=True)
class Shape:
    """The sizes and the variant of an encoder-decoder Transformer.

    Attributes:
        architecture: `"t5"` or `"bart"`.
        width: Size of the embeddings and of the residual stream.
        heads: Number of attention heads.
        head_width: Size of each head.
        hidden: Size of the feed-forward hidden layer.
        encoder_layers, decoder_layers: Number of layers on each side.
        activation: The feed-forward activation, one of `ACTIVATIONS`.
        epsilon: Added to the variance in normalisation.
        gated: Whether the feed-forward sublayer is a gated linear unit.
        tied: Whether the output layer is the embedding table.
        normalises_first: Whether normalisation comes before each sublayer rather than after it.
        input_scale: A factor on the input embeddings.
        score_scale: A factor on the attention logits.
        output_scale: A factor on the decoder's outputs, before the output layer.
        positions: Number of learned position embeddings, or 0 for none.
        ranges: Without position embeddings, the number of buckets of relative distance that each
            have an attention bias.
        farthest: The distance beyond which all keys fall in the last bucket.
    """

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
    positions: int = 0
    ranges: int = 0
    farthest: int = 0

    def layers(self, side: str) -> int:
        """Return the number of layers of the `"encoder"` or the `"decoder"`."""
        return self.encoder_layers if side == "encoder" else self.decoder_layers


class Weight(NamedTuple):
    """One of the network's weights, as a concatenation of tensors from the checkpoint.

    Attributes:
        shape: The weight's shape in the network.
        theirs: The names of the checkpoint's tensors, which are joined along their first axis.
        transposed: Whether to transpose the joined tensors.
        skipped_rows: The number of rows to drop from the start of each tensor.
    """

    shape: tuple[int, ...]
    theirs: list[str]
    transposed: bool = False
    skipped_rows: int = 0


def matrix(rows: int, columns: int, *theirs: str) -> Weight:
    """Describe a kernel that joins the PyTorch layers named `theirs`, each `(rows, columns)`.

    PyTorch keeps the outputs on the first axis, so the stored tensors are transposed.
    """
    return Weight((rows, columns * len(theirs)), [f"{name}.weight" for name in theirs], True)


def vector(size: int, kind: str, *theirs: str) -> Weight:
    """Describe a vector that joins the `"weight"` or `"bias"` (`kind`) of the layers `theirs`."""
    return Weight((size * len(theirs),), [f"{name}.{kind}" for name in theirs])
