"""The settings of the built-in feeds.

The feeds' arguments, checks, saved configs, flags and help follow from these declarations. They are
in their own module only so that `weam --help` loads no TensorFlow.
"""

import dataclasses
import math
from typing import Any

from weam_tf.settings.options import Options, option
from weam_tf.settings.schedules import CURVES

# For each value of `coin_per`: whether the random numbers differ between positions, and whether
# they differ between sentences.
COIN_AXES = {
    "token": (True, True),
    "position": (True, False),
    "sentence": (False, True),
    "batch": (False, False),
}


def _fraction_option(default: float, help: str) -> Any:
    return option(default, help, at_least=0, at_most=1)


def _margin_option(default: float | None, help: str) -> Any:
    return option(default, help, at_least=0, at_most=math.inf)


@dataclasses.dataclass(frozen=True)
class CoinOptions(Options):
    """The setting that the paper's feeds share: how often their random choices are drawn."""

    coin_per: str = option(
        "token", "how often the paper's random choices are drawn", choices=tuple(COIN_AXES)
    )


@dataclasses.dataclass(frozen=True)
class SoftmaxOptions(CoinOptions):
    """The settings of `SoftmaxFeed`, for `weam` and `r-weam`."""

    final_temperature: float = option(1.0, "the temperature falls from 1 to this", above=0)


@dataclasses.dataclass(frozen=True)
class MarginOptions(CoinOptions):
    """The settings of `MarginFeed`, for `m-weam`."""

    margin: float = _margin_option(1.0, "keep the words within this margin of the anchor")
    start_margin: float | None = _margin_option(
        10.0, "the margin falls linearly from this; 0 keeps it fixed"
    )
    xi: float = _fraction_option(0.5, "least chance of anchoring on the best word")
    max_bundle: int | None = option(None, "limit a bundle to this many words (inexact)", at_least=1)
    double_margin: bool = option(False, "twice the margin below the best word, as Eq 12 is printed")
    loss_anchor: str = option(
        "feed", "the anchor of the words that the loss is over", choices=("feed", "target")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        # A run's settings take None for "not given", so a fixed margin needs a number.
        object.__setattr__(self, "start_margin", self.start_margin or 0.0)


@dataclasses.dataclass(frozen=True)
class GuardedOptions(Options):
    """The settings of `GuardedFeed`, for `m-weam-tuned`."""

    margin: float = _margin_option(2.0, "keep the words within this margin of the best word")
    feed_rate: float = _fraction_option(0.5, "chance of feeding a bundle that passes the guard")
    feed_dropout: float = option(0.2, "dropout rate of each fed vector", at_least=0, below=1)


@dataclasses.dataclass(frozen=True)
class RisingOptions(Options):
    """The settings of a feed rate that rises from 0 during training."""

    feed_rate: float = _fraction_option(0.25, "the chance of replacing the target rises to this")
    feed_start: float = _fraction_option(0.0, "share of steps before that chance starts to rise")
    feed_schedule: str = option("linear", "how the chance of feeding rises", choices=tuple(CURVES))


@dataclasses.dataclass(frozen=True)
class SamplingOptions(RisingOptions):
    """The settings of `SamplingFeed`, for `scheduled-sampling`."""

    feed_temperature: float = option(1.0, "sampling temperature; 0 takes the best word", at_least=0)


@dataclasses.dataclass(frozen=True)
class GumbelOptions(RisingOptions):
    """The settings of `GumbelFeed`, for `gumbel-softmax`."""

    feed_temperature: float = option(0.5, "temperature of the noisy softmax", above=0)


@dataclasses.dataclass(frozen=True)
class TopKOptions(RisingOptions):
    """The settings of `TopKFeed`, for `top-k`."""

    max_bundle: int = option(4, "feed this many words", at_least=1)


@dataclasses.dataclass(frozen=True)
class WordDropoutOptions(Options):
    """The settings of `WordDropoutFeed`, for `word-dropout`."""

    feed_rate: float = _fraction_option(0.1, "chance of feeding zeros")
