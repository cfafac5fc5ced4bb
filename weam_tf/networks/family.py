"""The interface between a run and a kind of network. This module loads without TensorFlow."""

import dataclasses
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.networks.defaults import GENERAL, Table
from weam_tf.networks.task import Task
from weam_tf.settings.options import Options

# Settings, or the entries of a config, by name.
Values = Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Family:
    """A kind of network: its class, its settings and their defaults.

    Subclasses override the methods in which they differ. In the methods, `given` holds the settings
    that are already fixed, such as the user's, and `settings` holds all of a run's.

    Args:
        name: The value of `--network` that selects the family.
        network: The `Network` subclass, or its import path as `module:Class`. The first two
            arguments of the class are the vocabulary sizes.
        options: The family's own settings. Each is a flag, and an argument of the class.
        table: The family's default settings for each size of corpus.
        also_chosen: The settings that `defaults_for` chooses beside those in `table`.
        trains_concurrently: Whether the members of an ensemble should train at the same time,
            because one step is too small to fill several cores. All the network's state must then
            be Keras variables.
        min_hiding_rate: The minimum rate at which training treats a token as unknown, to teach
            copying. None means the usual minimum; see `data.spare_ids.hiding_rates`.
        supports_float16: Whether the network's activations stay within the range of float16.
        large_products: Whether a step consists mostly of large matrix products. A CPU then runs the
            step faster without XLA.
        scales_weight_decay: Whether the weight decay in the defaults was tuned as a product with
            the learning rate and the number of steps, and so must change when they do.
    """

    name: str
    network: Any
    options: type[Options]
    table: Table = GENERAL
    also_chosen: tuple[str, ...] = ()
    trains_concurrently: bool = False
    min_hiding_rate: float | None = None
    supports_float16: bool = True
    large_products: bool = False
    scales_weight_decay: bool = False

    @property
    def chosen(self) -> list[str]:
        """The names of the settings that `defaults_for` chooses, and of the table's other rows."""
        return [*self.table.rows, *self.also_chosen]

    def network_class(self) -> Any:
        """Return the `Network` subclass, importing it if necessary."""
        return pkgutil.resolve_name(self.network) if isinstance(self.network, str) else self.network

    @property
    def changeable(self) -> list[str]:
        """The options that fine-tuning may change: they affect no weight's shape or meaning."""
        return [name for name in self.options.names() if "dropout" in name]

    def selected_by(self, given: Values) -> str | None:
        """Return the name of a given setting whose value only this family can take, if any."""
        return None

    def implied_by(self, given: Values) -> dict[str, Any]:
        """Return the further settings that the given settings require."""
        return {}

    def is_default_for(self, task: Task, given: Values) -> bool:
        """Return whether a run that names no network should use this family, not the LSTM."""
        return False

    def defaults_for(self, task: Task, given: Values) -> dict[str, Any]:
        """Return options and training settings that suit the task and the given settings."""
        return self.table.for_task(task)

    def member_changes(self, settings: Values, member: int) -> dict[str, Any]:
        """Return the settings in which an ensemble's member, counted from 0, differs from the run.

        Changes that name another `network` must also give its options, or they take their defaults.
        """
        return {}

    def settings_of_mixture(self, others: Sequence[str]) -> dict[str, Any] | None:
        """Return the settings that add members of the `others` families, or None if none do."""
        return None

    def fine_tuning_rate(self, config: Values) -> float:
        """Return the learning rate for fine-tuning a trained network that has this config."""
        return 1e-3

    def check(self, settings: Values) -> None:
        """Raise `InputError` if the options conflict with the run's other settings."""

    def arguments(self, settings: Values) -> dict[str, Any]:
        """Return the arguments of the network's class, other than the vocabulary sizes."""
        return {name: settings[name] for name in self.options.names()}

    def tag_arguments(self, ids: Sequence[int]) -> dict[str, Any]:
        """Return the arguments that tell the network which source ids are tags, if it has any."""
        return {}

    def settings_in(self, config: Values) -> dict[str, Any]:
        """Return the settings that a network's config holds. This inverts `arguments`."""
        return {name: config[name] for name in self.options.names() if name in config}

    def copies(self, settings: Values) -> bool:
        """Return whether batches need spare ids, so that unknown source words can be copied."""
        return False

    def width(self, settings: Values) -> int | None:
        """Return the width of the network's matrix products, for choosing a CPU's precision.

        None means that the network is not known to gain from bfloat16 at any width.
        """
        return None

    def min_weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        """Return a lower bound on the number of weights, given the two vocabulary sizes.

        A run uses the bound to refuse a network that is too large for memory before building it.
        """
        return 0

    def word_tables(self, network: Any) -> list[Any]:
        """Return the source and target embedding tables, if `--embeddings` can fill them."""
        return []

    def adapt(self, network: Any, settings: Values, corpus: Any) -> None:
        """Prepare a new or already trained network for the `Corpus` that it will train on."""


class CopyingFamily(Family):
    """A family with the option `copy`, which needs one vocabulary for both sides."""

    def implied_by(self, given: Values) -> dict[str, Any]:
        return {"shared_vocab": True} if given.get("copy") else {}

    def check(self, settings: Values) -> None:
        if settings["copy"] and not settings["shared_vocab"]:
            raise InputError("--copy needs --shared-vocab.")

    def copies(self, settings: Values) -> bool:
        return settings["copy"]


def network_config(model_config: dict[str, Any]) -> dict[str, Any]:
    """Return the part of a model's config that holds its network's arguments."""
    return model_config.get("network", {}).get("config", model_config)
