"""The settings of the transducer. This module loads without TensorFlow."""

import dataclasses

from weam_tf.networks.pretrained.options import PRETRAINED_HELP
from weam_tf.settings.options import Options, option


@dataclasses.dataclass(frozen=True)
class TransducerOptions(Options):
    """The transducer's size, dropout rates and copying."""

    width: int = option(96, "size of the states", at_least=1)
    layers: int = option(1, "number of layers in the encoder", at_least=1, at_most=256)
    dropout: float = option(0.3, "of embeddings and states", at_least=0, below=1)
    word_dropout: float = option(0.2, "of the symbols written so far", at_least=0, below=1)
    copy: bool = option(False, "favour the symbol under the head, even an unknown one")


@dataclasses.dataclass(frozen=True)
class TransducerFlags(TransducerOptions):
    """The transducer's settings, with the one that names a pretrained model to start from."""

    pretrained: str | None = option(None, PRETRAINED_HELP)
