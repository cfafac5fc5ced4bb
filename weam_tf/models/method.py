"""A training method: a feed, a token loss and their schedules."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import keras

from weam_tf.errors import InputError, check_choice
from weam_tf.layers import Feed, TokenLoss
from weam_tf.layers.numerics import check_rate
from weam_tf.method_names import METHODS, SETTINGS_OF
from weam_tf.models.feeds import MarginFeed, SoftmaxFeed
from weam_tf.models.guarded_feed import GuardedFeed
from weam_tf.models.rival_feeds import GumbelFeed, SamplingFeed, TopKFeed, WordDropoutFeed

FEEDS: dict[str, Callable[..., Feed]] = {
    "weam": SoftmaxFeed,
    "r-weam": functools.partial(SoftmaxFeed, final_temperature=0.5),
    "m-weam": MarginFeed,
    "m-weam-tuned": GuardedFeed,
    "scheduled-sampling": SamplingFeed,
    "top-k": TopKFeed,
    "gumbel-softmax": GumbelFeed,
    "word-dropout": WordDropoutFeed,
}


@keras.saving.register_keras_serializable(package="weam_tf")
@dataclasses.dataclass(frozen=True)
class Method:
    """How a `Seq2Seq` model trains.

    Args:
        feed: Chooses each next decoder input; None is teacher forcing.
        token_loss: The loss of each target.
        kl_warm_up: Share of training over which the KL's weight rises from 0 to 1.
        agreement: As in `Decoder`: if given, a teacher-forced pass comes before the self-fed one.
    """

    feed: Feed | None = None
    token_loss: TokenLoss = dataclasses.field(default_factory=TokenLoss)
    kl_warm_up: float = 0.0
    agreement: float | None = None

    def __post_init__(self) -> None:
        check_rate("kl_warm_up", self.kl_warm_up)

    @classmethod
    def named(
        cls,
        name: str,
        *,
        loss: str | None = None,
        label_smoothing: float = 0.1,
        kl_warm_up: float = 0.0,
        **options: Any,
    ) -> "Method":
        """One of the named methods, with some of its settings changed.

        `loss` is the `words` of `TokenLoss`. `options` go to the method's feed, but for the
        `agreement` of `m-weam-tuned`.

        >>> Method.named("m-weam", margin=2.0, loss="all").feed.margin
        2.0
        """
        check_choice("method", name, METHODS)
        if strays := [option for option in options if option not in SETTINGS_OF[name]]:
            own = ", ".join(SETTINGS_OF[name]) or "none"
            raise InputError(f"{name} takes no {strays[0]}. Its own settings: {own}.")
        agreement = options.pop("agreement", 1.0) if name == "m-weam-tuned" else None
        feed = FEEDS[name](**options) if name in FEEDS else None
        words = loss or ("kept" if name == "m-weam" else "all")
        return cls(feed, TokenLoss(words, label_smoothing), kl_warm_up, agreement)

    def get_config(self) -> dict[str, Any]:
        return {
            "feed": keras.saving.serialize_keras_object(self.feed),
            "token_loss": keras.saving.serialize_keras_object(self.token_loss),
            "kl_warm_up": self.kl_warm_up,
            "agreement": self.agreement,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Method":
        return cls(**{name: keras.saving.deserialize_keras_object(x) for name, x in config.items()})
