"""Finds a model's variables by names that depend on neither their order nor attribute names.

A name is the path of layer names, from `network` or `objective`, and then the variable's own name.
Keras numbers the names that it generates, so here their numbering restarts within each layer.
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
    """Return every layer of the model once, by its name."""
    found: dict[int, tuple[str, keras.Layer]] = {}

    def visit(name: str, layer: keras.Layer) -> None:
        if id(layer) not in found:
            found[id(layer)] = name, layer
            for child_name, child in _with_unique_names(sublayers(layer)):
                visit(f"{name}/{child_name}", child)

    visit("network", model.network)
    visit("objective", model.objective)
    visit("model", model)
    return dict(found.values())


def variables_of(model: keras.Model) -> Variables:
    """Return the weights and the states of the random generators, by name."""
    found: dict[int, tuple[str, keras.Variable]] = {}
    for layer_name, layer in layers_of(model).items():
        inner = {id(variable) for child in sublayers(layer) for variable in child.variables}
        for name, variable in _with_unique_names(v for v in layer.variables if id(v) not in inner):
            found.setdefault(id(variable), (f"{layer_name}/{name}", variable))
    return dict(found.values())


def weights_of(model: keras.Model) -> Variables:
    """Return the weights by name, in the order of `model.weights`."""
    names = {id(variable): name for name, variable in variables_of(model).items()}
    return {names[id(weight)]: weight for weight in model.weights}


def stamp_paths(model: keras.Model) -> None:
    """Set each weight's `path` to its name. An optimizer names its variables after the paths."""
    for name, weight in weights_of(model).items():
        set_path(weight, name)


def optimizer_variables(optimizer: keras.optimizers.Optimizer) -> Variables:
    """Return the optimizer's variables, by names that begin with `optimizer/`."""
    return {
        f"optimizer/{name}": variable for name, variable in _with_unique_names(optimizer.variables)
    }


def training_state(model: keras.Model) -> Variables:
    """Return the variables of a compiled model and of its optimizer, by name."""
    return {**variables_of(model), **optimizer_variables(model.optimizer)}


def metric_variables(model: keras.Model) -> Variables:
    """Return the variables of the model's metrics, by names that begin with the metric's."""
    return {
        f"{metric.name}/{name}": variable
        for metric in model.metrics
        for name, variable in _with_unique_names(metric.variables)
    }


def values_of(variables: Variables) -> Values:
    """Return the variables' values as NumPy arrays."""
    return {name: variable.numpy() for name, variable in variables.items()}


def snapshot_of(variables: Variables) -> Snapshot:
    """Return the variables' present values as tensors, without copying them.

    A tensor shares memory with its variable, and with any variable that it is assigned to, until
    that variable changes.
    """
    return {name: tf.convert_to_tensor(variable.value) for name, variable in variables.items()}


def assign(variables: Variables, values: Mapping[str, Any]) -> None:
    """Assign each value to the variable of the same name.

    If a value has no variable of its name and shape, this raises an `InputError` and assigns
    nothing. A variable without a value, such as one added since the values were saved, is left
    unchanged.
    """
    for name, value in values.items():
        if name not in variables or tuple(variables[name].shape) != tuple(value.shape):
            raise InputError(f"The model has no variable {name} of shape {tuple(value.shape)}.")
    for name, value in values.items():
        variables[name].assign(value if tf.is_tensor(value) else np.asarray(value))


def frozen_parts(model: keras.Model) -> list[str]:
    """Return the names of the frozen layers, and of the weights frozen since their creation."""
    return [name for name, part in _freezable(model) if not part.trainable]


def freeze(model: keras.Model, names: Iterable[str]) -> None:
    """Freeze the named layers and weights, and unfreeze all others."""
    frozen = set(names)
    for name, part in _freezable(model):
        if part.trainable == (name in frozen):
            part.trainable = name not in frozen


def _freezable(model: keras.Model) -> list[tuple[str, Any]]:
    """Return the layers, outermost first, and then the weights that were created trainable.

    The order matters because a layer passes `trainable` on to everything that it holds.
    """
    layers = sorted(layers_of(model).items(), key=lambda item: -len(sublayers(item[1], True)))
    weights = {id(weight) for _, layer in layers for weight in made_trainable(layer)}
    return layers + [item for item in weights_of(model).items() if id(item[1]) in weights]


def _with_unique_names(parts: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Yield each part with a unique name, renumbering the names that Keras generated."""
    taken: set[str] = set()
    for part in parts:
        stem = re.sub(r"_\d+$", "", part.name)
        is_generated = stem.replace("_", "") == type(part).__name__.replace("_", "").lower()
        name = stem = stem if is_generated else part.name
        number = 0
        while name in taken:
            name = f"{stem}_{(number := number + 1)}"
        taken.add(name)
        yield name, part
