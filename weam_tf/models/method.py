"""A training method: an objective, with its feed, token loss and schedules."""

import copy
import dataclasses
import pkgutil
from typing import Any

import keras

from weam_tf.base.errors import InputError, check_choice
from weam_tf.objectives.feeds.feed import Feed
from weam_tf.objectives.named_methods import METHODS, checked_settings, settings_of
from weam_tf.objectives.objective import Objective
from weam_tf.objectives.options import LossOptions
from weam_tf.objectives.token_loss import TokenLoss
from weam_tf.ops.numerics import check_rate
from weam_tf.settings.options import Options


def _class_of(name: str) -> Any:
    """Import and return the class of a method's feed or objective; None for teacher forcing."""
    part = METHODS[name].part
    return part and pkgutil.resolve_name(f"weam_tf.objectives.{part}")


# Importing the feeds and objectives registers them with Keras, so that saved models can be loaded.
for _name in METHODS:
    _class_of(_name)


@keras.saving.register_keras_serializable(package="weam_tf")
@dataclasses.dataclass(frozen=True)
class Method:
    """How a model trains.

    Args:
        feed: Chooses each next decoder input; None is teacher forcing.
        token_loss: The loss of each target.
        kl_warm_up: Fraction of training over which the KL term's weight rises from 0 to 1.
        agreement: As in `Decoder`: if given, a teacher-forced pass comes before the self-fed one.
        objective: An `Objective`, in place of the one that the feed, the token loss and the
            agreement would make.
    """

    feed: Feed | None = None
    token_loss: TokenLoss = dataclasses.field(default_factory=TokenLoss)
    kl_warm_up: float = LossOptions.kl_warm_up
    agreement: float | None = None
    objective: Objective | None = None

    def __post_init__(self) -> None:
        check_rate("kl_warm_up", self.kl_warm_up)

    @property
    def has_margin_loss(self) -> bool:
        """Whether the loss covers only the words of the feed's bundle, as in the paper."""
        parts = self.objective or self
        return parts.feed is not None and getattr(parts.token_loss, "words", "all") != "all"

    @classmethod
    def named(
        cls,
        name: str,
        *,
        loss: str | None = None,
        label_smoothing: float = LossOptions.label_smoothing,
        kl_warm_up: float = LossOptions.kl_warm_up,
        **options: Any,
    ) -> "Method":
        """Return one of the named methods, with some of its settings changed.

        Args:
            name: The method's name, such as `"m-weam"`.
            loss: The `words` argument of `TokenLoss`. By default, the method decides.
            label_smoothing: As in `TokenLoss`.
            kl_warm_up: As in `Method`.
            **options: The method's own settings, which `weam train --help-all` lists.

        >>> Method.named("m-weam", margin=2.0, loss="all").feed.margin
        2.0
        """
        check_choice("method", name, METHODS)
        unchecked = {}
        if METHODS[name].reads_text:
            unchecked["tokenizer"] = options.pop("tokenizer", None)
            unchecked.update({"cost": options.pop("cost")} if callable(options.get("cost")) else {})
        if unknown := [option for option in options if option not in settings_of(name)]:
            allowed = ", ".join(settings_of(name)) or "none"
            raise InputError(f"{name} takes no {unknown[0]}. Its own settings: {allowed}.")
        settings = {**checked_settings(name, options), **METHODS[name].fixed, **unchecked}
        default_loss = settings.pop("loss", "all")
        token_loss = TokenLoss(
            loss or default_loss, label_smoothing, settings.pop("smooth_over", "kept")
        )
        part = _class_of(name)
        if part and issubclass(part, Objective):
            objective = part(token_loss=token_loss, **settings)
            return cls(kl_warm_up=kl_warm_up, objective=objective)
        agreement = settings.pop("agreement", None)
        return cls(part and part(**settings), token_loss, kl_warm_up, agreement)

    def get_config(self) -> dict[str, Any]:
        parts = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {name: keras.saving.serialize_keras_object(x) for name, x in parts.items()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Method":
        return cls(**{name: keras.saving.deserialize_keras_object(x) for name, x in config.items()})


def settings_for(method: Method) -> dict[str, Any] | None:
    """Return the name and settings that reproduce `method`, or None if it has custom parts."""
    part: Any = method.objective or method.feed
    token_loss = (method.objective or method).token_loss
    if type(token_loss) is not TokenLoss or getattr(part, "own_cost", None):
        return None
    options = getattr(part, "options", None)
    settings = dataclasses.asdict(options) if isinstance(options, Options) else {}
    settings.update(
        loss=token_loss.words, smooth_over=token_loss.smooth_over, agreement=method.agreement
    )
    # Methods with more fixed arguments come first, so that r-weam is not taken for weam.
    for name in sorted(METHODS, key=lambda name: -len(METHODS[name].fixed)):
        same_part = type(part) is (_class_of(name) or type(None))
        if same_part and METHODS[name].fixed.items() <= settings.items():
            changed = {
                key: settings[key]
                for key, x in checked_settings(name, {}).items()
                if settings[key] != x
            }
            return {"method": name, "label_smoothing": token_loss.label_smoothing, **changed}
    return None


MethodLike = str | Method | Feed | Objective


def own_copy(method: MethodLike, policy: keras.DTypePolicy) -> Method:
    """Return a `Method` with new layers, in the dtype `policy` and the current strategy's scope."""
    if isinstance(method, str):
        method = Method.named(method)
    elif isinstance(method, Feed):
        method = Method(method)
    elif isinstance(method, Objective):
        method = Method(objective=method)
    return dataclasses.replace(
        method,
        feed=_rebuild_layer(method.feed, policy, "feed"),
        token_loss=copy.copy(method.token_loss),
        objective=_rebuild_layer(method.objective, policy, "objective"),
    )


def _rebuild_layer(layer: Any, policy: keras.DTypePolicy, name: str) -> Any:
    """Rebuild a feed or an objective from its config, with the given dtype policy and name."""
    if layer is None:
        return None
    config = {**layer.get_config(), "dtype": policy.name, "name": name}
    if not isinstance(layer, Objective):
        return type(layer).from_config(config)
    if layer.feed is not None:
        config["feed"]["config"].update(dtype=policy.name, name="feed")
    parts = {type(part).__name__: type(part) for part in (layer.feed, layer.token_loss)}
    with keras.saving.custom_object_scope(parts):  # these classes may not be registered
        return type(layer).from_config(config)
