"""The settings of our feeds. Their arguments, checks, saved configs, flags and help follow from
these declarations, which stand apart only so that `weam --help` loads no TensorFlow."""

import dataclasses
import math
from typing import Any

from weam_tf.settings.options import Options, option
from weam_tf.settings.schedules import CURVES

# Whether a coin is tossed anew for each position, and for each sentence.
COIN_AXES = {
    "token": (True, True),
    "position": (True, False),
    "sentence": (False, True),
    "batch": (False, False),
}


def _share(default: float, help: str) -> Any:
    return option(default, help, at_least=0, at_most=1)


def _margin(default: float | None, help: str) -> Any:
    return option(default, help, at_least=0, at_most=math.inf)


@dataclasses.dataclass(frozen=True)
class CoinOptions(Options):
    coin_per: str = option(
        "token", "toss the paper's coins once for each", choices=tuple(COIN_AXES)
    )


@dataclasses.dataclass(frozen=True)
class SoftmaxOptions(CoinOptions):
    final_temperature: float = option(1.0, "the temperature falls from 1 to this", above=0)


@dataclasses.dataclass(frozen=True)
class MarginOptions(CoinOptions):
    margin: float = _margin(1.0, "of the bundle, below its anchor")
    start_margin: float | None = _margin(None, "the margin falls linearly from this")
    xi: float = _share(0.5, "least chance of anchoring on the best word")
    max_bundle: int | None = option(None, "feed at most this many words (inexact)", at_least=1)
    double_margin: bool = option(False, "twice the margin below the best word, as Eq 12 is printed")
    loss_anchor: str = option("feed", "of the loss's words", choices=("feed", "target"))


@dataclasses.dataclass(frozen=True)
class GuardedOptions(Options):
    margin: float = _margin(2.0, "of the bundle, below the best word")
    feed_rate: float = _share(0.5, "chance of feeding a bundle that passes the guard")
    feed_dropout: float = option(0.2, "on each fed vector", at_least=0, below=1)


@dataclasses.dataclass(frozen=True)
class RisingOptions(Options):
    feed_rate: float = _share(0.25, "the chance of replacing the target rises to this")
    feed_start: float = _share(0.0, "share of steps before that chance starts to rise")
    feed_schedule: str = option("linear", "how it rises", choices=tuple(CURVES))


@dataclasses.dataclass(frozen=True)
class SamplingOptions(RisingOptions):
    feed_temperature: float = option(1.0, "of the draw; 0 takes the best word", at_least=0)


@dataclasses.dataclass(frozen=True)
class GumbelOptions(RisingOptions):
    feed_temperature: float = option(0.5, "of the noisy softmax", above=0)


@dataclasses.dataclass(frozen=True)
class TopKOptions(RisingOptions):
    max_bundle: int = option(4, "feed this many words", at_least=1)


@dataclasses.dataclass(frozen=True)
class WordDropoutOptions(Options):
    feed_rate: float = _share(0.1, "chance of feeding zeros")
