"""A layer that puts another layer's weight into the graph of a functional model.

Keras saves a variable that is an argument of a call as a constant. The output of a layer keeps
its connection through saving, loading and cloning.
"""

import gc
from typing import Any

import keras
from keras import ops

from weam_tf.ops.private import is_nested, layers_leading_to, own_weights
from weam_tf.ops.products import Tensor


def as_graph_input(variable: keras.Variable, beside: keras.KerasTensor) -> Tensor:
    """Return a symbolic tensor for a layer's variable, in the graph that `beside` is part of.

    A variable that belongs to no layer is returned as it is.
    """
    owner = _owner_of(variable)
    return variable if owner is None else SharedWeight(owner, _position(variable, owner))(beside)


@keras.saving.register_keras_serializable(package="weam_tf")
class SharedWeight(keras.Layer):
    """Outputs `owner.weights[index]`. Its input only connects it to the model's graph.

    Args:
        owner: The layer that has the weight, or that layer's serialized config.
        index: The weight's position in `owner.weights`.
        upstream: The name of a layer between the model's inputs and this one that contains the
            weight, and the weight's position there. A rebuilt graph is searched for that layer
            first, because Keras does not keep a layer shared in a clone or across nested models.
    """

    def __init__(
        self, owner: Any, index: int, upstream: tuple[str, int] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.supports_masking = True
        self.index, self.upstream = index, upstream
        self.owner = owner

    def __call__(self, inputs: Tensor, **kwargs: Any) -> Tensor:
        if not self.built:
            self._connect({layer.name: layer for layer in layers_leading_to(inputs)})
        return super().__call__(inputs, **kwargs)

    def _connect(self, earlier: dict[str, keras.Layer]) -> None:
        """Find the weight's owner, given the layers upstream of this one by name."""
        if self.upstream and self.upstream[0] in earlier:
            variable = earlier[self.upstream[0]].weights[self.upstream[1]]
            self.owner = _owner_of(variable)
            self.index = _position(variable, self.owner)
        elif not isinstance(self.owner, keras.Layer):
            self.owner = keras.saving.deserialize_keras_object(self.owner)
        positions = ((name, _position(self.weight, layer)) for name, layer in earlier.items())
        self.upstream = next((found for found in positions if found[1] >= 0), None)
        if not self.upstream and (model := _nested_model_with(self.weight)):
            # A saved file can share a nested model, but not a layer inside one.
            self.owner, self.index = model, _position(self.weight, model)
        self.built = True

    @property
    def weight(self) -> keras.Variable:
        """The owner's variable that this layer outputs."""
        return self.owner.weights[self.index]

    @property
    def trainable(self) -> bool:
        return self.owner.trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        """Ignore the value: only the owner decides, so a loop over layers cannot overrule it."""

    def call(self, inputs: Tensor) -> Tensor:
        return ops.convert_to_tensor(self.weight)

    def compute_output_spec(self, inputs: Tensor) -> keras.KerasTensor:
        return keras.KerasTensor(self.weight.shape, self.weight.dtype)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        # Keras marks a layer's config as shared only from its second serialization on.
        keras.saving.serialize_keras_object(self.owner)
        owner = keras.saving.serialize_keras_object(self.owner)
        return {"name": self.name, "owner": owner, "index": self.index, "upstream": self.upstream}


def _position(variable: keras.Variable, layer: keras.Layer) -> int:
    """Return the variable's index in `layer.weights`, or -1."""
    return next((index for index, x in enumerate(layer.weights) if x is variable), -1)


def _nested_model_with(variable: keras.Variable) -> keras.Model | None:
    """Return the outermost model that has the variable and is a layer of another."""
    models = (x for x in gc.get_objects() if issubclass(type(x), keras.Model) and is_nested(x))
    holders = [x for x in models if _position(variable, x) >= 0]
    return max(holders, key=lambda x: len(x.weights), default=None)


def _owner_of(variable: keras.Variable) -> keras.Layer | None:
    """Return the innermost layer that has the variable, or None.

    Keras keeps no reference from a variable to its layer, so this searches all live objects.
    """
    layers = (x for x in gc.get_objects() if issubclass(type(x), keras.Layer))
    owners = [x for x in layers if any(weight is variable for weight in own_weights(x))]
    # A layer that was handed the variable has it too, but the path names the one that made it.
    return max(owners, key=lambda x: x.name in variable.path.split("/"), default=None)
