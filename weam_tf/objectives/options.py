"""The settings of the objectives and their losses. This module loads without TensorFlow."""

import dataclasses

from weam_tf.base.errors import InputError
from weam_tf.objectives.feeds.options import RisingOptions
from weam_tf.settings.options import Options, option

# The choices of `words` in `TokenLoss`.
LOSS_WORDS = ("all", "kept", "kept-and-target")
# The choices of `smooth_over` in `TokenLoss`.
SMOOTHED_WORDS = ("kept", "all")
# The keys of `costs.BY_NAME`, which cannot be imported here because it needs TensorFlow.
COSTS = ("bleu", "chrf", "rouge1", "rouge2", "rougeL", "token_error_rate", "exact_match")


@dataclasses.dataclass(frozen=True)
class LossOptions(Options):
    """The settings that every method takes."""

    label_smoothing: float = option(0.1, "label smoothing of the loss", at_least=0, below=1)
    kl_warm_up: float = option(0.0, "share of steps for the KL to rise", at_least=0, at_most=1)


@dataclasses.dataclass(frozen=True)
class MarginLossOptions(Options):
    """The settings of M-WEAM's margin loss."""

    loss: str = option("kept", "the words that the loss is over", choices=LOSS_WORDS)
    smooth_over: str = option("kept", "the words of label smoothing", choices=SMOOTHED_WORDS)


@dataclasses.dataclass(frozen=True)
class SampledOptions(Options):
    """The settings of `sampled-softmax`."""

    sampled_words: int = option(1024, "how many words a step's softmax is over", at_least=4)


@dataclasses.dataclass(frozen=True)
class TwoPassOptions(Options):
    """The settings of a method that makes a teacher-forced pass and then a self-fed one."""

    agreement: float | None = option(1.0, "weight of the two passes' KL", at_least=0)


@dataclasses.dataclass(frozen=True)
class CompletionOptions(RisingOptions):
    """The settings of `optimal-completion`."""

    feed_rate: float = option(
        0.5, "the share of sampled sentences rises to this", at_least=0, at_most=1
    )
    feed_temperature: float = option(1.0, "sampling temperature", above=0)
    margin: float | None = option(None, "sample within this margin of the best word", at_least=0)
    feed_bundle: bool = option(False, "feed all the words within the margin, not the sampled one")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.feed_bundle and self.margin is None:
            raise InputError("feed_bundle needs a margin.")


@dataclasses.dataclass(frozen=True)
class RiskOptions(Options):
    """The settings of `minimum-risk`."""

    cost: str = option("bleu", "the cost of a sample (default: the metric)", choices=COSTS)
    samples: int = option(4, "number of samples for each sentence", at_least=2, at_most=64)
    risk_share: float = option(
        0.97, "the risk's share of the loss; the rest is cross-entropy", above=0, at_most=1
    )
    risk_start: float = option(
        0.0, "share of steps of teacher forcing first (default: 0.9, or 0 with --init-from)",
        at_least=0, below=1,
    )  # fmt: skip
    feed_temperature: float = option(1.0, "sampling temperature", above=0)
    margin: float | None = option(4.0, "sample within this margin of the best word", at_least=0)
