"""The settings of the LSTM network. This module loads without TensorFlow."""

import dataclasses

from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD
from weam_tf.base.memory import check_fits
from weam_tf.settings.options import Options, option


@dataclasses.dataclass(frozen=True)
class StepOptions(Options):
    """Optional additions to the paper's network."""

    copy: bool = option(False, "a pointer that copies source words, unknown ones too")
    tracking: bool = option(False, "attention knows where it last looked")
    coverage: bool = option(False, "the decoder knows how much of the source it has read")
    lstm_gain: float = option(1.0, "multiplies each LSTM's outputs", above=0, at_most=100)
    embedding_gain: float = option(1.0, "multiplies the embeddings' first values", above=0)
    feed_forward: bool = option(False, "a feed-forward block tops the decoder")
    embedding_dropout: float = option(
        0.0, "dropout rate of embedded words' features", at_least=0, below=1
    )
    word_dropout: float = option(
        0.0, "dropout rate of whole words, on both sides", at_least=0, below=1
    )

    def check_attention(self, heads: int) -> None:
        """Raise `InputError` if an option needs attention and `heads` is 0."""
        if not heads and (self.copy or self.tracking or self.coverage):
            raise InputError("Copying, tracking and coverage need attention, so heads cannot be 0.")


@dataclasses.dataclass(frozen=True)
class PaperOptions(Options):
    """The settings of the network that the paper describes."""

    width: int = option(256, "size of embeddings and states", at_least=1)
    layers: int = option(
        3, "number of layers in the encoder and in the decoder", at_least=1, at_most=256
    )
    dropout: float = option(0.3, "dropout rate in each block", at_least=0, below=1)
    heads: int = option(1, "attention heads; 0 for none", at_least=0)
    direction: str = option(
        "bidirectional", "the encoder's direction", choices=("bidirectional", "forward", "reversed")
    )
    start: str = option("vae", "the decoder's first state", choices=("vae", "last", "bridge"))


@dataclasses.dataclass(frozen=True)
class NetworkFlags(StepOptions, PaperOptions):
    """The LSTM settings that `weam train` has flags for."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_attention(self.heads)
        if self.direction == "bidirectional" and self.width % 2:
            raise InputError(f"A bidirectional encoder needs an even width, not {self.width}.")
        if self.heads and self.width % self.heads:
            raise InputError(f"heads must divide the width {self.width}; {self.heads} does not.")

    def min_weights(self, source_words: int, target_words: int) -> int:
        """Return a lower bound on the number of weights, given the vocabulary sizes.

        The bound counts the larger embedding table and the LSTMs' kernels.
        """
        return (max(source_words, target_words) + 14 * self.layers * self.width) * self.width


@dataclasses.dataclass(frozen=True)
class NetworkOptions(NetworkFlags):
    """All the settings of `LSTMNetwork`, including those without a flag."""

    wrapped: bool = option(True, "blocks have a residual connection and normalisation")
    tie_embeddings: bool = option(True, "take logits with the target embeddings")
    share_embeddings: bool = option(False, "use the target embeddings for the source too")

    def check_vocabularies(self, source_size: int, target_size: int) -> None:
        """Raise `InputError` if the vocabulary sizes do not suit the options or the memory."""
        if min(source_size, target_size) <= FIRST_WORD:
            raise InputError(f"A vocabulary needs more ids than the {FIRST_WORD} reserved ones.")
        if self.share_embeddings and source_size != target_size:
            raise InputError("Shared embeddings need one vocabulary for both sides.")
        if self.copy and not self.share_embeddings:
            raise InputError("Copying needs one vocabulary for both sides: share_embeddings=True.")
        check_fits(self.min_weights(source_size, target_size), 1, "to build")
