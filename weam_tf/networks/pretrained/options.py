"""The settings of a pretrained network. This module loads without TensorFlow."""

import dataclasses

from weam_tf.settings.options import Options, option

PRETRAINED_HELP = (
    "fine-tune this: words, which is the model for pronunciation; the .npz file of such a model; "
    "or a T5 or BART from the Hugging Face Hub or a folder"
)


@dataclasses.dataclass(frozen=True)
class NetworkOptions(Options):
    """The settings that a `Pretrained` network stores, which further fine-tuning may change."""

    dropout: float = option(0.1, "dropout rate in each block", at_least=0, below=1)
    softmax_words: int = option(
        4096, "how many words the softmax of a training step is over", at_least=4
    )


@dataclasses.dataclass(frozen=True)
class PretrainedOptions(NetworkOptions):
    """The network's settings, with those that say what to load and what to freeze."""

    pretrained: str | None = option(None, PRETRAINED_HELP)
    revision: str | None = option(None, "its branch, tag or commit on the Hub")
    force_bos: bool | None = option(
        None, "open a BART's outputs with <s> (default: as the checkpoint says)", formerly=True
    )
    freeze: str | None = option(
        None,
        "what is not trained (default: the embeddings, unless the data needs many new ones)",
        choices=("nothing", "embeddings", "encoder"),
    )
