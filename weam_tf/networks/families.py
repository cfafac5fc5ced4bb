"""The registry of network families: the built-in ones, and one for each user's network."""

import dataclasses
import functools
import inspect
import json
import sys
from collections.abc import Collection
from typing import Any

from weam_tf.base.errors import HOW_TO_IMPORT, InputError
from weam_tf.networks.family import Family, Values
from weam_tf.networks.lstm.family import LSTM, TWO_WAY_LSTM
from weam_tf.networks.pretrained.family import PRETRAINED_FAMILY
from weam_tf.networks.task import Task
from weam_tf.networks.transducer.family import TRANSDUCER
from weam_tf.settings.options import Options, option

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in [
        LSTM,
        TRANSDUCER,
        TWO_WAY_LSTM,
        PRETRAINED_FAMILY,
    ]
}
DEFAULT_FAMILY = LSTM.name
# Arguments of every Keras layer, which never become settings of a user's network.
KERAS_ARGUMENTS = ("name", "dtype", "trainable", "autocast")


def all_families(reserved: Collection[str]) -> list[Family]:
    """Return every family, with those of the user's networks first.

    Args:
        reserved: Names of arguments that must not become settings of a user's network.
    """
    own = [
        _user_family(name, kind, tuple(reserved)) for name, kind in _registered_networks().items()
    ]
    return [*own, *FAMILIES.values()]


def find_family(network: Any, reserved: Collection[str]) -> Family:
    """Return the family of a network, or raise `InputError` unless exactly one matches.

    Args:
        network: A `Network` subclass, or a family's name. A registered name needs its `package>`
            prefix only if it would otherwise be ambiguous.
        reserved: As in `all_families`.
    """
    families = all_families(reserved)
    if not isinstance(network, str):
        found = [family for family in families if family.network_class() is network]
        if not found:
            raise InputError(
                f"network must be a name, or a subclass of weam_tf.Network that is registered "
                f"with keras.saving.register_keras_serializable, and {network!r} is neither."
            )
    else:
        found = [family for family in families if family.name == network]
        found = found or [family for family in families if family.name.endswith(f">{network}")]
    if len(found) == 1:
        return found[0]
    names = ", ".join(family.name for family in found or families)
    advice = "" if found else f" For one of your own: {HOW_TO_IMPORT}."
    raise InputError(
        f"The network {network} is {'ambiguous' if found else 'unknown'}. "
        f"Choose from {names}.{advice}"
    )


def default_family(task: Task, given: Values) -> Family:
    """Return the family for a run that names no network.

    The LSTM is the default unless another family claims the task. A `given` setting that only the
    LSTM has also selects the LSTM.
    """
    usual = FAMILIES[DEFAULT_FAMILY]
    needed = given.keys() & usual.options.names()
    able = (family for family in FAMILIES.values() if needed.issubset(family.options.names()))
    return next((family for family in able if family.is_default_for(task, given)), usual)


def size_arguments(kind: type) -> list[str]:
    """Return the names of the two vocabulary size arguments of a network's class."""
    return [parameter.name for parameter in _parameters(kind)[:2]]


def _registered_networks() -> dict[str, type]:
    """Return the user's `Network` subclasses that are registered with Keras, by name."""
    # Defining a network imports its base class. Without that module there is nothing to find, and
    # no need to import Keras.
    if not (contract := sys.modules.get("weam_tf.networks.network")):
        return {}
    import keras

    return {
        name: kind
        for name, kind in keras.saving.get_custom_objects().items()
        if isinstance(kind, type) and issubclass(kind, contract.Network)
        if not name.startswith("weam_tf>")
    }


@functools.cache
def _user_family(name: str, kind: type, reserved: tuple[str, ...]) -> Family:
    """Make a family from the signature of a user's network class.

    Each argument with a plain default becomes a setting. The class itself checks the values.
    """
    fields = [
        (x.name, bool if isinstance(x.default, bool) else Any, option(x.default, f"of {name}"))
        for x in _parameters(kind)[2:]
        if x.name not in (*reserved, *KERAS_ARGUMENTS) and _is_plain(x.default)
    ]
    options = dataclasses.make_dataclass("Own", fields, bases=(Options,), frozen=True)
    return OwnFamily(name, kind, options)


class OwnFamily(Family):
    """The family of a user's own network class."""

    def check(self, settings: Any) -> None:
        """Raise `InputError` unless the arguments fit the class and can be stored as JSON."""
        arguments = self.arguments(settings)
        try:
            json.dumps(arguments)
            inspect.Signature(_parameters(self.network)).bind(0, 0, **arguments)
        except TypeError as error:
            raise InputError(
                f"A run cannot build {self.name}: {error}. Its first two arguments must be the "
                f"vocabulary sizes, and the others need defaults and values that JSON can hold."
            ) from None


def _parameters(kind: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(kind.__init__).parameters.values())[1:]


def _is_plain(value: Any) -> bool:
    """Return whether a value is None, a bool, a number, a string or a tuple of such values."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, bool | int | float | str)
