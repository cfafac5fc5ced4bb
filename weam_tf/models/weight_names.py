"""A model's variables by names that do not depend on their order, or on attributes' names.

A name is the path of layer names, from `network` or `objective`, and then the variable's own. Keras
numbers the names that it makes up, so those count from zero again within each layer.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.ops.private import made_trainable, set_path, sublayers

Variables = dict[str, keras.Variable]
Values = dict[str, np.ndarray]
Snapshot = dict[str, tf.Tensor]


def layers_of(model: keras.Model) -> dict[str, keras.Layer]:
    """Every layer once, by its name."""
    found: dict[int, tuple[str, keras.Layer]] = {}

    def visit(name: str, layer: keras.Layer) -> None:
        if id(layer) not in found:
            found[id(layer)] = name, layer
            for child_name, child in _by_name(sublayers(layer)):
                visit(f"{name}/{child_name}", child)

    visit("network", model.network)
    visit("objective", model.objective)
    visit("model", model)
    return dict(found.values())


def variables_of(model: keras.Model) -> Variables:
    """The weights, and the states of the random generators."""
    found: dict[int, tuple[str, keras.Variable]] = {}
    for layer_name, layer in layers_of(model).items():
        inner = {id(variable) for child in sublayers(layer) for variable in child.variables}
        for name, variable in _by_name(v for v in layer.variables if id(v) not in inner):
            found.setdefault(id(variable), (f"{layer_name}/{name}", variable))
    return dict(found.values())


def weights_of(model: keras.Model) -> Variables:
    """In the order of `model.weights`."""
    names = {id(variable): name for name, variable in variables_of(model).items()}
    return {names[id(weight)]: weight for weight in model.weights}


def stamp_paths(model: keras.Model) -> None:
    """Make each weight's `path` its name. An optimizer names its own variables after those."""
    for name, weight in weights_of(model).items():
        set_path(weight, name)


def optimizer_variables(optimizer: keras.optimizers.Optimizer) -> Variables:
    return {f"optimizer/{name}": variable for name, variable in _by_name(optimizer.variables)}


def training_state(model: keras.Model) -> Variables:
    return {**variables_of(model), **optimizer_variables(model.optimizer)}


def metric_variables(model: keras.Model) -> Variables:
    return {
        f"{metric.name}/{name}": variable
        for metric in model.metrics
        for name, variable in _by_name(metric.variables)
    }


def values_of(variables: Variables) -> Values:
    return {name: variable.numpy() for name, variable in variables.items()}


def snapshot_of(variables: Variables) -> Snapshot:
    """Each value shares its memory with its variable, and with any it is assigned to, until the
    variable changes."""
    return {name: tf.convert_to_tensor(variable.value) for name, variable in variables.items()}


def assign(variables: Variables, values: Mapping[str, Any]) -> None:
    """Every value must have its variable. A variable that is newer than them stays as it is."""
    for name, value in values.items():
        if name not in variables or tuple(variables[name].shape) != tuple(value.shape):
            raise InputError(f"The model has no variable {name} of shape {tuple(value.shape)}.")
    for name, value in values.items():
        variables[name].assign(value if tf.is_tensor(value) else np.asarray(value))


def frozen_parts(model: keras.Model) -> list[str]:
    """The layers and the weights that are not trainable, though they were made to be."""
    return [name for name, part in _freezable(model) if not part.trainable]


def freeze(model: keras.Model, names: Iterable[str]) -> None:
    """Freeze just these parts."""
    frozen = set(names)
    for name, part in _freezable(model):
        if part.trainable == (name in frozen):
            part.trainable = name not in frozen


def _freezable(model: keras.Model) -> list[tuple[str, Any]]:
    """A layer passes `trainable` on to all that it holds, so it comes before them."""
    layers = sorted(layers_of(model).items(), key=lambda item: -len(sublayers(item[1], True)))
    weights = {id(weight) for _, layer in layers for weight in made_trainable(layer)}
    return layers + [item for item in weights_of(model).items() if id(item[1]) in weights]


def _by_name(parts: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    taken: set[str] = set()
    for part in parts:
        stem = re.sub(r"_\d+$", "", part.name)
        made_up = stem.replace("_", "") == type(part).__name__.replace("_", "").lower()
        name = stem = stem if made_up else part.name
        number = 0
        while name in taken:
            name = f"{stem}_{(number := number + 1)}"
        taken.add(name)
        yield name, part
