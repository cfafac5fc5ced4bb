"""The training methods by name, and their flags. This module loads without TensorFlow."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from weam_tf.objectives.feeds import options as feeds
from weam_tf.objectives.options import (
    CompletionOptions,
    MarginLossOptions,
    RiskOptions,
    SampledOptions,
    TwoPassOptions,
)
from weam_tf.settings.options import Options, merged


@dataclasses.dataclass(frozen=True)
class Named:
    """The definition of a named method."""

    # The path of the feed's or objective's class under `weam_tf.objectives`. None means teacher
    # forcing.
    part: str | None = None
    # The options that a user may change.
    settings: tuple[type[Options], ...] = ()
    # Arguments of the feed or objective that the method fixes.
    fixed: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    # Whether the objective takes the target's `tokenizer`, and a function as its `cost`.
    reads_text: bool = False


METHODS = {
    "teacher-forcing": Named(),
    "sampled-softmax": Named("sampled_softmax.SampledSoftmax", (SampledOptions,)),
    "vae-rnnsearch": Named(),
    "weam": Named("feeds.paper_feeds.SoftmaxFeed", (feeds.CoinOptions,)),
    "r-weam": Named(
        "feeds.paper_feeds.SoftmaxFeed", (feeds.CoinOptions,), {"final_temperature": 0.5}
    ),
    "m-weam": Named("feeds.paper_feeds.MarginFeed", (feeds.MarginOptions, MarginLossOptions)),
    "m-weam-tuned": Named("feeds.guarded_feed.GuardedFeed", (feeds.GuardedOptions, TwoPassOptions)),
    "optimal-completion": Named("optimal_completion.OptimalCompletion", (CompletionOptions,)),
    "minimum-risk": Named("minimum_risk.MinimumRisk", (RiskOptions,), reads_text=True),
    "scheduled-sampling": Named("feeds.rival_feeds.SamplingFeed", (feeds.SamplingOptions,)),
    "top-k": Named("feeds.rival_feeds.TopKFeed", (feeds.TopKOptions,)),
    "gumbel-softmax": Named("feeds.rival_feeds.GumbelFeed", (feeds.GumbelOptions,)),
    "word-dropout": Named("feeds.rival_feeds.WordDropoutFeed", (feeds.WordDropoutOptions,)),
}
DEFAULT_METHOD = "m-weam-tuned"

# One optional field for each setting that only some methods take.
MethodFlags: Any = merged({name: method.settings for name, method in METHODS.items()})


def settings_of(method: str) -> list[str]:
    """Return the names of the settings that the named method takes."""
    return [name for options in METHODS[method].settings for name in options.names()]


def checked_settings(method: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return all the method's settings: the `given` values, checked, and otherwise defaults."""
    return {
        name: value
        for options in METHODS[method].settings
        for name, value in dataclasses.asdict(options.picked_from(given)).items()
    }
