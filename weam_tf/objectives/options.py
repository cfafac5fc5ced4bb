"""The settings of the objectives and their losses. This module loads without TensorFlow."""

import dataclasses

from weam_tf.objectives.feeds.options import RisingOptions
from weam_tf.options import Options, option

LOSS_WORDS = ("all", "kept", "kept-and-target")


@dataclasses.dataclass(frozen=True)
class LossOptions(Options):
    """Those that every method takes."""

    label_smoothing: float = option(0.1, "of the loss", at_least=0, below=1)
    kl_warm_up: float = option(0.0, "share of steps for the KL to rise", at_least=0, at_most=1)


@dataclasses.dataclass(frozen=True)
class MarginLossOptions(Options):
    loss: str = option("kept", "the words that the loss is over", choices=LOSS_WORDS)


@dataclasses.dataclass(frozen=True)
class TwoPassOptions(Options):
    agreement: float | None = option(1.0, "weight of the two passes' KL", at_least=0)


@dataclasses.dataclass(frozen=True)
class CompletionOptions(RisingOptions):
    feed_rate: float = option(
        0.5, "the share of sampled sentences rises to this", at_least=0, at_most=1
    )
    feed_temperature: float = option(1.0, "of the samples", above=0)
    margin: float | None = option(None, "sample within this margin of the best word", at_least=0)
