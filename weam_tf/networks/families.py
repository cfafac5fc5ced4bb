"""The families by name: ours, and those of the networks that a user has registered."""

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
KERAS_ARGUMENTS = ("name", "dtype", "trainable", "autocast")


def all_families(reserved: Collection[str]) -> list[Family]:
    """A user's come first. Their arguments with `reserved` names are no settings."""
    own = [_own_family(name, kind, tuple(reserved)) for name, kind in _registered().items()]
    return [*own, *FAMILIES.values()]


def find_family(network: Any, reserved: Collection[str]) -> Family:
    """By its name, which needs no `package>` before it unless two share it, or by its class."""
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
    """A setting that only the LSTM has picks the LSTM."""
    usual = FAMILIES[DEFAULT_FAMILY]
    needed = given.keys() & usual.options.names()
    able = (family for family in FAMILIES.values() if needed.issubset(family.options.names()))
    return next((family for family in able if family.is_default_for(task, given)), usual)


def size_arguments(kind: type) -> list[str]:
    """The names by which a network's class takes the two vocabulary sizes."""
    return [parameter.name for parameter in _parameters(kind)[:2]]


def _registered() -> dict[str, type]:
    # Whoever has defined a network has imported its base, and so Keras.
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
def _own_family(name: str, kind: type, reserved: tuple[str, ...]) -> Family:
    """Its settings are its arguments that have plain defaults. The class checks their values."""
    fields = [
        (x.name, bool if isinstance(x.default, bool) else Any, option(x.default, f"of {name}"))
        for x in _parameters(kind)[2:]
        if x.name not in (*reserved, *KERAS_ARGUMENTS) and _is_plain(x.default)
    ]
    options = dataclasses.make_dataclass("Own", fields, bases=(Options,), frozen=True)
    return OwnFamily(name, kind, options)


class OwnFamily(Family):
    def check(self, settings: Any) -> None:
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
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, bool | int | float | str)
