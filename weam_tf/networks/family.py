"""All that a run knows of a kind of network. This module loads without TensorFlow."""

import dataclasses
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.networks.task import Task, usual_training
from weam_tf.settings.options import Options

Values = Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Family:
    """A network's class, with its settings and their defaults. Subclasses override what differs.

    Args:
        name: What `--network` calls it.
        network: The `Network` subclass, or its place as `module:Class`. Its first two arguments
            are the vocabulary sizes.
        options: Its own settings. Each is a flag, and an argument of the class.
        chosen: Those of them that `suited` decides.
        side_by_side: Whether its step is too small to fill several cores, so that the members of
            an ensemble should train at once. All its state must then be Keras variables.
        least_hiding: How often a common token is hidden to teach copying, if not as often as usual.
        picked_by: The option that makes it a run's network, by being given.
        bears_float16: Whether its activations stay within that type's range.
        large_products: Whether its step is mostly those. A CPU then runs it faster without XLA.
        scales_weight_decay: Whether the decay that `suited` chooses was tuned as a product with the
            learning rate and the steps, and so must change when those do.
    """

    name: str
    network: Any
    options: type[Options]
    chosen: tuple[str, ...] = ()
    side_by_side: bool = False
    least_hiding: float | None = None
    picked_by: str | None = None
    bears_float16: bool = True
    large_products: bool = False
    scales_weight_decay: bool = False

    def network_class(self) -> Any:
        return pkgutil.resolve_name(self.network) if isinstance(self.network, str) else self.network

    @property
    def changeable(self) -> list[str]:
        """The options that leave the weights' shapes and meaning alone, for fine-tuning."""
        return [name for name in self.options.names() if "dropout" in name]

    def implied_by(self, given: Values) -> dict[str, Any]:
        """The settings that the given ones lean on."""
        return {}

    def is_default_for(self, task: Task, given: Values) -> bool:
        """Whether a run that names no network should take it in place of the LSTM."""
        return False

    def suited(self, task: Task, given: Values) -> dict[str, Any]:
        """Its options and the training's settings for a task. They fit with the given ones."""
        return usual_training(task)

    def tuning_rate(self, config: Values) -> float:
        """The learning rate of a run that starts from a trained network with this config."""
        return 1e-3

    def check(self, settings: Values) -> None:
        """Refuse options that do not go with the run's other settings."""

    def arguments(self, settings: Values) -> dict[str, Any]:
        """Those of the class, after the vocabulary sizes."""
        return {name: settings[name] for name in self.options.names()}

    def tag_arguments(self, ids: Sequence[int]) -> dict[str, Any]:
        """Those by which it is told which source ids are tags, if it treats them apart."""
        return {}

    def settings_in(self, config: Values) -> dict[str, Any]:
        """The reverse of `arguments`, from a network's config."""
        return {name: config[name] for name in self.options.names() if name in config}

    def copies(self, settings: Values) -> bool:
        """Whether its batches need spare ids for the source's unknown words."""
        return False

    def width(self, settings: Values) -> int | None:
        """That of its products, if it is known to gain by bfloat16 when they are wide."""
        return None

    def weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        """At least how many it has, so that one too large for memory is refused unbuilt."""
        return 0

    def word_tables(self, network: Any) -> list[Any]:
        """The source's and the target's embeddings, if `--embeddings` can fill them."""
        return []

    def tokenizer(self, settings: Values) -> Any:
        """The one that a new network comes with, if it is not learned from the pairs."""
        return None

    def fill(self, network: Any, settings: Values) -> None:
        """Give a new network the weights that it starts from, if they are not random."""

    def adapt(self, network: Any, settings: Values, corpus: Any) -> None:
        """Ready a network, new or a parent's, for the `Corpus` that it will train on."""


class CopyingFamily(Family):
    """One with the option `copy`, which needs one vocabulary for both sides."""

    def implied_by(self, given: Values) -> dict[str, Any]:
        return {"shared_vocab": True} if given.get("copy") else {}

    def copying(self, copy: bool) -> dict[str, Any]:
        return {"copy": copy, **self.implied_by({"copy": copy})}

    def check(self, settings: Values) -> None:
        if settings["copy"] and not settings["shared_vocab"]:
            raise InputError("--copy needs --shared-vocab.")

    def copies(self, settings: Values) -> bool:
        return settings["copy"]


def network_config(model_config: dict[str, Any]) -> dict[str, Any]:
    """The part of a model's config that holds its network's arguments."""
    return model_config.get("network", {}).get("config", model_config)
